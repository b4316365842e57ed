"""``moderate`` against ``transformers.pipeline`` on the VOICED posts, with one model and batch size. Both load it.

python -m benchmarks.moderate_speed MODEL_FOLDER [DATA_DIR]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from transformers import pipeline

from lsld_lightning.data.judges.sources import read_texts_of
from lsld_lightning.data.readers.text_file import TextOptions
from lsld_lightning.moderators.huggingface import HuggingFaceModerator
from lsld_lightning.moderators.runner import PanelRun
from lsld_lightning.presets import preset


def main(model: str, data_dir: str | None = None) -> None:
    posts = read_texts_of(preset("dataset", "voiced_posts"), data_dir)
    moderator = HuggingFaceModerator(name="model", kind="huggingface", model=model)
    moderator.load("cpu")(posts[:32])  # warms up the imports and the disk cache for both
    start = time.perf_counter()
    settings = {"batch_size": moderator.batch_size, "truncation": True, "max_length": moderator.max_tokens}
    outputs = pipeline("text-classification", model, device="cpu")(posts["text"].str.strip().tolist(), **settings)
    theirs = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as scratch:
        posts.to_parquet(path := Path(scratch, "posts.parquet"))
        start = time.perf_counter()
        run = PanelRun([moderator], TextOptions(texts=str(path)), Path(scratch))
        run.judge(device="cpu")
        run.merge(Path(scratch) / "verdicts.parquet")
        ours, verdicts = time.perf_counter() - start, pd.read_parquet(Path(scratch, "verdicts.parquet"))["verdict"]
    same = np.sum(verdicts == [output["label"] == "offensive" for output in outputs])
    print(f"pipeline {theirs:.1f} s, moderate {ours:.1f} s: {theirs / ours:.2f} times as fast")
    print(f"{same:,} of {len(posts):,} verdicts are the same")


if __name__ == "__main__":
    main(*sys.argv[1:])
