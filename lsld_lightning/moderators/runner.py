"""Running a panel over a corpus, a chunk at a time. Each chunk's verdicts are stored as it ends, so a run resumes."""

import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lsld_lightning.data.judges.files import COVERAGE_KEY
from lsld_lightning.data.readers.text_file import LAST_SEGMENT, TextFile, TextOptions
from lsld_lightning.errors import InputError
from lsld_lightning.files.cache import digest
from lsld_lightning.files.storage import atomic, is_damaged
from lsld_lightning.moderators.base import Moderator, Scores
from lsld_lightning.progress import Progress

log = logging.getLogger(__name__)

_SCHEMA = pa.schema({"item_id": pa.string(), "judge": pa.string(), "score": pa.float64(), "verdict": pa.int8()})
_ROUNDED = {b"precision": b"half"}


class PanelRun:
    """Shard K of N takes every Nth chunk, from the Kth. Shards may share a folder, or each have their own."""

    def __init__(
        self, panel: Sequence[Moderator], options: TextOptions, folder: Path, shards: int = 1, chunk_size: int = 2000
    ) -> None:
        self.panel, self.folder, self.shards = panel, folder, shards
        columns = tuple(dict.fromkeys(name for one in panel for name in one.columns))
        self.texts = TextFile(options, extra=columns, optional=(LAST_SEGMENT,))
        for moderator in panel:
            moderator.check()
        self.chunk_size = min(chunk_size, -(-self.texts.size // shards))
        with self.texts.path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        self.corpus = digest(content, options.item, options.text, options.encoding, self.chunk_size)[:16]
        self.parts = [folder / "parts" / digest(self.corpus, one.model_dump(), one.version())[:16] for one in panel]
        self.chunks = 0

    def judge(self, shard: int = 0, device: str = "auto") -> None:
        if not 0 <= shard < self.shards:
            raise InputError(f"With shards={self.shards}, shard must be from 0 to {self.shards - 1}.")
        for moderator, parts in zip(self.panel, self.parts, strict=True):
            self._judge(moderator, parts, shard, device)

    def _judge(self, moderator: Moderator, parts: Path, shard: int, device: str) -> None:
        score, reused = None, 0
        with Progress(moderator.name, self.texts.size, "text") as bar:
            for chunk, texts in enumerate(self.texts.batches(self.chunk_size)):
                part, self.chunks, scored = parts / f"{chunk}.parquet", chunk + 1, 0
                if chunk % self.shards == shard:
                    if moderator.resumable and _serves(part, moderator, device):
                        reused += len(texts)
                    else:
                        score, scored = score or moderator.load(device), len(texts)
                        verdicts = _verdicts(texts["item_id"], score(texts), moderator.threshold)
                        with atomic(part) as partial:
                            marks = _ROUNDED if moderator.rounds_on(device) else None
                            pq.write_table(verdicts.replace_schema_metadata(marks), partial)
                bar.update(len(texts), scored * self.shards)
        if reused:
            log.info("%s: %s texts were already scored.", moderator.name, f"{reused:,}")

    def _finished(self) -> list[int]:
        return [
            chunk for chunk in range(self.chunks) if all((parts / f"{chunk}.parquet").exists() for parts in self.parts)
        ]

    def merge(self, path: Path) -> pd.DataFrame:
        """Write the verdicts of every chunk that is finished, by whichever shard, and return each judge's counts."""
        chunks = self._finished()
        coverage = json.dumps({"corpus": self.corpus, "of": self.chunks, "chunks": chunks})
        counts: dict[str, np.ndarray] = {}
        schema = _SCHEMA.with_metadata({COVERAGE_KEY: coverage})
        with atomic(path) as partial, pq.ParquetWriter(partial, schema) as writer:
            for chunk in chunks:
                table = pa.concat_tables(_read_part(parts / f"{chunk}.parquet") for parts in self.parts)
                writer.write_table(table)
                by_judge = table.to_pandas().groupby("judge", sort=False)["verdict"].agg(["size", "count", "sum"])
                counts |= {judge: counts.get(judge, 0) + row.to_numpy(int) for judge, row in by_judge.iterrows()}
        if len(chunks) < self.chunks:
            log.info(
                "This file holds %d of the corpus's %d chunks; other shards have the rest.", len(chunks), self.chunks
            )
        rows = [
            (judge, size, size - given, flagged / given if given else None)
            for judge, (size, given, flagged) in counts.items()
        ]
        return pd.DataFrame(rows, columns=["Judge", "Texts", "Missing", "Flag rate"])


def _serves(part: Path, moderator: Moderator, device: str) -> bool:
    """Scores in half precision, from a GPU, never stand in for those that this device would give in full."""
    if not part.exists() or is_damaged(part):
        return False
    return pq.read_schema(part).metadata != _ROUNDED or moderator.rounds_on(device)


def _verdicts(item_ids: pd.Series, scores: Scores, threshold: float) -> pa.Table:
    score = np.concatenate(list(scores.values()))
    missing = np.isnan(score)
    columns = [
        item_ids.tolist() * len(scores),
        np.repeat(list(scores), len(item_ids)),
        pa.array(score, mask=missing),
        pa.array((score >= threshold).astype(np.int8), mask=missing),
    ]
    return pa.table(columns, schema=_SCHEMA)


def _read_part(path: Path) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            return file.read(use_threads=False)
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is cut off or damaged. Delete it and run again.") from error
