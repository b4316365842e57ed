"""A first run of hierarchical_fast against one of hierarchical, each with an empty embedding cache.

python -m benchmarks.cold_start [TRAIN ARGUMENTS ...]
"""

import os
import sys
import tempfile

from benchmarks.measure import measure


def main(arguments: list[str]) -> None:
    costs = {}
    for model in ("hierarchical_fast", "hierarchical"):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["LSLD_CACHE_DIR"] = f"{scratch}/cache"
            costs[model] = measure(
                "train", "dataset=convabuse", *arguments, f"model={model}", f"output_dir={scratch}/run"
            )
        print(f"{model}: {costs[model]}", flush=True)
    print(f"hierarchical takes {costs['hierarchical'].against(costs['hierarchical_fast'])}")


if __name__ == "__main__":
    main(sys.argv[1:])
