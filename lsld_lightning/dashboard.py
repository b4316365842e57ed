"""Create the project's W&B workspace: ``python -m lsld_lightning.dashboard project=NAME entity=TEAM``."""

from pathlib import Path
from typing import Any

from lsld_lightning.cli import run_command
from lsld_lightning.errors import InputError
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.storage import write_json
from lsld_lightning.options import CommandOptions, Config, parse
from lsld_lightning.tracking.wandb_login import logged_in
from lsld_lightning.tracking.workspace import build_workspace


class DashboardSettings(CommandOptions):
    project: str
    entity: str | None
    name: str
    dry_run: bool


def main(config: Config) -> None:
    import wandb

    settings = parse(DashboardSettings, config)
    if not settings.dry_run and not logged_in():
        raise InputError("You are not logged in to W&B. Run `wandb login`, or check the layout with dry_run=true.")
    try:
        entity = settings.entity or ("(your entity)" if settings.dry_run else wandb.Api().default_entity)
        workspace = build_workspace(entity, settings.project, settings.name)
        layout = {section.name: [_title(one) for one in section.panels] for section in workspace.sections}
        with claim(Path(settings.output_dir).expanduser(), "dashboard", ["workspace.json"]) as output:
            write_json(output.staging / "workspace.json", layout)
            output.commit()
        for section, titles in layout.items():
            print(f"{section}: {', '.join(titles)}")
        print("Dry run: nothing was sent." if settings.dry_run else f"Workspace: {workspace.save().url}")
    except wandb.errors.Error as error:
        raise InputError(f"W&B refused the workspace: {error} Check entity=, project= and your login.") from error


def _title(panel: Any) -> str:
    return getattr(panel, "title", None) or panel.table_name


if __name__ == "__main__":
    run_command("dashboard", main)
