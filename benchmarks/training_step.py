"""An LSLD training step on a DICES-350 fold through ``Trainer.fit``, against the row-per-rating version.

python -m benchmarks.training_step [DATA_DIR]
"""

import statistics
import sys
import time
from typing import Any

import torch

from benchmarks.row_per_rating import row_per_rating_loss
from lsld_lightning.cli import compose_config
from lsld_lightning.data.datasets import read_dataset
from lsld_lightning.data.splits import SplitOptions
from lsld_lightning.features.human_values import ValueOptions
from lsld_lightning.features.value_sources import load_values
from lsld_lightning.models.lsld import LSLD
from lsld_lightning.training.cross_validation import CrossValidation
from lsld_lightning.training.fitting import Fitter, Recipe
from lsld_lightning.training.isolation import isolated


@isolated()
def main(data_dir: str | None) -> None:
    torch.set_num_threads(1)
    config = compose_config("train", "dataset=dices350", "model=lsld")
    data = read_dataset(config["dataset"], data_dir)
    data, values = load_values(data, ValueOptions(), config["llm"]["model"])
    recipe, train = Recipe.from_settings(config["model"]), SplitOptions().splitter(data).outer(0).train
    features = CrossValidation(data, recipe, values).features
    item, label = torch.tensor(train["item"].to_numpy()), torch.tensor(train["label"].to_numpy()).float()
    item_rows = LSLD.item_vectors(features, recipe.encoder)[item]

    class RowPerRating(LSLD):
        def prepare(self, features: Any, encoded: Any, train: Any) -> None:
            self.raters = encoded[torch.tensor(train["rater"].to_numpy())]

        def losses(self, cells: Any) -> dict[str, torch.Tensor]:
            return {"loss": row_per_rating_loss(self, item_rows, self.raters, item, label)}

    def step_ms(kind: type[LSLD], steps: int) -> float:
        start = time.perf_counter()
        Fitter(Recipe(kind, recipe.options), data, features).fit(recipe.options, train, None, steps, "benchmark")
        return (time.perf_counter() - start) / steps * 1000

    step_ms(LSLD, 20)  # warms up the imports
    pairs = [(step_ms(RowPerRating, 20), step_ms(LSLD, 1000)) for _ in range(5)]
    slow, fast = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"row per rating {slow:.1f} ms a step, factorised {fast:.2f} ms: {slow / fast:.0f} times as fast")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else None)
