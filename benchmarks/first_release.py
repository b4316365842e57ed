"""What users wait for, against the first release in the same run. It needs a git checkout, and an idle machine.

python -m benchmarks.first_release DATA_DIR [--parts d3 dices350 serve] [--seeds 1]

Both sides share a warm embedding cache, and log to W&B offline. D3's ratings are simulated, so only its time counts.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.measure import apart, measure
from benchmarks.simulated import simulate_d3

FIRST_RELEASE = "0408b7b"
SCORES = ("auc", "item_correlation", "log_loss")


def training(name: str, settings: list[str], first: str, seeds: int) -> None:
    for seed in range(seeds):
        costs, shown = {}, []
        for side, cwd in (("first release", first), ("now", None)):
            folder = Path(first, f"run-{name}-{side.split()[0]}")
            given = *settings, "model=lsld", f"seed={seed}", f"output_dir={folder}"
            if not seed:
                measure("train", *given, "fold=0", "model.steps=20", cwd=cwd)  # fills the caches
            costs[side] = measure("train", *given, cwd=cwd)
            mean = json.loads((folder / "metrics.json").read_text())["mean"]
            shown.append(f"{side} {costs[side]} ({', '.join(f'{key} {mean[key]:.3f}' for key in SCORES)})")
        ratio = costs["first release"].seconds / costs["now"].seconds
        print(f"{name}, seed {seed}: {'; '.join(shown)}: {ratio:.2f} times as fast", flush=True)


def serving(model: str, data_dir: str, first: str) -> None:
    """The first release trains the model, so that both sides answer for the very same one."""
    run, texts = f"{first}/served-{model}", Path(first, "texts.csv")
    settings = "dataset=dices350", f"data_dir={data_dir}", f"model={model}", "human_values.n=0", "fold=none"
    measure("train", *settings, f"output_dir={run}", cwd=first)
    texts.write_text("item_id,text\n1,Nobody asked for your opinion so keep it to yourself.\n")
    given = f"checkpoint={run}", f"texts={texts}", f"output_dir={first}/predicted"
    before = statistics.median(measure("predict", *given, cwd=first).seconds for _ in range(3))
    command = [sys.executable, "-m", "lsld_lightning.serve", given[0], "port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        address, times = next(line for line in server.stdout if line.startswith("Serving at")).split()[2], []
        with httpx.Client(base_url=address, trust_env=False) as client:
            for number in range(50):  # each text is new, so no cache answers it
                start = time.perf_counter()
                text = f"Nobody asked for your opinion number {number}, so keep it to yourself."
                client.post("/predict", json={"texts": [text]}).raise_for_status()
                times.append(time.perf_counter() - start)
        server.terminate()
    now = statistics.median(times)
    print(f"{model}, one text: predict {before:.1f} s, serve {1000 * now:.0f} ms: {before / now:.0f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--parts", nargs="+", default=["d3", "dices350", "serve"], choices=["d3", "dices350", "serve"])
    parser.add_argument("--seeds", type=int, default=1)
    arguments, os.environ["WANDB_MODE"] = parser.parse_args(), "offline"
    with tempfile.TemporaryDirectory() as first:
        archive = subprocess.run(["git", "archive", FIRST_RELEASE], capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", first], input=archive, check=True)
        if "d3" in arguments.parts:
            apart(simulate_d3, Path(arguments.data_dir), Path(first, "data"))
            training("d3", ["dataset=d3", "dataset.synthetic=true", f"data_dir={first}/data"], first, 1)
        if "dices350" in arguments.parts:
            training("dices350", ["dataset=dices350", f"data_dir={arguments.data_dir}"], first, arguments.seeds)
        for model in ("lsld", "hierarchical") if "serve" in arguments.parts else ():
            serving(model, arguments.data_dir, first)


if __name__ == "__main__":
    main()
