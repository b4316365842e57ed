"""Put behavioural tests to a model or a panel: ``python -m lsld_lightning.probe checkpoint=FILE``."""

from pathlib import Path

from lsld_lightning.cli import command_folder, run_command, take_panel_files
from lsld_lightning.errors import InputError
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.storage import write_csv
from lsld_lightning.moderators.base import Moderator
from lsld_lightning.moderators.panel import PanelOptions
from lsld_lightning.moderators.probing import judged, probe_table, read_cases
from lsld_lightning.moderators.simple import CheckpointModerator
from lsld_lightning.options import Config, Names, parse


class ProbeSettings(PanelOptions):
    checkpoint: str | None
    question: str | None = None
    models: Names
    cases: str | None
    encoding: str


def main(config: Config) -> None:
    from lsld_lightning.reporting.probe_page import findings, write_probe_page

    settings, folder = parse(ProbeSettings, config), command_folder(config, "probe")
    panel = _panel(settings)
    columns = list(dict.fromkeys(name for moderator in panel for name in moderator.columns))
    cases, ours = read_cases(settings.cases, columns, settings.encoding), settings.cases is None
    with claim(folder, "probe", ["probes.csv", "cases.csv", "report.html"], inputs=[settings.cases]) as output:
        verdicts = judged(cases, panel, settings.device)
        write_csv(output.staging / "probes.csv", probe_table(verdicts))
        write_csv(
            output.staging / "cases.csv", verdicts[["judge", "test", "group", "toxic", "score", "flagged", "text"]]
        )
        write_probe_page(output.staging, verdicts, ours)
        output.commit()
    print(*(f"- {finding}" for finding in findings(verdicts, ours)), f"Report: {folder / 'report.html'}", sep="\n")


def _panel(settings: ProbeSettings) -> list[Moderator]:
    panel = settings.moderators()
    if settings.checkpoint:
        path = Path(settings.checkpoint).expanduser().resolve()
        name = path.parent.name if path.name == "model.ckpt" else path.stem
        name += " (checkpoint)" * (not name or name in [moderator.name for moderator in panel])
        own = settings.model_dump(include={"question", "models"})
        panel.insert(0, CheckpointModerator(name=name, kind="checkpoint", checkpoint=str(path), **own))
    if not panel:
        raise InputError("Say what to probe: checkpoint=FILE, panel=NAME for a built-in panel, or panel=FILE.yaml.")
    return [one.model_copy(update={"text_for_values": True}) if one.kind == "checkpoint" else one for one in panel]


if __name__ == "__main__":
    take_panel_files()
    run_command("probe", main)
