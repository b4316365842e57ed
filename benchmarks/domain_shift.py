"""Do 90% intervals still cover after a shift of topic or platform, and is the shift noticed?

python -m benchmarks.domain_shift

A model is trained on one topic of MD-Agreement's train split, or on CREHate, and predicts MD-Agreement's dev split. The
prior is left out, since it has seen all three topics.
"""

from dataclasses import replace

import pandas as pd

from lsld_lightning import Annotations, Predictor, fit, load_dataset
from lsld_lightning.models.core.checkpoint import Checkpoint
from lsld_lightning.reporting.tables import print_table


def predictions(train: Annotations, dev: Annotations) -> pd.DataFrame:
    predictor = fit(train, "hierarchical_fast", prior=None, split="shuffled", human_values={"n": 0})
    unwidened = Predictor(Checkpoint({"label": replace(predictor._checkpoint.lead, familiarity=None)}))
    observed = dev.labelled.groupby("item")["label"].mean().to_numpy()
    rows, plain = (one.predict(dev.texts, seats=5) for one in (predictor, unwidened))
    covered, before = ((one["low"] <= observed) & (observed <= one["high"]) for one in (rows, plain))
    return pd.DataFrame({"unfamiliar": rows["unfamiliar"].astype(float), "covered": covered, "unwidened": before})


def main() -> None:
    train, dev = (load_dataset("md_agreement", parts=[part]) for part in ("train", "dev"))
    tables = []
    for topic in train.items["subset"].unique():
        own = train.keep_ratings((train.items["subset"] == topic).to_numpy()[train.ratings["item"]])
        shift = (dev.items["subset"] == topic).map({True: "none", False: "another topic"})
        tables.append(predictions(own, dev).assign(shift=shift))
    tables.append(predictions(load_dataset("crehate"), dev).assign(shift="from CREHate"))
    table = pd.concat(tables)
    marked = table[table["unfamiliar"] == 1].groupby("shift")[["unwidened", "covered"]].mean().add_suffix(", of those")
    print_table(table.groupby("shift").mean().join(marked).reset_index(), "Coverage of 90% intervals for five raters")


if __name__ == "__main__":
    main()
