"""Would a question gain from reading what the other questions' models say of a text?

    python -m benchmarks.borrowing convabuse_full told_br

Each rare question's `hierarchical_fast` is fitted on a fold's inner training ratings: as it is, and with the text
predictions of all other questions, or of the commonest one, as further views. Those are out of fold for training texts.
Only validation ratings are scored, so no test fold has a part in the choice. `change` is in the log loss, as a share.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from lsld_lightning import load_dataset
from lsld_lightning.cli import compose_config
from lsld_lightning.data.splits import Split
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
    features, rates = (
        found.lead.features,
        pd.Series({q: one.data.labelled["label"].mean() for q, one in learnt.items()}),
    )
    for fold in range(folds):
        # One validation split for all, or a question would borrow its own validation items' ratings.
        held = found.lead.splits(fold)[2].held_out["item"].unique()
        trains = {question: one.splits(fold)[1] for question, one in learnt.items()}
        inners = {q: Split(own[~own["item"].isin(held)], own[own["item"].isin(held)]) for q, own in trains.items()}
        plain = {question: scored(one, features, inners[question]) for question, one in learnt.items()}
        for question in rates.index[rates < RARE]:
            for lenders, others in {"all": rates.index.drop(question), "commonest": [rates.idxmax()]}.items():
                lent = replace(features, judges={other: plain[other][2] for other in others})
                losses, auc, _ = scored(learnt[question], lent, inners[question])
                before, auc_before, _ = plain[question]
                row = {"dataset": name, "lenders": lenders, "question": question, "rate": rates[question]}
                row |= {"change": losses.mean() / before.mean() - 1, "error": (losses - before).sem() / before.mean()}
                yield row | {"auc": auc_before, "auc_borrowing": auc}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--folds", type=int, default=2)
    given = parser.parse_args()
    table = pd.DataFrame([row for name in given.datasets for row in compared(name, given.folds)])
    means = table.groupby(["dataset", "lenders", "question"]).mean()
    print(means.assign(error=means["error"] / np.sqrt(given.folds)).round(4).to_string())
    print(table.groupby(["dataset", "lenders"])[["change", "auc", "auc_borrowing"]].mean().round(4).to_string())
