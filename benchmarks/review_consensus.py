"""`review` beside crowd-kit: keep three random ratings of each item, and score against those that were hidden.

python -m benchmarks.review_consensus [--draws 5]

The hidden ratings are a sample too: about 95 an item on DICES-350, and 22 on CREHate. So `coverage` takes the interval
for that many seats. `default coverage` takes it as `review` writes it, for 50.
"""

import argparse

import numpy as np
import pandas as pd
from crowdkit.aggregation import MACE, DawidSkene

from benchmarks.reviewed import DATASETS, Reviewed, accuracy
from lsld_lightning.reporting.tables import print_table


def scores(study: Reviewed, seed: int) -> list[dict[str, object]]:
    ratings = study.shuffled(seed)
    kept, hidden = ratings[ratings["turn"] < 3], ratings[ratings["turn"] >= 3].groupby("item")["label"]
    truth, rows = hidden.mean().to_numpy(), []

    def add(method: str, share: pd.Series, **more: float) -> None:
        share = share.sort_index().to_numpy(float)
        error = np.sqrt(np.mean((share - truth) ** 2))
        rows.append({"method": method, "rmse": error, "majority accuracy": accuracy(share, truth), **more})

    add("mean of the three", kept.groupby("item")["label"].mean())
    answers = pd.DataFrame({"task": kept["item"], "worker": kept["rater"], "label": kept["label"].astype(int)})
    add("crowd-kit: Dawid-Skene", DawidSkene(n_iter=100).fit_predict_proba(answers)[1])
    add("crowd-kit: MACE", MACE(random_state=seed).fit_predict_proba(answers)[1])
    for reads in study.priors:
        usual, matched = (study.review(kept, reads, seats=n).consensus for n in (50, int(hidden.size().median())))
        covered = (float(((one["low"] <= truth) & (truth <= one["high"])).mean()) for one in (matched, usual))
        right = (usual["majority"] == (truth > 0.5))[truth != 0.5]
        sure = {"mean confidence": usual["confidence"][right.index].mean()}
        add(
            f"review: {reads}",
            usual["rate"],
            **dict(zip(("coverage", "default coverage"), covered, strict=True)),
            **sure,
        )
        rows[-1]["majority accuracy"] = right.mean()
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=5)
    draws = parser.parse_args().draws
    for study in map(Reviewed, DATASETS):
        table = pd.DataFrame([row for seed in range(draws) for row in scores(study, seed)])
        print_table(table.groupby("method", sort=False).mean().reset_index(), f"{study.name}: mean of {draws} draws")


if __name__ == "__main__":
    main()
