"""A survey's columns, written so that ``dataset.label`` reads just those."""

import re
from collections.abc import Sequence

_BARE = re.compile(r"(?!(?i:true|false|null|inf|nan)$)(?:\d+_)?[A-Za-z](?:\.?[\w-])*", re.ASCII)


def is_bare(name: str) -> bool:
    """Whether a shell and the command line's parser both leave the name as it is."""
    return bool(_BARE.fullmatch(name))


def span(names: Sequence[str], places: Sequence[int]) -> str:
    """With a range for each run of neighbours.

    >>> span("234679", [2, 3, 4, 6, 7, 9]), span(["Q1", "Q2", "Q3"], [0, 1, 2])
    ('[2..4,6,7,9]', 'Q1..Q3')
    """
    runs: list[list[str]] = []
    for number, name in enumerate(names):
        if not number or places[number] != places[number - 1] + 1:
            runs.append([])
        runs[-1].append(name)
    parts = [part for run in runs for part in ([f"{run[0]}..{run[-1]}"] if len(run) > 2 else run)]
    return parts[0] if len(parts) == 1 else f"[{','.join(parts)}]"
