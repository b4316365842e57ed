"""An audit of nine synthetic judges, with scores, sources and dates, on 300,000 and on 3 million items.

python -m benchmarks.audit_scale
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import apart, measure

_CHUNK = 20_000


def write_verdicts(folder: Path, items: int) -> None:
    rng = np.random.default_rng(0)
    kinds = dict.fromkeys(["item_id", "judge", "source", "date"], pa.string())
    schema = pa.schema(kinds | {"score": pa.float64(), "verdict": pa.int8()})
    with pq.ParquetWriter(folder / "verdicts.parquet", schema) as writer:
        for start in range(0, items, _CHUNK):
            chunk = pd.DataFrame({"item_id": [f"comment-{number:018d}" for number in range(start, start + _CHUNK)]})
            chunk["source"], chunk["date"] = (
                rng.choice(list("ABC"), _CHUNK),
                rng.choice(["2020-01-05", "2023-06-01"], _CHUNK),
            )
            level = rng.random(_CHUNK)
            rows = pd.concat(chunk.assign(judge=f"m{k}", score=(level + rng.random(_CHUNK)) / 2) for k in range(9))
            writer.write_table(pa.Table.from_pandas(rows.assign(verdict=(rows["score"] > 0.6).astype("int8")), schema))


def main() -> None:
    costs = []
    for items in (300_000, 3_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            apart(write_verdicts, Path(scratch), items)
            costs.append(measure("audit", f"verdicts={scratch}/verdicts.parquet", f"output_dir={scratch}"))
            print(f"{items:,} items: {costs[-1]}", flush=True)
    print(f"Ten times the items: {costs[1].against(costs[0])}")


if __name__ == "__main__":
    main()
