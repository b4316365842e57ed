"""A fit's loss terms, as a CSV file."""

from pathlib import Path

from pytorch_lightning.loggers import CSVLogger

from lsld_lightning.files.storage import writing


class CSVLog(CSVLogger):
    """When the disk is full, it says which file it was writing."""

    def save(self) -> None:
        with writing(Path(self.log_dir, "metrics.csv")):
            super().save()
