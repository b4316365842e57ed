"""One fold from start to end: split, fit, predict and score."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.groups import EVERYONE
from lsld_lightning.data.splits import Split, SplitOptions
from lsld_lightning.evaluation.beta_binomial import fit_concentration
from lsld_lightning.evaluation.majority import Thresholds, fit_thresholds
from lsld_lightning.evaluation.scores import EvaluationOptions, score_fold, score_subgroups
from lsld_lightning.evaluation.shares import Opinions, observed_shares
from lsld_lightning.features.human_values import NO_VALUES, ValueSet
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.files.parsing import text_hashes
from lsld_lightning.models.base import RaterModel
from lsld_lightning.models.checkpoint import Card, Trained
from lsld_lightning.models.forecast import Forecast
from lsld_lightning.training.fitting import Attach, Fitter, Recipe
from lsld_lightning.training.trainers import make_trainer


@dataclass(frozen=True)
class Assessment:
    scores: dict[str, Any]
    predictions: pd.DataFrame
    distributions: pd.DataFrame
    thresholds: Thresholds


@dataclass(frozen=True)
class FoldResult:
    """``record`` is the fold's entry in metrics.json. ``test`` is None for a model trained on everything."""

    trained: Trained
    record: dict[str, Any]
    test: Assessment | None


@dataclass(eq=False)
class CrossValidation:
    data: Annotations
    recipe: Recipe
    values: ValueSet = NO_VALUES
    split: SplitOptions = field(default_factory=SplitOptions)
    evaluation: EvaluationOptions = field(default_factory=EvaluationOptions)

    def __post_init__(self) -> None:
        self.splitter = self.split.splitter(self.data, self.recipe.seed)
        self.splitter.check()
        segments = self.data.segments
        last = self.data.items[segments[-1]].str.strip().tolist() if len(segments) > 1 else []
        device = str(make_trainer(self.recipe.trainer).strategy.root_device)
        self.features = ItemFeatures(self.data.texts, last, self.values.by_item, device=device)

    def run_fold(self, fold: int | None, attach: Attach | None = None) -> FoldResult:
        """Train without the test ratings of ``fold`` and score them; with None, train on everything."""
        recipe = self.recipe
        outer = None if fold is None else self.splitter.outer(fold)
        train = self.data.labelled if outer is None else outer.train
        inner = self.splitter.inner(train)
        fitter = Fitter(recipe, self.data, self.features, "all" if fold is None else f"fold_{fold}", attach)
        recipe.kind.embed(recipe.options, self.features, recipe.encoder)  # with every thread, and outside the timing
        with _threads(recipe.options.threads):
            fitted = fitter.select_and_refit(train, inner)
            validation = self._assess(fitted.inner_model, inner, subgroups=False)
            test = self._assess(fitted.model, outer) if outer else None
            thresholds = test.thresholds if test else self._thresholds(self._forecast(fitted.model), train)
        shares = validation.distributions
        n = shares["n"].to_numpy(float)
        card = Card(
            dataset=self.data.name,
            synthetic=self.data.synthetic,
            segments=self.data.segments,
            values_n=self.values.n,
            values_writer=self.values.writer,
            thresholds=thresholds.by_group,
            default_threshold=thresholds.default,
            concentration=fit_concentration(shares["rate"].to_numpy(), shares["observed"].to_numpy() * n, n),
        )
        effects = fitted.model.group_effects()
        record = {
            "fold": fold,
            **(test.scores if test else {}),
            "validation": {key: score for key, score in validation.scores.items() if not key.endswith("_curve")},
            "chosen": fitted.chosen,
            "steps": fitted.steps,
            "fit_seconds": fitted.seconds,
            "group_effects": None if effects is None else effects.to_dict("records"),
        }
        read = train if recipe.options.refit else inner.train
        seen = text_hashes([self.data.texts[item] for item in read["item"].unique()])
        return FoldResult(Trained(fitted.model, card, np.unique(seen)), record, test)

    def _forecast(self, model: RaterModel[Any]) -> Forecast:
        return Forecast(model, self.features, self.data.raters)

    def _thresholds(self, forecast: Forecast, train: pd.DataFrame, subgroups: bool = True) -> Thresholds:
        groups = forecast.groups if subgroups else {EVERYONE: forecast.groups[EVERYONE]}
        return fit_thresholds(self.evaluation.threshold, train, groups, forecast.probabilities)

    def _assess(self, model: RaterModel[Any], split: Split, subgroups: bool = True) -> Assessment:
        forecast, held_out = self._forecast(model), split.held_out
        thresholds = self._thresholds(forecast, split.train, subgroups)
        predictions = held_out.assign(probability=forecast.probabilities(held_out))
        observed = {
            descriptor: observed_shares(held_out, forecast.groups[descriptor])
            for descriptor in (forecast.groups if subgroups else [EVERYONE])
        }
        distributions = pd.concat(
            forecast.shares(rows[rows["item"].isin(opinions.item)], opinions, descriptor, thresholds)
            for opinions in self._opinions(forecast, predictions)
            for descriptor, rows in observed.items()
        )
        base_rate = float(split.train["label"].mean())
        scores = score_fold(predictions, distributions, base_rate)
        scores["base_rate"] = base_rate
        scores["unseen_rater_share"] = float(1 - held_out["rater"].isin(split.train["rater"]).mean())
        if self.data.anonymous:
            scores["unseen_rater_share"] = None
            scores["undefined"]["unseen_rater_share"] = "raters are anonymous"
        if subgroups:
            scores["subgroups"] = score_subgroups(distributions, forecast.groups, self.evaluation)
        return Assessment(scores, predictions, distributions, thresholds)

    def _opinions(self, forecast: Forecast, predictions: pd.DataFrame) -> Iterator[Opinions]:
        """Whose probabilities make up an item's distribution: its own raters', or those of the whole pool."""
        if self.evaluation.population == "own":
            yield Opinions.of(predictions)
            return
        pool = self.splitter.pool(predictions)
        counts = np.bincount(pool["rater"], minlength=len(self.data.raters)).astype(float)
        yield from forecast.polls(np.unique(predictions["item"]), counts if self.data.anonymous else np.sign(counts))


@contextmanager
def _threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
