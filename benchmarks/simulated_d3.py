"""Models on D3's real items, raters and shipped values, with 150,000 simulated ratings: time and memory, not accuracy.

python -m benchmarks.simulated_d3 DATA_DIR [TRAIN ARGUMENTS ...]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import apart, measure
from benchmarks.simulated import simulate_d3


def main(data_dir: str, *arguments: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        apart(simulate_d3, Path(data_dir), Path(scratch))
        settings = "dataset=d3", "dataset.synthetic=true", "human_values.n=2", f"data_dir={scratch}"
        print(measure("train", *arguments, *settings, f"output_dir={scratch}/run"))


if __name__ == "__main__":
    main(*sys.argv[1:])
