"""Does the audit find differences between groups where there are none, and does it find one that is planted?

python -m benchmarks.audit_null [--trials 200] [--designs dices350 crehate csc csc_classes]

Each trial deals the raters' profiles out at random, on real ratings. DICES-350 is fully crossed. CREHate is thinned to
nine ratings an item, with one descriptor whose groups hold 75, 15, 8 and 2% of the raters. CSC's dev and test
files, with about five ratings an item from 1 to 6, get the same groups: as a scale, and as six classes.

A contrast has a known value under that null: 0 for a gap or a group effect, and 1 for the GAI. A level, such as a
group's alpha, has none, so it is estimated twice, on disjoint halves of both the raters and the items. If the two 95%
intervals are right, the estimates lie within the root of their summed squared margins in 95% of trials.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from lsld_lightning import Annotations, load_dataset
from lsld_lightning.agreement.analysis import Audit
from lsld_lightning.agreement.error_rates import RATES
from lsld_lightning.agreement.evidence import evidence_of
from lsld_lightning.agreement.gaps import gap_table, rates_by_part
from lsld_lightning.agreement.group_tests import large_enough
from lsld_lightning.data.answer_space import CODE
from lsld_lightning.data.groups import FEWEST_RATERS
from lsld_lightning.data.judges.verdicts import Judge, Verdicts
from lsld_lightning.models.core.raters import Schema
from lsld_lightning.models.hierarchical.rater_terms import RaterTerms
from lsld_lightning.reporting.tables import print_table
from lsld_lightning.stats.crossed_effects import fit_crossed
from lsld_lightning.stats.group_effects import Comparisons

SHARES = {"A": 0.75, "B": 0.15, "C": 0.08, "D": 0.02}
PLANTED, PLANTED_POINTS = (0.05, 0.1, 0.2), (0.25, 0.5)
Design = Callable[[np.random.Generator], Annotations]
Outcome = tuple[str, str, bool]


def crossed() -> Design:
    data = load_dataset("dices350")
    return lambda rng: data.shuffle_descriptors(int(rng.integers(2**31)))


def thinned() -> Design:
    data = load_dataset("crehate")

    def draw(rng: np.random.Generator) -> Annotations:
        turn = data.labelled.sample(frac=1, random_state=rng).groupby("item").cumcount()
        few = data.keep_ratings(turn.reindex(data.ratings.index) < 9)
        return _in_unequal_groups(few, rng)

    return draw


def sarcasm(ordered: bool) -> Design:
    answers = {} if ordered else {"scale": [], "classes": [1, 2, 3, 4, 5, 6]}
    return partial(_in_unequal_groups, load_dataset("csc", parts=["dev", "test"], **answers))


def _in_unequal_groups(data: Annotations, rng: np.random.Generator) -> Annotations:
    ends = np.cumsum(list(SHARES.values())) * len(data.raters)
    group = np.array(list(SHARES))[np.searchsorted(ends, rng.permutation(len(data.raters)), side="right")]
    return replace(data, raters=data.raters.assign(size=group), descriptors=("size",), continuous=())


@cache
def _profanity(name: str) -> Verdicts:
    from profanity_check import predict_prob

    data = load_dataset(name)
    score = predict_prob(data.texts).astype(np.float32)
    judge = Judge("profanity", "machine", (score >= np.median(score)).astype(np.int8), score)
    return Verdicts(data.items[["item_id"]], [judge])


def audit_of(data: Annotations, **settings: int) -> Audit:
    """Ratings of toxicity are joined by a real classifier: alt-profanity-check, cut at its median score."""
    evidence = evidence_of(data)
    return Audit(evidence.joined(_profanity(data.name)) if data.space.has_label else evidence, **settings)


def contrasts(data: Annotations, seed: int) -> Iterator[Outcome]:
    audit = audit_of(data, seed=seed)
    tables = {"gap": audit.gaps, "gai": audit.cohesion}
    tables |= {f"gap in the {rate} rate": rows for rate, rows in audit.error_gaps.groupby("rate")}
    yield "page with a finding", "", any(table["finding"].any() for table in tables.values())
    for kind, table in tables.items():
        name, null = ("gai", 1) if kind == "gai" else ("gap", 0)
        for row in table[large_enough(table)].dropna(subset=f"{name}_low").to_dict("records"):
            yield kind, row["group"], row[f"{name}_low"] <= null <= row[f"{name}_high"]
    for row in group_effects(data).query(f"raters >= {FEWEST_RATERS}").itertuples() if data.space.ordered else ():
        yield "group effect (report)", row.group, row.low <= 0 <= row.high


def group_effects(data: Annotations) -> pd.DataFrame:
    """As `hierarchical` reports them. They don't depend on the texts."""
    ratings = data.labelled
    item, rater = (np.unique(ratings[name], return_inverse=True)[1] for name in ("item", "rater"))
    codes = ratings["answer"].to_numpy()
    intercept, _, raters, _, *_ = fit = fit_crossed(item, rater, codes)
    terms = RaterTerms(Schema.fit(data, ratings))
    terms.prepare(intercept, raters, np.bincount(rater))
    return terms.report(Comparisons.of(item, rater, codes, fit))


def levels(data: Annotations, rng: np.random.Generator) -> Iterator[Outcome]:
    item, rater = (rng.permutation(len(table)) % 2 for table in (data.items, data.raters))
    sides = item[data.ratings["item"]], rater[data.ratings["rater"]]
    a, b = (_levels_of(data.keep_ratings((sides[0] == half) & (sides[1] == half))) for half in (0, 1))
    both = a.merge(b, on=["kind", "descriptor", "group"], suffixes=("_a", "_b")).dropna()
    for row in both.itertuples():
        down, up = (
            np.hypot(row.value_a - row.low_a, row.high_b - row.value_b),
            np.hypot(row.high_a - row.value_a, row.value_b - row.low_b),
        )
        yield row.kind, row.group, -up <= row.value_a - row.value_b <= down


def _levels_of(data: Annotations) -> pd.DataFrame:
    audit = audit_of(data, permutations=0)
    cohesion, matches = audit.cohesion[large_enough(audit.cohesion)], audit.mean_matches.assign(descriptor="")
    found = {
        "alpha of all raters": (audit.reliability[:1].assign(descriptor="", group=""), "alpha", "alpha_"),
        "alpha of a group": (cohesion, "alpha", "alpha_"),
        "xrr": (cohesion, "xrr", "xrr_"),
    }
    if data.space.has_label:
        rates = pd.concat(
            rates_by_part(data, named, {"": slice(None)}).assign(descriptor=name).rename(columns={"judge": "group"})
            for name, named in audit.evidence.groups.items()
        )
        matches = matches[(matches["with"] == "everyone") & (matches["raters"] >= FEWEST_RATERS)]
        found["rate of a group"] = rates.merge(cohesion[["descriptor", "group"]]), "flag_rate", ""
        found["match score"] = matches, "match", ""
        errors = audit.errors[~audit.errors["small"]].merge(cohesion[["descriptor", "group"]])
        found |= {f"{rate} rate of a group": (errors, f"{rate}_rate", f"{rate}_") for rate in RATES}
    return pd.concat(
        table[["descriptor", "group"]].assign(
            kind=kind, value=table[value], low=table[f"{prefix}low"], high=table[f"{prefix}high"]
        )
        for kind, (table, value, prefix) in found.items()
    )


def power(data: Annotations, rng: np.random.Generator, seed: int) -> Iterator[Outcome]:
    """Raise enough of one random group's answers by a step that its mean rises by each of ``PLANTED``."""
    descriptor, column = data.descriptors[0], "label" if data.space.plain else CODE
    group = rng.choice(data.raters[descriptor].unique())
    code, inside = data.ratings[column], (data.raters[descriptor] == group).to_numpy()[data.ratings["rater"]]
    room = code < data.space.size - 1
    for size in PLANTED if data.space.plain else PLANTED_POINTS:
        raised = inside & room & (rng.random(len(code)) < size / room[inside & code.notna()].mean())
        planted = replace(data, ratings=data.ratings.assign(**{column: code + raised}))
        gaps = Audit(evidence_of(planted), seed=seed).gaps
        found = gaps.loc[(gaps["descriptor"] == descriptor) & (gaps["group"] == group), "finding"].any()
        yield f"power for a gap of {size:g}", group, bool(found)
    if data.space.plain:  # the group also objects to a fifth of what it had let pass, where the classifier does not
        passed = _profanity(data.name).judges[0].verdict[data.ratings["item"]] == 0
        raised = inside & room & passed & (rng.random(len(code)) < 0.2)
        gaps = audit_of(replace(data, ratings=data.ratings.assign(label=code + raised)), seed=seed).error_gaps
        own = (gaps["descriptor"] == descriptor) & (gaps["group"] == group) & (gaps["rate"] == "miss")
        yield "power for a group that the classifier fails", group, bool(gaps.loc[own, "finding"].any())


def main() -> None:
    designs = {"dices350": crossed, "crehate": thinned}
    designs |= {"csc": partial(sarcasm, True), "csc_classes": partial(sarcasm, False)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--power-trials", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--designs", nargs="+", choices=designs, default=list(designs))
    arguments = parser.parse_args()
    for name in arguments.designs:
        draw, outcomes = designs[name](), []
        for trial in range(arguments.trials):
            rng = np.random.default_rng([arguments.seed, trial])
            data = draw(rng)
            outcomes += [*contrasts(data, trial), *levels(data, rng)]
            outcomes += power(data, rng, trial) if trial < arguments.power_trials else []
        table = pd.DataFrame(outcomes, columns=["kind", "group", "share"]).astype({"share": float})
        shown = table.groupby("kind", sort=False)["share"].agg(share="mean", of="size")
        by_size = table[table["group"].isin(SHARES)].pivot_table("share", "kind", "group")
        by_size = by_size.rename(columns=lambda group: f"group of {SHARES[group]:.0%}")
        print_table(shown.join(by_size).reset_index(), f"{name}: coverage of 95% intervals, false findings and power")
    real = load_dataset("crehate")
    print_table(gap_table(real, {"nationality": real.groups("nationality")}), "CREHate's countries, as they are")


if __name__ == "__main__":
    main()
