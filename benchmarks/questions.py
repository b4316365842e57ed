"""A first run of several questions against a first run of one, and that question's scores in both.

    python -m benchmarks.questions QUESTION OTHERS [TRAIN ARGUMENTS ...]
    python -m benchmarks.questions insult obscene,racism dataset=told_br model=lsld

Embedding takes minutes and is the same for any number of questions, so it is done once: the first run of one question
has an empty cache, and what it takes beyond a second run is added to the run of several.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import measure


def main(question: str, others: str, *arguments: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LSLD_CACHE_DIR"] = f"{scratch}/cache"
        asked = {"cold": question, "warm": question, "several": f"{question},{others}"}
        cold, warm, several = (
            measure("train", *arguments, f"dataset.questions=[{names}]", f"output_dir={scratch}/{run}").seconds
            for run, names in asked.items()
        )
        alone, together = (json.loads(Path(scratch, run, "metrics.json").read_text()) for run in ("warm", "several"))
    count, from_cold = len(together["questions"]), cold - warm + several
    print(f"With a warm cache: one question {warm:.0f} s, {count} questions {several:.0f} s")
    print(f"From cold: one question {cold:.0f} s, {count} questions {from_cold:.0f} s, {from_cold / cold:.2f} times")
    for key in ("log_loss", "auc"):
        beside = together["questions"][question]["mean"][key]
        print(f"{key} of {question}: {alone['mean'][key]} alone, and {beside} with the others")


if __name__ == "__main__":
    main(*sys.argv[1:])
