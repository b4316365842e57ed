"""One fold of each model, and `review`, at D3's size and ten times that: synthetic data, and a warm embedding cache.

python -m benchmarks.model_scale [MODEL ...]
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Cost, apart, measure
from lsld_lightning import load_dataset
from lsld_lightning.features.human_values import value_columns

ENCODERS = ("sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2")


def write_tables(folder: Path, scale: int) -> None:
    """Every text is distinct, as models treat equal texts as one item. To spare hours of encoding, the cache is
    filled with the embedding of one of each text's values plus noise; the numbers don't affect the cost.
    """
    import numpy as np

    from lsld_lightning.features.embeddings import embed
    from lsld_lightning.features.pretrained_adapter import PretrainedAdapter, as_read
    from lsld_lightning.files.cache import Cache, digest

    data = load_dataset("demo", n_items=4500 * scale, n_raters=4300 * scale, ratings_per_item=34)
    items = data.items.assign(text=data.items["text"] + " Post " + data.items["item_id"])
    items.to_csv(folder / "items.csv", index=False)
    data.raters.to_csv(folder / "raters.csv", index=False)
    ratings = data.ratings.join(items["item_id"], on="item").join(data.raters["rater_id"], on="rater")
    ratings[["item_id", "rater_id", "label"]].to_csv(folder / "ratings.csv", index=False)
    for encoder in ENCODERS:
        embed(np.unique(items[value_columns(2)]).tolist(), encoder)
        vectors = embed(items["safe_1"].tolist(), encoder).vectors
        rows = np.pad(vectors + np.random.default_rng(0).normal(0, 0.03, vectors.shape), [(0, 0), (1, 0)]).astype("<f4")
        Cache("embeddings").put(
            {digest(encoder, text): row.tobytes() for text, row in zip(items["text"], rows, strict=True)}
        )
    for prior in map(PretrainedAdapter.load, ("toxicity", "toxicity_mpnet")):
        states = prior.states(items["safe_1"].tolist())
        rows = (states + np.random.default_rng(0).normal(0, 0.03, states.shape)).astype("<f4")
        keys = (digest(prior.adapter.fingerprint, "float32", "cpu", as_read(text)) for text in items["text"])
        Cache("embeddings").put({key: row.tobytes() for key, row in zip(keys, rows, strict=True)})


def cost(model: str, folder: Path) -> Cost:
    job = ("review",) if model == "review" else ("train", f"model={model}", "fold=0", "logger=csv")
    return measure(
        *job,
        *("dataset=table", "dataset.synthetic=true", "dataset.descriptors=[region,handedness,age]"),
        *(f"dataset.{name}_file={folder}/{name}.csv" for name in ("ratings", "items", "raters")),
        f"human_values.file={folder}/items.csv",
        f"output_dir={folder}/{model}",
    )


def main(models: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LSLD_CACHE_DIR"] = scratch
        folders = [Path(scratch, str(scale)) for scale in (1, 10)]
        for folder in folders:
            folder.mkdir()
            apart(write_tables, folder, int(folder.name))
        for model in models:
            small, large = (cost(model, folder) for folder in folders)
            print(f"{model}: {small} at D3's size; {large} at ten times that: {large.against(small)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["lsld", "multi_task", "hierarchical", "review"])
