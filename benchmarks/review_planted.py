"""Does `review` find planted raters and planted differences, and nothing else?

python -m benchmarks.review_planted [--trials 10]

Raters: a tenth are replaced by constant, random and reversed ones. A minority of 15% gives the opposite answer on the
same part of the items, and no descriptor says who they are. Strict raters turn a third of their other labels to toxic.

Groups: the raters are put at random into groups of 55, 30 and 15%. To plant a difference, the second calls one in
twenty of the mostly harmless items toxic.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.reviewed import DATASETS
from lsld_lightning import Annotations, load_dataset, run_review
from lsld_lightning.reporting.tables import print_table

QUICK = {"budget": 0, "text_prior": {"use": False}}
DESIGNS = {
    "as it is": {},
    "bad raters": {"bad": 0.1},
    "a minority, on 20% of items": {"flipped": 0.2},
    "a minority, on 40% of items": {"flipped": 0.4},
    "strict raters": {"raised": 1 / 3},
    "bad raters and a minority, on 30%": {"bad": 0.1, "flipped": 0.3},
}


def with_planted_raters(
    data: Annotations, rng: np.random.Generator, bad: float = 0, flipped: float = 0, raised: float = 0
) -> tuple[Annotations, np.ndarray]:
    """The data, and each rater's kind."""
    (item, rater, label), count = (
        (data.ratings[name].to_numpy() for name in ("item", "rater", "label")),
        len(data.raters),
    )
    order, kind = rng.permutation(count), np.full(count, "real", object)
    kind[order[: int(bad * count)]] = np.resize(["constant", "random", "reversed"], int(bad * count))
    if flipped or raised:
        kind[order[-int(0.15 * count) :]] = "minority" if flipped else "strict"
    answers = {
        "constant": rng.integers(2, size=count)[rater],
        "random": rng.integers(2, size=len(label)),
        "reversed": 1 - label,
        "minority": np.where((rng.random(len(data.items)) < flipped)[item], 1 - label, label),
        "strict": np.where(rng.random(len(label)) < raised, 1, label),
    }
    planted = np.select([(kind[rater] == name) & ~np.isnan(label) for name in answers], list(answers.values()), label)
    return replace(data, ratings=data.ratings.assign(label=planted)), kind


def flags(data: Annotations, trials: int) -> pd.DataFrame:
    found = []
    for name, design in DESIGNS.items():
        for trial in range(trials if design else 1):
            planted, kind = with_planted_raters(replace(data, descriptors=()), np.random.default_rng(trial), **design)
            raters = run_review(planted, **QUICK).raters.assign(kind=kind, design=name)
            found.append(raters[raters["ratings"] >= 30])
    table = pd.concat(found).assign(flagged=lambda raters: raters["flag"] != "")
    return table.pivot_table("flagged", "design", "kind", sort=False).reset_index()


def differences(data: Annotations, trial: int) -> dict[str, float]:
    rng = np.random.default_rng(trial)
    group = rng.choice(["A", "B", "C"], len(data.raters), p=[0.55, 0.3, 0.15])
    data = replace(data, raters=data.raters.assign(size=group), descriptors=("size",), continuous=())
    item, label = data.ratings["item"], data.ratings["label"]
    chosen = (label.groupby(item).mean() < 0.3).to_numpy() & (rng.random(len(data.items)) < 0.05)
    raised = label.mask(chosen[item] & (group[data.ratings["rater"]] == "B") & label.notna(), 1)
    named = run_review(replace(data, ratings=data.ratings.assign(label=raised)), **QUICK).consensus["differing_group"]
    return {
        "pages with a finding, if shuffled": len(run_review(data, **QUICK).differences) > 0,
        "planted items that name the group": (named[chosen] == "size: B").mean(),
        "named items that were not planted": (~chosen & (named != "")).sum() / max(1, (named != "").sum()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    trials = parser.parse_args().trials
    for name in DATASETS:
        data = load_dataset(name)
        print_table(flags(data, trials), f"{name}: the share flagged, among raters with 30 ratings or more")
        table = pd.DataFrame(differences(data, trial) for trial in range(6 * trials))
        print_table(table.mean().to_frame().T, f"{name}: groups that see an item differently, in {len(table)} trials")


if __name__ == "__main__":
    main()
