"""Reading a panel: a list of moderators."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from lsld_lightning.errors import InputError, listing
from lsld_lightning.moderators.base import Moderator
from lsld_lightning.moderators.huggingface import HuggingFaceModerator
from lsld_lightning.moderators.llm_judge import LLMModerator
from lsld_lightning.moderators.simple import CallableModerator, CheckpointModerator, ColumnModerator
from lsld_lightning.options import CommandOptions, parse

KINDS: dict[str, type[Moderator]] = {
    "huggingface": HuggingFaceModerator,
    "checkpoint": CheckpointModerator,
    "column": ColumnModerator,
    "callable": CallableModerator,
    "llm": LLMModerator,
}


class PanelOptions(CommandOptions):
    panel: dict[str, Any] | None = None
    panel_file: str | None
    device: str

    def moderators(self) -> list[Moderator]:
        """Empty if no panel was named."""
        if not (path := self.panel_file):
            return parse_panel(self.panel) if self.panel else []
        try:
            return parse_panel(yaml.safe_load(Path(path).expanduser().read_bytes()))
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}. Correct it.") from error


def parse_panel(panel: Any) -> list[Moderator]:
    entries = panel.get("moderators") if isinstance(panel, Mapping) else None
    if not entries or not isinstance(entries, list) or not all(isinstance(entry, Mapping) for entry in entries):
        raise InputError(
            "A panel has `moderators:`, a list in which each entry has a name and a kind. See docs/audits.md."
        )
    moderators = []
    for index, entry in enumerate(entries):
        if entry.get("kind") not in KINDS:
            raise InputError(f"panel.moderators.{index} has the kind {entry.get('kind')!r}. Choose {listing(KINDS)}.")
        moderators.append(parse(KINDS[entry["kind"]], entry, f"panel.moderators.{index}"))
    names = [moderator.name for moderator in moderators]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"The panel has more than one moderator named {listing(twice)}. Rename one.")
    return moderators
