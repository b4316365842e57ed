"""What each five-fold job of a warm sweep spends outside fitting, with one fit at a time and W&B offline.

python -m benchmarks.sweep_overhead [TRAIN ARGUMENTS ...]
"""

import json
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from benchmarks.measure import measure


def main(arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        measure(
            "train",
            "--multirun",
            "dataset=dices350",
            "seed=0,1,2,3,4",
            "stack=false",
            "jobs=1",  # or the folds' times would overlap
            *arguments,
            "logger.mode=offline",
            f"output_dir={scratch}",
        )
        ends = sorted((path.stat().st_mtime, path) for path in Path(scratch).glob("*/metrics.json"))
        for (start, _), (end, path) in pairwise(ends):
            fitting = sum(fold["fit_seconds"] for fold in json.loads(path.read_text())["folds"])
            outside = end - start - fitting
            print(
                f"{path.parent.name}: {outside:.2f} s outside fitting, {outside / fitting:.2f} times the "
                f"{fitting:.1f} s in it"
            )


if __name__ == "__main__":
    main(sys.argv[1:])
