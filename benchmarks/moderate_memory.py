"""``moderate`` with a cheap moderator, on 100,000 and on a million synthetic texts.

python -m benchmarks.moderate_memory [csv|jsonl|parquet]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.measure import apart, measure
from lsld_lightning import load_dataset


def write_texts(path: Path, size: int) -> None:
    sentences = load_dataset("demo", n_items=1000).texts
    table = pd.DataFrame(
        {"item_id": range(size), "text": [f"{sentences[n % 1000]} {sentences[n % 997]} {n}" for n in range(size)]}
    )
    writers = {
        ".csv": table.to_csv,
        ".parquet": table.to_parquet,
        ".jsonl": partial(table.to_json, orient="records", lines=True),
    }
    writers[path.suffix](path, index=False)


def main(suffix: str = "csv") -> None:
    costs = []
    for size in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            apart(write_texts, path := Path(scratch, f"texts.{suffix}"), size)
            costs.append(measure("moderate", f"texts={path}", "panel=profanity", f"output_dir={scratch}"))
            print(f"{size:,} texts: {costs[-1]}", flush=True)
    print(f"Ten times the texts: {costs[1].against(costs[0])}")


if __name__ == "__main__":
    main(*sys.argv[1:])
