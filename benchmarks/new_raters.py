"""How much of the gap between a stranger and a known rater do a few labels close?

python -m benchmarks.new_raters [--figure docs/figures/new_raters.png]

In each fold of DICES-350, a fifth of the raters are left out of training. Each of them then labels a few random
training items for ``Predictor.adapt``, and is predicted on the fold's test items. The known rater is that same person
under ``hierarchical_raters``, trained with all of their ratings of the training items.
"""

import argparse

import numpy as np
import pandas as pd

from lsld_lightning import cross_validate, load_dataset
from lsld_lightning.evaluation.metrics import log_losses
from lsld_lightning.reporting.style import COLOURS, new_figure, styled
from lsld_lightning.reporting.tables import print_table

LABELS = (0, 5, 20, 50)
SETTINGS = {"human_values": {"n": 0}, "second_encoder": None}


def losses_of(fold: int) -> dict[object, float]:
    data, rng = load_dataset("dices350"), np.random.default_rng(fold)
    new = np.array_split(np.random.default_rng(0).permutation(len(data.raters)), 5)[fold]
    known = cross_validate(data, "hierarchical_raters", fold=fold, **SETTINGS).predictions
    known = known[known["rater_id"].isin(data.raters["rater_id"][new])]
    others = data.keep_ratings(~data.ratings["rater"].isin(new))
    predictor = cross_validate(others, "hierarchical", fold=fold, **SETTINGS).predictors[fold]
    theirs = data.labelled[data.labelled["rater"].isin(new)].join(data.items, on="item").join(data.raters, on="rater")
    tested = theirs["item_id"].isin(known["item_id"])
    given = theirs[~tested].sample(frac=1, random_state=rng)
    turn, found = given.groupby("rater").cumcount(), {}
    for count in LABELS:
        adapted = predictor.adapt(given.assign(label=given["label"].where(turn < count))[turn < max(count, 1)])
        rates = adapted.predict(theirs[tested].drop_duplicates("item_id")).rename(columns={"group": "rater_id"})
        rows = known.merge(rates, on=["item_id", "rater_id"])
        found[count] = log_losses(rows["rate"].to_numpy(), rows["label"].to_numpy()).mean()
    return found | {"known": log_losses(known["probability"].to_numpy(), known["label"].to_numpy()).mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure")
    arguments = parser.parse_args()
    loss = pd.DataFrame(map(losses_of, range(5))).mean()
    closed = (loss[0] - loss) / (loss[0] - loss["known"])
    print_table(pd.DataFrame({"labels": loss.index, "log loss": loss, "gap closed": closed}), "New raters of DICES-350")
    if arguments.figure:
        with styled():
            figure = new_figure(5.5, 3.4)
            axes = figure.subplots()
            axes.plot(LABELS, loss[list(LABELS)], "o-", color=COLOURS[0], label="A new rater")
            axes.axhline(loss["known"], color=COLOURS[1], linestyle="--", label="The same rater, known in training")
            axes.set(xlabel="Labels that the new rater gave", ylabel="Log loss on new texts", xticks=LABELS)
            axes.legend()
            figure.savefig(arguments.figure, dpi=130)


if __name__ == "__main__":
    main()
