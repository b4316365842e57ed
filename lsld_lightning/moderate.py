"""Run a panel of machine moderators over a corpus: ``python -m lsld_lightning.moderate texts=FILE panel=NAME``."""

import re
import sys
from typing import Any

from pydantic import Field

from lsld_lightning.agreement.sources import read_texts_of
from lsld_lightning.agreement.verdict_files import VERDICTS_FILE
from lsld_lightning.cli import Config, command_folder, run_command
from lsld_lightning.data.text_file import TextOptions
from lsld_lightning.errors import InputError
from lsld_lightning.moderators.panel import parse_panel, read_panel
from lsld_lightning.moderators.runner import PanelRun
from lsld_lightning.options import parse
from lsld_lightning.reporting.tables import print_table
from lsld_lightning.storage import write_parquet


class ModerateSettings(TextOptions):
    panel: dict[str, Any] | None = None
    panel_file: str | None
    shard: int = Field(ge=0)
    shards: int = Field(ge=1)
    chunk_size: int = Field(ge=1)
    device: str
    data_dir: str | None
    output_dir: str


def main(config: Config) -> None:
    folder = command_folder(config, f"shard-{config['shard']}")
    if dataset := config.pop("dataset", None):
        if config["texts"]:
            raise InputError("Give texts=FILE or dataset=NAME, not both.")
        write_parquet(folder / "texts.parquet", read_texts_of(dataset, config["data_dir"]))
        config |= {"texts": str(folder / "texts.parquet"), "item": "item_id", "text": ["text"]}
    settings = parse(ModerateSettings, config)
    if not (settings.panel or settings.panel_file):
        raise InputError("panel is required: pass panel=NAME for a built-in one, or panel=FILE.yaml for your own.")
    panel = read_panel(settings.panel_file) if settings.panel_file else parse_panel(settings.panel)
    counts = PanelRun(panel, settings, folder, settings.shards, settings.chunk_size).run(
        settings.shard, settings.device
    )
    print_table(counts, "Verdicts")
    print(f"Verdicts: {folder / VERDICTS_FILE}")


if __name__ == "__main__":
    # Hydra finds a group's choices only by name, so a path goes to the key that takes one.
    sys.argv = [re.sub(r"^panel=(?=.*\.ya?ml['\"]?$)", "panel_file=", argument) for argument in sys.argv]
    run_command("moderate", main)
