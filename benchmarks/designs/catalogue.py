"""The designs. Each way of dealing items out is crossed with each other factor, one at a time, and so is each world."""

from dataclasses import replace

from benchmarks.designs.simulator import Design

_ASSIGNMENTS = ["random", "everyone", "queues", "shared", "batches", "borderline", "few do most"]
_CHANGES = [
    {},
    *({"each": each} for each in (1, 1.1, 2, 9)),
    {"positives": 0.02},
    *({"answers": kind} for kind in ("scale", "split scale", "partly split scale", "classes")),
    *({"raters": kind} for kind in ("alike", "constant", "random")),
]
_HARD_PAIRS = [
    *({"answers": kind, "each": each} for kind in ("scale", "split scale", "classes") for each in (1, 2, 9)),
    {"answers": "partly split scale", "each": 9},
    *({"answers": answers, "raters": kind} for answers in ("scale", "classes") for kind in ("constant", "random")),
    *({"positives": 0.02, "each": each} for each in (1, 2, 9)),
    *({"raters": kind, "careless": share} for kind in ("constant", "random") for share in (0.1, 0.25)),
    *({"raters": kind, "each": 9} for kind in ("constant", "random")),
    *(
        {"assignment": assignment, **change}
        for assignment in ("escalation", "tie-break", "check items")
        for change in ({}, {"raters": "alike"}, {"pool": 6}, {"world": "clusters"}, {"answers": "classes"})
    ),
    {"pool": 300},
    {"pool": 300, "assignment": "queues"},
    {"pool": 6, "assignment": "queues", "each": 2},
    {"items": 100},
    {"items": 100, "assignment": "queues"},
]


def _sized(design: Design) -> Design:
    """Where everyone rates everything, the raters are few and the number of ratings an item is theirs."""
    return replace(design, items=200, pool=15, each=3) if design.assignment == "everyone" else design


SIMULATED = list(
    dict.fromkeys(
        [
            *(_sized(Design(assignment, **change)) for assignment in _ASSIGNMENTS for change in _CHANGES),
            *(Design(**change) for change in _HARD_PAIRS),
            *(
                Design(assignment, world=world, **change)
                for world in ("heavy tails", "clusters", "confusion")
                for assignment, changes in (("random", _CHANGES), ("queues", _CHANGES[:1]), ("shared", _CHANGES[:1]))
                for change in changes
            ),
        ]
    )
)

REAL = [
    Design(assignment, each, source=source)
    for source in ("dices350", "crehate")
    for assignment, each in [
        *(("random", each) for each in (1, 1.1, 2, 3, 9)),
        *((assignment, 3) for assignment in ("queues", "shared", "borderline", "escalation", "tie-break")),
    ]
] + [Design("few do most", source="dices350"), Design(raters="constant", source="dices350")]
