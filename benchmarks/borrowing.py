"""Would a question gain from reading what the other questions' models say of a text?

    python -m benchmarks.borrowing convabuse_full told_br

Each question's `hierarchical_fast` is fitted twice on a fold's inner training ratings: as it is, and with the other
questions' text predictions as further views. Those are out of fold for training texts. Only validation ratings are
scored, so no test fold has a part in the choice.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from lsld_lightning import load_dataset
from lsld_lightning.cli import compose_config
from lsld_lightning.evaluation import metrics
from lsld_lightning.features.human_values import NO_VALUES
from lsld_lightning.models.core.forecast import Forecast
from lsld_lightning.options import parse
from lsld_lightning.training.experiment import recipe_of
from lsld_lightning.training.fitting import Fitter
from lsld_lightning.training.questions import plan
from lsld_lightning.training.settings import ExperimentSettings, settled

RARE = 0.03


def scored(validation, features, inner):
    """The log loss of each validation rating, their AUC, and every item's text prediction."""
    recipe, data, held_out = validation.recipe, validation.data, inner.held_out.dropna(subset="label")
    model = Fitter(recipe, data, features).fit(recipe.options, inner.train, None, 0, "inner")
    forecast = Forecast(model, features, data.raters)
    probability, label = forecast.probabilities(held_out), held_out["label"].to_numpy()
    auc = metrics.attempt({"auc": lambda: metrics.auc(probability, label)})["auc"]
    losses = pd.Series(metrics.log_losses(probability, label)).groupby(held_out["item"].to_numpy()).mean()
    return losses, auc, forecast.inputs[:, 0, 1].double().numpy()


def compared(name, folds):
    config = settled(compose_config("train", f"dataset={name}", "model=hierarchical_fast", "split=shuffled"))
    settings = parse(ExperimentSettings, {key: config[key] for key in ExperimentSettings.model_fields})
    found = plan(load_dataset(name), recipe_of(settings), NO_VALUES, settings)
    learnt = {question: one for question, one in found.validations.items() if question not in found.unlearnt}
    features = found.lead.features
    for fold in range(folds):
        # One validation split for all, or a question would borrow its own validation items' ratings.
        held = found.lead.splits(fold)[2].held_out["item"].unique()
        trains = {question: one.splits(fold)[1] for question, one in learnt.items()}
        inners = {
            question: found.lead.splits(fold)[2]._make([train[~(mask := train["item"].isin(held))], train[mask]])
            for question, train in trains.items()
        }
        plain = {question: scored(one, features, inners[question]) for question, one in learnt.items()}
        for question, one in learnt.items():
            if (rate := one.data.labelled["label"].mean()) < RARE:
                others = {other: scores for other, (*_, scores) in plain.items() if other != question}
                losses, auc, _ = scored(one, replace(features, judges=others), inners[question])
                before, change = plain[question][0], losses - plain[question][0]
                row = {"dataset": name, "question": question, "fold": fold, "rate": rate, "loss": before.mean()}
                row |= {"change": change.mean() / before.mean(), "error": change.sem() / before.mean()}
                yield row | {"auc": plain[question][1], "auc_borrowing": auc}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--folds", type=int, default=2)
    given = parser.parse_args()
    table = pd.DataFrame([row for name in given.datasets for row in compared(name, given.folds)])
    means = table.groupby(["dataset", "question"], sort=False).mean().drop(columns="fold")
    print(means.assign(error=means["error"] / np.sqrt(given.folds)).round(4).to_string())
    print(table.groupby("dataset")[["change", "auc", "auc_borrowing"]].mean().round(4).to_string())
