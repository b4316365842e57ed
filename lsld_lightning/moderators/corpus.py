"""A labelled corpus for training a moderator: texts that are offensive or not."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from lsld_lightning.data.readers.labels import read_labels
from lsld_lightning.errors import InputError
from lsld_lightning.files import parsing
from lsld_lightning.files.downloads import Download, locate
from lsld_lightning.files.tables import read_lines, read_table
from lsld_lightning.options import Names, Options

log = logging.getLogger(__name__)

_REMEDY = (
    "Map each with corpus.positive=[...], corpus.negative=[...] and corpus.abstain=[...], or set corpus.threshold=."
)


class CorpusSpec(Options):
    defaults_in = "corpus/table"
    name: str
    train_file: Names = Field(min_length=1)
    test_file: Names
    label_files: dict[str, str] | None
    encoding: str
    text: str
    label: Names = Field(min_length=1)
    positive: Names
    negative: Names
    abstain: Names
    threshold: float | None
    max_train_rows: int | None = Field(ge=10)
    downloads: dict[str, Download] | None = None


def read_corpus(spec: CorpusSpec, data_dir: str | None, seed: int) -> dict[str, pd.DataFrame]:
    """``train``, ``validation`` and ``test``, each with ``text`` and ``label``.

    Without a test file, a random fifth is the test set. A fifth of the rest, after any cap, is for validation.
    Equal texts stay on one side of both cuts.
    """
    rows = read_rows(spec, spec.train_file, data_dir).sample(frac=1, random_state=np.random.default_rng(seed))
    rows["first"] = pd.factorize(rows["text"].map(parsing.text_identity))[0]
    rows = rows.sort_values("first", kind="stable")
    test, rows = (read_rows(spec, spec.test_file, data_dir), rows) if spec.test_file else _fifth_and_rest(rows)
    kept = rows[: spec.max_train_rows]
    validation, train = _fifth_and_rest(kept)
    parts = {"train": train, "validation": validation, "test": test}
    parts = {name: part[["text", "label"]] for name, part in parts.items()}
    if any(part.empty for part in parts.values()) or parts["train"]["label"].nunique() < 2:
        raise InputError(
            f"{spec.name} has one class only, or too few rows ({len(rows)}). Check corpus.label and its mapping."
        )
    sizes = ", ".join(f"{len(part):,} {name} ({part['label'].mean():.0%} offensive)" for name, part in parts.items())
    log.info("%s: %s", spec.name, sizes)
    if len(kept) < len(rows):
        log.info("  reduced: corpus.max_train_rows keeps %s of %s rows", f"{len(kept):,}", f"{len(rows):,}")
    if shared := np.isin(parsing.text_hashes(test["text"]), parsing.text_hashes(kept["text"])).sum():
        log.info("  test texts that are also in the training file, which flatters the scores: %s", f"{shared:,}")
    return parts


def read_rows(spec: CorpusSpec, files: Names, data_dir: str | None) -> pd.DataFrame:
    return pd.concat((_read_file(spec, file, data_dir) for file in files), ignore_index=True)


def _fifth_and_rest(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of rows sorted by the ``first`` of their copies, so that the cut can fall between two different texts."""
    cut = rows["first"].searchsorted(rows["first"].iloc[len(rows) // 5]) if len(rows) else 0
    return rows[:cut], rows[cut:]


def _read_file(spec: CorpusSpec, file: str, data_dir: str | None) -> pd.DataFrame:
    path = locate(spec.downloads, file, data_dir)
    if label_file := (spec.label_files or {}).get(file):
        table = _paired_lines(path, locate(spec.downloads, label_file, data_dir), spec)
    else:
        table = read_table(path, [spec.text, *spec.label], encoding=spec.encoding)
    mapping = spec.model_dump(include={"positive", "negative", "abstain", "threshold"})
    label = pd.concat((read_labels(table[name], path, **mapping, remedy=_REMEDY) for name in spec.label), axis=1).max(
        axis=1
    )
    if unlabelled := label.isna().sum():
        log.info("%s: rows dropped for an empty label or an abstention: %s", path, f"{unlabelled:,}")
    return pd.DataFrame({"text": parsing.texts(table[spec.text], path), "label": label}).dropna().astype({"label": int})


def _paired_lines(texts: Path, labels: Path, spec: CorpusSpec) -> pd.DataFrame:
    columns = {spec.text: read_lines(texts, spec.encoding), spec.label[0]: read_lines(labels, spec.encoding)}
    if len({len(column) for column in columns.values()}) > 1:
        raise InputError(f"{texts} and {labels} have different numbers of lines. One may be cut off: fetch both again.")
    return pd.DataFrame(columns, dtype="str").rename(index=lambda row: row + 1)
