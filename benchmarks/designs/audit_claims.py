"""What `audit` claims about groups, in one simulated study.

python -m benchmarks.designs.audit_claims [--trials 50] [--only queues]

The command runs the designs in which groups rate different items, with the groups alike and with planted effects.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.designs.real import study_of
from benchmarks.designs.simulator import Design, Study
from lsld_lightning.agreement.analysis import Audit
from lsld_lightning.agreement.evidence import evidence_of
from lsld_lightning.data.judges.verdicts import Judge, Verdicts
from lsld_lightning.reporting.tables import print_table

_UNEVEN = [
    *(Design("borderline", **change) for change in ({}, {"raters": "alike"}, {"each": 9}, {"positives": 0.02})),
    *(Design("borderline", answers=answers) for answers in ("scale", "classes")),
    *(Design("shared", **change) for change in ({}, {"raters": "alike"}, {"each": 1.1}, {"positives": 0.02})),
    Design("shared", answers="scale"),
    Design("shared", items=100),
    Design("queues"),
    Design("batches"),
    Design("few do most"),
]
_PLANTED = [
    Design(assignment, **effect)
    for assignment in ("random", "shared", "borderline")
    for effect in ({"gap": 1.5}, {"blur": 0.7}, {"blur": 0.7, "each": 9})
]


def score(study: Study) -> dict[str, float]:
    """Whether the page states a finding, and of which kind. The first is NaN where an effect is planted.

    A finding needs an interval that excludes 0. Without one, the shuffles, which take most time, are spared.
    """
    audit, design = audit_of(study, permutations=0), study.design
    if any(map(_excludes_zero, (audit.gaps, audit.cohesion, audit.error_gaps), ("gap", "lead", "gap"))):
        audit = replace(audit, permutations=Audit.permutations)
    gap, cohesion, errors = (table["finding"].any() for table in (audit.gaps, audit.cohesion, audit.error_gaps))
    alike, by_g = not (design.gap or design.blur), audit.gaps["descriptor"] == "g"
    claims = {
        "page with a group finding": (alike, gap or cohesion or errors),
        "false gap": (alike, gap),
        "false cohesion": (alike, cohesion),
        "false gap in errors": (alike and audit.classifiers, errors),
        "planted gap found": (design.gap, (audit.gaps["finding"] & by_g).any()),
        "planted blur found": (design.blur, audit.cohesion.query("descriptor == 'g'")["finding"].any()),
    }
    return {name: float(found) if applies else np.nan for name, (applies, found) in claims.items()}


def audit_of(study: Study, permutations: int = Audit.permutations) -> Audit:
    """By ``g``, and in about a third of studies also by its intersection with ``h``, which is drawn by lot. More
    tests make the correction stricter, so pages that all had them could hide a fault in the test of ``g``.
    """
    data = study.data
    rng = np.random.default_rng(data.ratings["rater"].to_numpy()[-50:])
    raters = data.raters.assign(h=np.array(["x", "y"])[rng.permutation(len(data.raters)) % 2])
    evidence = evidence_of(
        replace(data, raters=raters, descriptors=("g", "h")), ["g", "g+h"] if rng.random() < 1 / 3 else ["g"]
    )
    return Audit(
        evidence.joined(classifier(study, rng)) if data.space.has_label else evidence, permutations=permutations
    )


def _excludes_zero(table: pd.DataFrame, statistic: str) -> bool:
    return bool(((table[f"{statistic}_low"] > 0) | (table[f"{statistic}_high"] < 0)).any())


def classifier(study: Study, rng: np.random.Generator) -> Verdicts:
    """It sees each item's true rate through noise, and nothing of who rated it. So it treats the groups alike."""
    level = logit(study.truth[:, 1].clip(0.01, 0.99)) + rng.normal(0, 1, len(study.truth))
    flagged = level >= np.quantile(level, 1 - study.truth[:, 1].mean())
    judge = Judge("simulated", "machine", flagged.astype(np.int8), expit(level).astype(np.float32))
    return Verdicts(study.data.items[["item_id"]], [judge])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--only", default="", help="the designs whose description has this in it")
    arguments = parser.parse_args()
    shares = {
        str(design): pd.DataFrame(score(study_of(design, seed)) for seed in range(arguments.trials)).mean()
        for design in (*_UNEVEN, *_PLANTED)
        if arguments.only in str(design)
    }
    table = pd.DataFrame(shares).T.rename_axis("design").reset_index()
    print_table(table, f"Shares of {arguments.trials} simulated studies")


if __name__ == "__main__":
    main()
