"""A first run of several questions against a first run of one, and that question's scores in both.

    python -m benchmarks.questions FOLDER told_br insult lsld hierarchical_fast

Embedding takes minutes and is the same for any number of questions, so it is done once: a model's first run of one
question fills the cache, and what that takes beyond a second run is added to the run of all. List the models so that
each reads all the embeddings of those before it. The runs stay in FOLDER.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import measure


def main(folder: str, dataset: str, question: str, *models: str) -> None:
    embedding, one = 0.0, [f"dataset.questions=[{question}]"]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["LSLD_CACHE_DIR"] = cache
        for model in models:
            first, warm, every = (
                measure(
                    "train", f"dataset={dataset}", f"model={model}", *asked, f"output_dir={folder}/{model}/{run}"
                ).seconds
                for run, asked in (("one", one), ("one", one), ("all", []))
            )
            embedding += first - warm
            alone, together = (
                json.loads(Path(folder, model, run, "metrics.json").read_text()) for run in ("one", "all")
            )
            count, ratio = len(together["questions"]), (embedding + every) / (embedding + warm)
            print(f"{model}: embedding {embedding:.0f} s, one question {warm:.0f} s, {count} questions {every:.0f} s")
            print(f"  from cold, {ratio:.2f} times as long")
            losses = alone["mean"]["log_loss"], together["questions"][question]["mean"]["log_loss"]
            print(f"  log loss of {question}: {losses[0]:.6f} alone, {losses[1]:.6f} with the others", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
