"""False findings and power of an audit of six correlated questions, and its time against six audits.

python -m benchmarks.audit_questions [--trials 40] [--only shuffled] [--time]

The first question is a simulated study's own. The others are put to the same raters on the same items, and follow that
answer in part, so they share its item, its rater and its noise. "Apart" is a correction for each question by itself.
"""

import argparse
import logging
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from benchmarks.designs.audit_claims import classifier
from benchmarks.designs.simulator import Design, simulate
from lsld_lightning import Annotations, run_audit
from lsld_lightning.agreement.analysis import AuditOptions
from lsld_lightning.agreement.group_tests import corrected
from lsld_lightning.agreement.several import Audits, audit_of
from lsld_lightning.data.judges.verdicts import Verdicts
from lsld_lightning.reporting.tables import print_table

_RATES = {"q2": 0.25, "q3": 0.25, "q4": 0.1, "q5": 0.05, "q6": 0.02}
_PLANTED = "q2"
_CASES = {  # the design, whether profiles are shuffled, and the gap in log-odds
    "shuffled, dealt at random": (Design(), True, 0.0),
    "shuffled, everyone rates everything": (Design("everyone", items=100, pool=30), True, 0.0),
    "queues, a tenth shared": (Design("shared"), False, 0.0),
    "borderline items": (Design("borderline"), False, 0.0),
    "escalation": (Design("escalation"), False, 0.0),
    "planted 1.5": (Design(), False, 1.5),
    "planted 2.5": (Design(), False, 2.5),
}


def six_questions(design: Design, shuffled: bool, gap: float, seed: int) -> tuple[Annotations, Verdicts]:
    """With the descriptor ``g``, whose group B has the ``gap`` in one question, and ``h``, which is drawn by lot."""
    study, rng = simulate(design, seed), np.random.default_rng([seed, 1])
    data = study.data
    raters = data.raters.assign(h=np.array(["x", "y", "z"])[rng.permutation(len(data.raters)) % 3])
    data = replace(data, raters=raters, descriptors=("g", "h"))
    item, rater, label = (data.ratings[name].to_numpy() for name in ("item", "rater", "label"))
    shared, parts = 2 * label + 0.5 * logit(study.truth[item, 1].clip(0.01, 0.99)), {"q1": data}
    for name, rate in _RATES.items():
        own = rng.normal(0, 1, len(data.items))[item] + rng.normal(0, 0.6, len(raters))[rater]
        score = (
            shared + own + rng.logistic(size=len(item)) + gap * (name == _PLANTED) * (raters["g"] == "B").array[rater]
        )
        ratings = data.ratings.assign(label=1.0 * (score > np.quantile(score, 1 - rate)))
        parts[name] = replace(data, ratings=ratings[rng.random(len(item)) > 0.1 * (name == "q3")])  # some skip one
    whole = Annotations.of_questions(parts)
    return whole.shuffle_descriptors(seed) if shuffled else whole, classifier(study, rng)


def score(design: Design, shuffled: bool, gap: float, seed: int) -> dict[str, float]:
    """Every other page has a classifier. More tests make the correction stricter, which could hide a fault."""
    data, verdicts = six_questions(design, shuffled, gap, seed)
    judged = verdicts if seed % 2 else None
    audits = audit_of(data, judged, AuditOptions.usual().model_copy(update={"seed": seed}))
    assert isinstance(audits, Audits)
    together = {name: audit.tests for name, audit in audits.tested.items()}
    apart = {name: audit.marked(corrected(*audits.compared[name])) for name, audit in audits.tested.items()}
    figures = {}
    for way, each in {"": together, ", apart": apart}.items():
        others = (tests for name, tests in each.items() if not (gap and name == _PLANTED))
        figures[f"false finding{way}"] = any(table["finding"].any() for tests in others for table in tests)
        figures[f"gap found{way}"] = each[_PLANTED].gaps.query("descriptor == 'g'")["finding"].any() if gap else np.nan
    answers = data.ratings.pivot_table("label", ["item", "rater"], "question", observed=True).corr().to_numpy()
    return figures | {"correlation": answers[np.triu_indices(len(answers), 1)].mean()}


def timed(gap: float) -> dict[str, float]:
    data, _ = six_questions(Design(items=2000, pool=90), False, gap, 0)
    seconds = {}
    for way, parts in {"together": [data], "one by one": [*map(data.question, data.questions)]}.items():
        start = time.process_time()
        for part in parts:
            run_audit(part, by=["g", "h", "g+h"])
        seconds[way] = time.process_time() - start
    return {"gap": gap, **seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--only", default="", help="the cases whose name has this in it")
    parser.add_argument("--time", action="store_true")
    arguments = parser.parse_args()
    logging.disable(logging.INFO)
    if arguments.time:
        return print_table(pd.DataFrame(map(timed, (0.0, 2.5))), "Seconds of run_audit")
    seeds = range(arguments.first, arguments.first + arguments.trials)
    shares = {
        name: pd.DataFrame(score(*case, seed) for seed in seeds).astype(float).mean()
        for name, case in _CASES.items()
        if arguments.only in name
    }
    print_table(pd.DataFrame(shares).T.rename_axis("case").reset_index(), f"Shares of {arguments.trials} pages")


if __name__ == "__main__":
    main()
