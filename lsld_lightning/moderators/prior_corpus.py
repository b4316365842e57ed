"""What a prior is trained on: several corpora with a head each, less every text that a data set is evaluated on."""

import logging
import random
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from lsld_lightning.data import sentences
from lsld_lightning.data.datasets import load_dataset
from lsld_lightning.data.judges.sources import read_posts
from lsld_lightning.data.sentences.noise import misspelt
from lsld_lightning.errors import InputError
from lsld_lightning.features.pretrained_adapter import as_read, content_hashes, tidied
from lsld_lightning.files.downloads import Download, locate
from lsld_lightning.files.tables import read_table
from lsld_lightning.moderators.corpus import CorpusSpec, read_rows
from lsld_lightning.options import Names, Options, parse
from lsld_lightning.presets import preset

log = logging.getLogger(__name__)


class Head(Options):
    """conf/train_prior.yaml explains each key."""

    corpus: dict[str, Any] | None = None
    dataset: dict[str, Any] | None = None
    share: float = Field(default=1, gt=0, le=1)
    most_per_label: int | None = Field(default=None, ge=1)
    most_characters: int | None = Field(default=None, ge=1)
    repeats: int = Field(default=1, ge=1)
    credit: str = ""


class PriorCorpusOptions(Options):
    heads: dict[str, Head] = Field(min_length=1)
    sentences: int = Field(ge=0)
    misspelt: float = Field(default=0, ge=0, le=1)
    held_out: list[dict[str, Any]]
    unavailable: Names
    check_share: float = Field(ge=0, lt=1)


class PriorCorpus(NamedTuple):
    """The tables have ``text`` and a column for each head, and ``train`` has its texts as the adapter reads them.
    ``hashes`` are of the corpora's training texts. ``about`` has the counts that the card gives.
    """

    train: pd.DataFrame
    check: pd.DataFrame
    about: dict[str, Any]
    hashes: NDArray[np.int64]


def read_prior_corpus(options: PriorCorpusOptions, data_dir: str | None, seed: int) -> PriorCorpus:
    rng, heads = np.random.default_rng(seed), list(options.heads)
    rows = pd.concat(_head_rows(name, head, data_dir) for name, head in options.heads.items())
    rows = rows.assign(text=rows["text"].map(tidied), key=content_hashes(rows["text"]))
    rows = rows[rows["key"] != content_hashes([""])[0]]
    texts = rows.groupby("key", sort=False).agg({"text": "first", "repeats": "max"} | dict.fromkeys(heads, "mean"))
    removed = {}
    for settings in (one for one in options.held_out if one["name"] not in options.unavailable):
        leaking = texts.index.isin(content_hashes(_evaluated_texts(settings, data_dir)))
        texts, removed[settings["name"]] = texts[~leaking], int(leaking.sum())
    checked = rng.random(len(texts)) < options.check_share
    written = sentences.for_the_prior(options.sentences, seed)
    written = written[["text"]].assign(**dict.fromkeys(heads, written["label"]))
    train = texts[~checked]
    about = {
        "texts": {name: int(train[name].count()) for name in heads},
        "sentences": len(written),
        "removed": removed,
        "unavailable": list(options.unavailable),
    }
    log.info("Texts for each head: %s. Left out, as a data set is evaluated on them: %s.", about["texts"], removed)
    repeated = train.iloc[np.repeat(np.arange(len(train)), train["repeats"])]
    noise = random.Random(seed)
    # In a corpus's text, most words that an error falls on don't matter, so it teaches less there.
    read = [
        as_read(misspelt(text, noise) if noise.random() < share else text)
        for part, share in ((repeated, options.misspelt / 3), (written, options.misspelt))
        for text in part["text"]
    ]
    everything = pd.concat([repeated, written]).assign(text=read)[["text", *heads]]
    return PriorCorpus(everything, texts.loc[checked, ["text", *heads]], about, train.index.to_numpy())


def _head_rows(name: str, head: Head, data_dir: str | None) -> pd.DataFrame:
    if (head.corpus is None) == (head.dataset is None):
        raise InputError(f"data.heads.{name} needs one of corpus: and dataset:, each with a name.")
    if head.corpus:
        spec = parse(CorpusSpec, preset("corpus", head.corpus.get("name", "table")) | head.corpus, "corpus")
        rows = read_rows(spec, (*spec.train_file, *spec.test_file), data_dir)
    else:
        data = load_dataset(data_dir=data_dir, **head.dataset or {})
        shares = data.decided.groupby("item")["label"].mean()
        rows = pd.DataFrame({"text": np.array(data.texts, object)[shares.index], "label": shares.to_numpy()})
    rows = rows[rows["text"].str.len() <= (head.most_characters or np.inf)]
    # In the order of their hashes, so that two heads on one corpus choose much the same texts.
    rows = rows.iloc[np.argsort(content_hashes(rows["text"]), kind="stable")][: round(head.share * len(rows))]
    rows = rows.groupby(rows["label"].round()).head(head.most_per_label or len(rows))
    return rows.rename(columns={"label": name}).assign(repeats=head.repeats)


def _evaluated_texts(settings: dict[str, Any], data_dir: str | None) -> list[str]:
    """Each whole text, and each of its segments."""
    usual = preset("dataset", settings["name"]) | settings
    try:
        if "judges" in usual:
            return read_posts(usual, data_dir).items["text"].tolist()
        if usual.get("items_file"):  # which spares the download of its ratings
            downloads = {name: Download(**one) for name, one in usual.get("downloads", {}).items()}
            items = read_table(locate(downloads, usual["items_file"], data_dir), usual["text"])
            return items[usual["text"]].to_numpy().ravel().tolist()
        data = load_dataset(data_dir=data_dir, **settings)
    except InputError as error:
        raise InputError(
            f"{error} Its texts must be kept out of the prior. To go on without that, add {settings['name']} to "
            "data.unavailable=[...], which the card will say."
        ) from error
    return [*data.texts, *data.items[list(data.segments)].to_numpy().ravel()]
