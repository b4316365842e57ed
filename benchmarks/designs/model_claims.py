"""What `hierarchical` claims about new texts and about groups, scored on one study.

A trial is one fit of `hierarchical_fast`, on three quarters of the items. To be cheap, it has fewer landmarks, no inner
split to choose `pool_weight` on, and no gradient steps, which don't touch a new text's prediction.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import binom

from benchmarks.designs.simulator import Study
from lsld_lightning.evaluation.metrics import answer_log_losses
from lsld_lightning.features.human_values import NO_VALUES
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.models.core.forecast import Forecast
from lsld_lightning.models.core.registry import model_settings
from lsld_lightning.training.fitting import Fitter, Recipe

RATES = ("predicted over true rate", "the same, group A", "the same, group B", "the same, rarest answer")
"""Each is a pair of a predicted and a true mean, whose sums over trials should be within a quarter of one another."""
LOSS = "log loss over the base rate's"
"""A pair too, on the new items' own ratings. Where the texts say nothing, chance puts it within about 0.02 of 1."""
COVERAGES = ("coverage", "coverage for a jury")
FINDING = "page with a group finding"

_EVERY = 4  # one item in this many is new
_JURY = 25  # seats
_ENDS = np.array([0.05, 0.95])


def score(study: Study) -> dict[str, float | tuple[float, float]]:
    data, space = study.data, study.data.space
    new = _new_items(study)
    is_new = data.labelled["item"].isin(new)
    train, test = data.labelled[~is_new], data.labelled[is_new]
    features, recipe = ItemFeatures.of_items(data, NO_VALUES), _recipe()
    model = Fitter(recipe, data, features).fit(recipe.options, train, None, 0, "fit")
    forecast, raters = Forecast(model, features, data.raters), np.unique(train["rater"])
    answers = forecast.opinions(np.repeat(new, len(raters)), np.tile(raters, len(new))).answers
    answers, truth = answers.reshape(len(new), len(raters), -1), study.truth[new]
    pool, true_pool = answers.mean(1), _with_careless(truth, study.kinds[raters])

    positive = np.arange(space.size) >= (space.size // 2 + space.size % 2 if space.ordered else 1)
    rates = [(pool @ positive, true_pool @ positive)]
    for name in "AB":
        own = (data.raters["g"] == name).to_numpy()[raters]
        true_group = _with_careless(truth, study.kinds[raters[own]]) * (np.nan if _planted(study) else 1)
        rates.append((answers[:, own].mean(1) @ positive, true_group @ positive))
    # By design: the one that happens to be rarest among the new items would always look overstated.
    rarest = 2 if "split" in study.design.answers else -1
    rates.append((pool[:, rarest], true_pool[:, rarest] * (1 if space.size > 2 else np.nan)))
    figures = {name: _pair(*rate) for name, rate in zip(RATES, rates, strict=True)}
    if not space.ordered and space.size > 2:
        each = zip(space.names, pool.T, true_pool.T, strict=True)
        figures |= {f"the same, class {name}": _pair(*rate) for name, *rate in each}

    seats = model.context.raters.typical_raters, _JURY if study.hidden is None else study.hidden[new]
    for name, n, drawn in zip(COVERAGES, seats, (True, study.hidden is None), strict=True):
        figures[name] = _coverage(forecast, new, pool, true_pool, n, drawn)
    stated = np.nan if _planted(study) else float(model.group_effects()["finding"].any())
    return figures | {LOSS: _losses(forecast, train, test), FINDING: stated}


@cache
def _recipe() -> Recipe:
    return Recipe.from_settings(model_settings("hierarchical_fast") | {"landmarks": 200})


def _planted(study: Study) -> bool:
    return bool(study.design.gap or study.design.blur)


def _new_items(study: Study) -> np.ndarray:
    """Spread evenly from the mildest to the worst, so that few trials are needed. Copies of a text stay together."""
    first = study.data.first_with_text
    distinct = np.unique(first)
    order = distinct[np.argsort(study.truth[distinct, 0], kind="stable")]
    runs = order[: len(order) // _EVERY * _EVERY].reshape(-1, _EVERY)
    chosen = np.random.default_rng(order[:3]).permuted(runs, axis=1)[:, 0]
    return np.flatnonzero(np.isin(first, chosen))


def _with_careless(truth: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """A prediction is for the training raters as they answer, the careless ones among them."""
    size = truth.shape[1]
    shares = {"honest": truth, "constant": np.eye(size)[0], "random": np.full(size, 1 / size)}
    return sum(np.mean(kinds == kind) * share for kind, share in shares.items())


def _pair(predicted: np.ndarray, true: np.ndarray) -> float | tuple[float, float]:
    return np.nan if np.isnan(true).any() else (float(predicted.mean()), float(true.mean()))


def _coverage(forecast: Forecast, items, predicted: np.ndarray, truth: np.ndarray, n, drawn: bool) -> float:
    """The chance that the share among ``n`` raters is in its 90% interval, for the answer that is covered worst.
    Unless those raters are ``drawn`` at the true rate, the truth is itself their share.
    """
    space, found = forecast.model.space, []
    for answer in [1] if space.plain else range(space.size):
        rows = pd.DataFrame({"item": items, "rate": predicted[:, answer], "n": n})
        rows = rows if space.plain else rows.assign(event=_event(space, answer))
        low, high = forecast.model.share_quantiles(forecast.features, rows, None, _ENDS).T + np.c_[[-1e-9, 1e-9]]
        true = truth[:, answer].clip(0, 1)
        if drawn:
            found.append(np.mean(binom.cdf(np.floor(high * n), n, true) - binom.cdf(np.ceil(low * n) - 1, n, true)))
        else:
            found.append(np.mean((low <= true) & (true <= high)))
    return float(min(found))


def _event(space, answer: int) -> str:
    return next(name for name, mask in space.events.items() if np.flatnonzero(mask).tolist() == [answer])


def _losses(forecast: Forecast, train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, float]:
    item, codes, size = test["item"].to_numpy(), test["answer"].to_numpy(), forecast.model.space.size
    base = np.tile(np.bincount(train["answer"], minlength=size) / len(train), (len(test), 1))
    answers = forecast.opinions(item, test["rater"].to_numpy()).answers
    return float(answer_log_losses(answers, codes).mean()), float(answer_log_losses(base, codes).mean())
