"""Ways to embed on a CPU, against plain PyTorch. It needs `pip install onnx onnxruntime`.

python -m benchmarks.cpu_encoders [--texts 640]

They embed CREHate's texts on the same threads. The baseline takes 32 texts at a time, sorted by their characters, as
sentence-transformers does, and the others take the product's batches. The time that an export takes is given apart,
since a user would pay it in the very run that the export is to shorten.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from sklearn.preprocessing import normalize

from lsld_lightning import load_dataset
from lsld_lightning.features.adapters import load_backbone, mean_state
from lsld_lightning.features.pretrained import for_inference, inference_batches

ENCODERS = ("sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2")
INPUTS = ["input_ids", "attention_mask"]
Batches = list[tuple[np.ndarray, tuple[torch.Tensor, ...]]]


class Pooled(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return mean_state(self.model, {"input_ids": input_ids, "attention_mask": attention_mask})


def session(path: Path) -> Callable[..., np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    running = onnxruntime.InferenceSession(path, options)
    return lambda *batch: running.run(None, {name: one.numpy() for name, one in zip(INPUTS, batch, strict=True)})[0]


@torch.inference_mode()
def timed(encode: Callable[..., Any], batches: Batches) -> tuple[float, np.ndarray]:
    encode(*batches[0][1])
    start = time.perf_counter()
    vectors = np.concatenate([encode(*inputs) for _, inputs in batches])
    return time.perf_counter() - start, normalize(vectors[np.argsort(np.concatenate([rows for rows, _ in batches]))])


def compare(encoder: str, texts: list[str], folder: Path) -> None:
    tokenizer, model = load_backbone(encoder)
    tokens, pooled = tokenizer(texts)["input_ids"], Pooled(model).eval()

    def padded(rows: np.ndarray) -> tuple[np.ndarray, tuple[torch.Tensor, ...]]:
        batch = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
        return rows, tuple(batch[name] for name in INPUTS)

    usual = [padded(np.arange(at, min(at + 32, len(texts)))) for at in range(0, len(texts), 32)]
    chunks = {at: inference_batches(tokens[at : at + 64], model.device) for at in range(0, len(texts), 64)}
    ours = [padded(at + rows) for at, batches in chunks.items() for rows in batches]
    seconds, exact = timed(pooled, usual)
    start, axes = time.perf_counter(), {name: {0: "texts", 1: "tokens"} for name in INPUTS}
    torch.onnx.export(pooled, usual[0][1], folder / "float32", input_names=INPUTS, dynamic_axes=axes, dynamo=False)
    print(f"{encoder}: PyTorch {seconds:.1f} s; the export {time.perf_counter() - start:.1f} s")
    quantize_dynamic(folder / "float32", folder / "int8")

    def show(name: str, encode: Callable[..., Any]) -> None:
        own, vectors = timed(encode, ours)
        print(
            f"  {name}: {seconds / own:.2f} times as fast, with a mean cosine of {(vectors * exact).sum(1).mean():.3f}"
        )

    show("PyTorch", pooled)
    show("PyTorch with oneDNN, as the product runs it", for_inference(pooled))
    for kind in ("float32", "int8"):
        show(f"ONNX Runtime in {kind}", session(folder / kind))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=640)
    texts = sorted(load_dataset("crehate").texts[: parser.parse_args().texts], key=len)
    for encoder in ENCODERS:
        with tempfile.TemporaryDirectory() as folder:
            compare(encoder, texts, Path(folder))


if __name__ == "__main__":
    main()
