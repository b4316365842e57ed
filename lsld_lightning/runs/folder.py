"""The run folder on disk. metrics.json is written last, so a folder that has one is whole."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from lsld_lightning.errors import InputError
from lsld_lightning.storage import write_csv, write_json, write_parquet

FORMAT = 1
METRICS, FAILURE, CONFIG = "metrics.json", "failed.json", "config.yaml"
_TABLES = ("predictions", "distributions", "items")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def checkpoint(self, fold: int | None) -> Path:
        return self.path / ("model.ckpt" if fold is None else f"fold_{fold}/model.ckpt")

    def resume_dir(self, fingerprint: str) -> Path:
        return self.path / "resume" / fingerprint

    def is_finished(self, fingerprint: str) -> bool:
        try:
            metrics = self.metrics()
        except InputError:
            return False
        files = [self.checkpoint(fold["fold"]) for fold in metrics["folds"]]
        if metrics["folds"][0]["fold"] is not None:
            files += [self.path / f"{table}.parquet" for table in _TABLES]
        return metrics["fingerprint"] == fingerprint and all(file.exists() for file in files)

    def begin(self) -> None:
        """Remove what an earlier run wrote here, so that none of it is taken for this run's."""
        self.path.mkdir(parents=True, exist_ok=True)
        if (self.path / METRICS).exists():
            self.metrics()  # refuses another program's file, or a newer format's
        if (self.path / METRICS).exists() or (self.path / CONFIG).exists():
            names = [METRICS, "model.ckpt", "fold_*/model.ckpt", "subgroups.csv", "report.html", ".*.partial"]
            for pattern in [*names, *(f"{table}.parquet" for table in _TABLES)]:
                for file in list(self.path.glob(pattern)):
                    file.unlink()
        (self.path / FAILURE).unlink(missing_ok=True)

    def finish(self, metrics: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
        for name, table in tables.items():
            write_parquet(self.path / f"{name}.parquet", table)
        if tables:
            write_csv(self.path / "subgroups.csv", subgroup_table(metrics["folds"]))
        write_json(self.path / METRICS, {"format": FORMAT, **metrics})
        shutil.rmtree(self.resume_dir(metrics["fingerprint"]), ignore_errors=True)
        with suppress(OSError):
            (self.path / "resume").rmdir()

    def record_failure(self, job: dict[str, Any]) -> None:
        write_json(self.path / FAILURE, job)

    def metrics(self) -> dict[str, Any]:
        file = self.path / METRICS
        try:
            metrics = json.loads(file.read_text(encoding="utf-8"))
            version = int(metrics["format"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file} is cut off, or is not a run's. Move it away, and run the job again.") from error
        if version > FORMAT:
            raise InputError(
                f"{file} has format {version}, and this release reads up to {FORMAT}. Upgrade lsld-lightning."
            )
        return metrics

    def table(self, name: str) -> pd.DataFrame:
        file = self.path / f"{name}.parquet"
        try:
            return pd.read_parquet(file)
        except (OSError, pa.ArrowInvalid) as error:
            raise InputError(f"{file} is missing or cut off. Delete {self.path}, and run the job again.") from error


def subgroup_table(folds: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame([{"fold": fold["fold"], **group} for fold in folds for group in fold.get("subgroups", [])])
