"""``encoder.fine_tune=true``: adapters trained on a fold's training ratings."""

import numpy as np
import pandas as pd
from pydantic import Field

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.errors import InputError
from lsld_lightning.features.encoders import CrossFitted, ItemEncoder
from lsld_lightning.features.spelling import emoji_as_words
from lsld_lightning.files.parsing import text_hashes
from lsld_lightning.training.adapter_tuning import AdapterOptions, tune_adapter
from lsld_lightning.training.loop import Attach
from lsld_lightning.training.trainers import TrainerOptions


class EncoderOptions(AdapterOptions):
    name: str
    fine_tune: bool
    parts: int = Field(ge=2)


def fine_tuned(
    options: EncoderOptions,
    data: Annotations,
    train: pd.DataFrame,
    hardware: TrainerOptions,
    seed: int,
    name: str,
    attach: Attach | None,
) -> ItemEncoder:
    """A text's soft labels are its shares of ratings that reach each cut, with the ratings of its copies."""
    cuts = np.array([*data.space.cuts.values()], float).T
    shares = pd.DataFrame(cuts[train["answer"]]).groupby(data.first_with_text[train["item"]]).mean()
    if len(shares) < options.parts:
        raise InputError(f"Fine-tuning needs at least encoder.parts={options.parts} training texts. Add data.")
    texts = np.array(data.texts, object)[shares.index]
    part = np.random.default_rng(seed).permutation(len(shares)) % options.parts
    adapters = tuple(
        tune_adapter(
            options.name,
            [emoji_as_words(text) for text in texts[part != number]],
            shares[part != number].to_numpy(),
            options,
            hardware,
            seed + number,
            f"{name}/encoder{number}",
            attach,
        )
        for number in range(options.parts)
    )
    return ItemEncoder(name=options.name, tuned=CrossFitted(adapters, text_hashes(texts), part))
