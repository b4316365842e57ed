"""A whole `train` job with a GPU against the same job with the GPU hidden, each from an empty cache.

python -m benchmarks.gpu_speed [--code FOLDER] [--models MODEL,...] [OVERRIDE ...]
"""

import argparse
import os
import tempfile
from unittest.mock import patch

import torch

from benchmarks.measure import measure


def seconds(model: str, overrides: list[str], code: str | None, **variables: str) -> float:
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, LSLD_CACHE_DIR=scratch, **variables):
        job = "dataset=crehate", f"model={model}", "logger=csv", f"output_dir={scratch}/run", *overrides
        return measure("train", *job, cwd=code).seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--code", help="another checkout, to measure in place of this one")
    parser.add_argument("--models", default="hierarchical_fast,lsld")
    parser.add_argument("overrides", nargs="*")
    given = parser.parse_args()
    if not torch.cuda.is_available():
        raise SystemExit("This benchmark needs a CUDA GPU.")
    for model in given.models.split(","):
        without = seconds(model, given.overrides, given.code, CUDA_VISIBLE_DEVICES="")
        with_gpu = seconds(model, given.overrides, given.code)
        print(f"{model}: {with_gpu:.0f} s with the GPU, {without:.0f} s without: {with_gpu / without:.2f}", flush=True)
