"""Run a panel of machine moderators over a corpus: ``python -m lsld_lightning.moderate texts=FILE panel=NAME``."""

from pathlib import Path

import pandas as pd
from pydantic import Field

from lsld_lightning.cli import command_folder, run_command, take_panel_files
from lsld_lightning.data.judges.files import VERDICTS_FILE
from lsld_lightning.data.judges.sources import read_texts_of
from lsld_lightning.data.readers.text_file import TextOptions
from lsld_lightning.errors import InputError
from lsld_lightning.files.outputs import Output, claim, in_the_way_error
from lsld_lightning.files.storage import is_damaged, write_parquet
from lsld_lightning.moderators.panel import PanelOptions
from lsld_lightning.moderators.runner import PanelRun
from lsld_lightning.options import Config, parse
from lsld_lightning.reporting.tables import print_table

_TEXTS = "texts.parquet"


class ModerateSettings(TextOptions, PanelOptions):
    shard: int = Field(ge=0)
    shards: int = Field(ge=1)
    chunk_size: int = Field(ge=1)


def main(config: Config) -> None:
    folder = command_folder(config, f"shard-{config['shard']}")
    dataset = config.pop("dataset", None)
    if dataset and config["texts"]:
        raise InputError("Give texts=FILE or dataset=NAME, not both.")
    settings = parse(
        ModerateSettings, config | ({"texts": _TEXTS, "item": "item_id", "text": ["text"]} if dataset else {})
    )
    if not (panel := settings.moderators()):
        raise InputError("panel is required: pass panel=NAME for a built-in one, or panel=FILE.yaml for your own.")
    shard = settings.shard if settings.shards > 1 else None
    with claim(folder, "moderate", [VERDICTS_FILE], inputs=[config["texts"]], shard=shard) as output:
        if dataset:
            settings = settings.model_copy(update={"texts": str(_corpus(dataset, settings.data_dir, output))})
        run = PanelRun(panel, settings, folder, settings.shards, settings.chunk_size)
        run.judge(settings.shard, settings.device)
        with output.turn:  # so that the shard that merges last has seen every other's chunks
            counts = run.merge(output.staging / VERDICTS_FILE)
            output.commit()
    print_table(counts, "Verdicts")
    print(f"Verdicts: {folder / VERDICTS_FILE}")


def _corpus(dataset: Config, data_dir: str | None, output: Output) -> Path:
    """A file with the data set's texts, which is kept with the verdicts."""
    texts, present = read_texts_of(dataset, data_dir), output.folder / _TEXTS
    if output.in_the_way([_TEXTS]):
        if is_damaged(present) or not (kept := pd.read_parquet(present)).equals(texts.filter(kept)):
            raise in_the_way_error(output.folder, [_TEXTS])
        return present  # no manifest lists it, as none does in a folder of the first release's
    write_parquet(output.staging / _TEXTS, texts)
    return output.staging / _TEXTS


if __name__ == "__main__":
    take_panel_files()
    run_command("moderate", main)
