"""Does `review` judge raters better on several questions than on the first alone, and no less fairly?

python -m benchmarks.review_questions [--trials 6] [--only WORD] [--real]

The ratings are simulated, and dealt out by the designs of ``benchmarks.designs``. The questions' levels share half of
their variance, and so does a rater's strictness. A rater also forms one impression of an item, which colours all of
their answers to it. With ``--real``, raters are planted among ConvAbuse's instead.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.designs.assignment import in_group_b, passed_on
from benchmarks.designs.simulator import Design, ratings_of
from lsld_lightning import Annotations, load_dataset, run_review
from lsld_lightning.reporting.tables import print_table

QUICK = {"budget": 0, "text_prior": {"use": False}}
CARELESS = ("random", "constant", "reversed")
PARTLY = ("reverses one", "ignores one")
SCALE = {"scale": [0, 1, 2, 3, 4]}
_SHARES = {"first": [0.25], "second": [0.35], "scale": [0.7, 0.45, 0.25, 0.1], "third": [0.12], "rare": [0.02]}
QUESTIONS = {
    "mixed": [*_SHARES, "copy 1"],
    "common": ["first", "second", "scale", "fourth", "fifth", "sixth"],
    "copies": ["first", *(f"copy {number}" for number in range(1, 6))],
    "0 unless yes": [*_SHARES, "fourth"],
    "blank unless yes": [*_SHARES, "fourth"],
}


@dataclass(frozen=True)
class Case:
    """
    Attributes:
        questions: A key of ``QUESTIONS``. In the last two, the first question decides whether the others are asked.
        halo: The share of a rater's noise that is the same in all of an item's questions.
        spread: The standard deviation of the items' levels, where a rater's noise has 1.7.
        skipped: The share of answers that are left blank.
        planted: The kinds of the first raters. A "minority" gives the opposite answers on the same half of the items.
    """

    design: Design = field(default_factory=Design)
    questions: str = "mixed"
    halo: float = 0.3
    spread: float = 2.0
    skipped: float = 0.0
    planted: tuple[str, ...] = (*CARELESS, *PARTLY)


_SHORT = Design(each=9, items=200, pool=150)  # about twelve items a rater
_MINORITY = ("minority",) * 6
CASES = {
    **{name: Case(Design(name)) for name in ("random", "queues", "shared", "borderline", "few do most", "escalation")},
    "everyone": Case(Design("everyone", items=200, pool=15)),
    "9 an item": Case(Design(each=9, items=200)),
    "skipped answers": Case(skipped=0.3),
    "strong halo": Case(halo=0.8),
    **{name: Case(questions=name) for name in ("copies", "0 unless yes", "blank unless yes")},
    "a minority": Case(Design(each=12, items=300, pool=40), "common", planted=_MINORITY),
    "12 items a rater": Case(_SHORT, "common", planted=CARELESS * 4),
    "12 items, high agreement": Case(_SHORT, "common", spread=3.5, planted=CARELESS * 4),
    "12 items, copies": Case(_SHORT, "copies", planted=CARELESS * 4),
    "12 items, strong halo": Case(_SHORT, "common", halo=0.8, planted=CARELESS * 4),
    "12 items, a minority": Case(_SHORT, "common", planted=_MINORITY * 4),
}


def simulate(case: Case, seed: int) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """A row for each rater and item, with the rater's ``kind``; and each yes-or-no question's true share by item."""
    rng, design = np.random.default_rng(seed), case.design
    items, pool, names = design.items, design.pool, QUESTIONS[case.questions]

    def related(size: int, shared: float) -> np.ndarray:
        return np.sqrt(shared) * rng.normal(size=size) + np.sqrt(1 - shared) * rng.normal(size=(len(names), size))

    level, strictness = case.spread * related(items, 0.5), 0.8 * related(pool, 0.5)
    believed = level[0] + rng.normal(size=items)
    item, rater = ratings_of(design, believed, -np.abs(believed - 1.8), np.ones((items, pool)), rng)
    kinds = np.full(pool, "honest", object)
    kinds[rng.permutation(pool)[: len(case.planted)]] = case.planted
    kind, noise, flipped = kinds[rater], 1.7 * related(len(item), case.halo), (rng.random(items) < 0.5)[item]
    rows, truth = pd.DataFrame({"item_id": item, "rater_id": rater, "kind": kind}), {}
    for index, name in enumerate(names):
        if name.startswith("copy"):
            rows[name] = rows["first"]
            continue
        score = level[index, item] + strictness[index, rater] + noise[index]
        cuts = np.quantile(score, 1 - np.array(_SHARES.get(name, [0.3])))
        code, chance, own = np.searchsorted(cuts, score), rng.integers(len(cuts) + 1, size=len(item)), name == "second"
        ignores = (kind == "random") | ((kind == "ignores one") & own)
        reverses = (kind == "reversed") | ((kind == "reverses one") & own) | ((kind == "minority") & flipped)
        rows[name] = np.select([ignores, reverses, kind == "constant"], [chance, len(cuts) - code, 0], code)
        if index and case.questions.endswith("unless yes"):
            rows[name] = rows[name].where(rows["first"] == 1, 0 if case.questions[0] == "0" else np.nan)
        elif len(cuts) == 1:
            truth[name] = ndtr((level[index, :, None] + strictness[index, kinds == "honest"] - cuts) / 1.7).mean(1)
    rows = rows[passed_on(design.assignment, item, in_group_b(pool)[rater], rows["first"].to_numpy())]
    rows[names] = rows[names].mask(rng.random((len(rows), len(names))) < case.skipped).astype("Int64")
    return rows, truth


def as_data(rows: pd.DataFrame) -> Annotations:
    names = [name for name in rows if name not in ("item_id", "rater_id", "kind")]
    each = {name: rows[["item_id", "rater_id", name]].dropna() for name in names}
    return Annotations.of_questions(
        {
            name: Annotations.from_frame(own, label=name, **SCALE if name == "scale" else {})
            for name, own in each.items()
        }
    )


def flags(data: Annotations, kinds: pd.Series, **settings: int) -> tuple[dict, pd.DataFrame]:
    """Whether each rater of each kind was flagged, on all questions and on the first; and the consensus."""
    found, first = (run_review(one, **QUICK, **settings) for one in (data, data.question(data.questions[0])))
    raters = found.raters.assign(named=lambda own: (own["question_flag"] != "") & (own["flag"] == ""))
    raters, marks = raters.groupby("rater_id", sort=False).agg({"flag": "first", "named": "any"}), {}
    for kind, own in pd.Series(range(len(raters))).groupby(kinds[raters.index].to_numpy()):
        marks[kind, "all"] = (raters["flag"].to_numpy()[own] != "").tolist()
        marks[kind, "first"] = (first.raters["flag"].to_numpy()[own] != "").tolist()
        marks[kind, "named"] = raters["named"].to_numpy()[own].tolist()
    return marks, found.consensus


def trial(case: Case, seed: int) -> dict[tuple[str, str], list[float]]:
    rows, truth = simulate(case, seed)
    marks, consensus = flags(as_data(rows), rows.groupby(rows["rater_id"].astype(str))["kind"].first())
    for name, share in truth.items():
        own = consensus[(consensus["question"] == name) & (consensus["counted"] > 0)]
        true = share[own["item_id"].astype(int)] > 0.5
        right, voted = own["majority"] == true, np.where(own["observed"] == 0.5, 0.5, (own["observed"] > 0.5) == true)
        marks["gain", name] = [right.mean() - voted.mean()]
        marks.setdefault(("clear", "right"), []).extend(right[own["status"] == "clear"])
    return marks


def planted_in_convabuse(trials: int) -> Iterator[tuple[str, dict[tuple[str, str], list[bool]]]]:
    """A part of the real raters' work is handed to new raters: some keep the real answers, and the others don't."""
    data, new = load_dataset("convabuse_full"), ["honest"] * 15 + [*CARELESS, "random if yes", "reverses one"]
    ratings, real = data.ratings, len(data.raters)
    pair, pairs = pd.MultiIndex.from_frame(ratings[["item", "rater"]]).factorize()
    raters = pd.DataFrame({"rater_id": [*data.raters["rater_id"], *(f"new {number}" for number in range(len(new)))]})
    kinds = pd.Series(["real"] * real + new, raters["rater_id"])
    for size in (40, 150):
        for seed in range(trials):
            rng, owner = np.random.default_rng(seed), pairs.get_level_values(1).to_numpy().copy()
            for number, planted in enumerate(new):  # each takes over from one real rater, whose habits they then have
                items = (15, 40, 150)[number % 3] if planted == "honest" else size
                owner[rng.permutation(np.flatnonzero(owner == (number + seed) % real))[:items]] = real + number
            handed = replace(data, raters=raters, descriptors=(), ratings=ratings.assign(rater=owner[pair]))
            said_yes, parts = rng.random(len(pairs)) < 0.5, {}
            for index, name in enumerate(data.questions):
                one, rows = handed.question(name), pair[ratings["question"] == name]
                code, kind = one.ratings[one.space.column], kinds.to_numpy()[one.ratings["rater"]]
                usual, chance = code.mode()[0], rng.integers(one.space.size, size=len(code))
                answers = {"random": chance, "constant": usual, "reversed": one.space.size - 1 - code}
                answers["random if yes"] = np.where(said_yes[rows], chance, usual)
                answers["reverses one"] = code if index else answers["reversed"]
                code = pd.Series(np.select([kind == own for own in answers], list(answers.values()), code), dtype=float)
                changed = {"label": one.space.label_of(code), one.space.column: code}
                parts[name] = replace(one, ratings=one.ratings.assign(**changed))
            yield f"{size} items each", flags(Annotations.of_questions(parts), kinds, max_iterations=80)[0]


def summed(results: Iterator[tuple[str, dict]]) -> pd.DataFrame:
    marks = defaultdict(lambda: defaultdict(list))
    for case, found in results:
        for key, values in found.items():
            marks[case][key] += values
            marks["all"][key] += values
    rows = []
    for case, own in sorted(marks.items(), key=lambda pair: pair[0] == "all"):
        mean, row = {key: np.mean(values) for key, values in own.items() if values}, {"case": case}
        row["honest raters"] = len(own["honest", "all"])
        for kind in dict.fromkeys(kind for kind, how in sorted(mean) if how == "all"):
            digits = ".1%" if kind in ("honest", "real") else ".0%"
            shown = ("all", "first") + ("named",) * (kind not in CARELESS)
            row[kind] = " / ".join(format(mean[kind, how], digits) for how in shown)
        if gains := [value for (what, _), value in mean.items() if what == "gain"]:
            row |= {"gain": f"{min(gains):+.3f} to {max(gains):+.3f}", "clear right": mean.get(("clear", "right"))}
        rows.append(row)
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=6)
    parser.add_argument("--only", default="")
    parser.add_argument("--real", action="store_true")
    given = parser.parse_args()
    cases = [(name, case) for name, case in CASES.items() if given.only in name]
    simulated = ((name, trial(case, seed)) for name, case in cases for seed in range(given.trials))
    print_table(
        summed(planted_in_convabuse(given.trials) if given.real else simulated),
        "Flagged on all questions / on the first alone / named for one question. The gain is that of a question's "
        "majority accuracy over a plain vote.",
    )


if __name__ == "__main__":
    main()
