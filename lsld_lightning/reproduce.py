"""Run every experiment that can run here, and build one report: ``python -m lsld_lightning.reproduce``."""

import signal
import subprocess
import sys
from pathlib import Path
from typing import Literal

from omegaconf import OmegaConf

from lsld_lightning.cli import run_command
from lsld_lightning.data.datasets import locate_files
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.options import CommandOptions, Config, Names, parse
from lsld_lightning.presets import EXPERIMENTS, preset
from lsld_lightning.stopping import Stopped


class ReproduceSettings(CommandOptions):
    hardware: Literal["cpu", "gpu"]
    experiments: Names
    datasets: Names
    overrides: Names
    dry_run: bool


def main(config: Config) -> None:
    settings = parse(ReproduceSettings, config)
    sweeps, left_out = plan(settings)
    shared = [f"trainer={settings.hardware}", f"output_dir='{settings.output_dir}'", *settings.overrides]
    shared += [f"data_dir='{settings.data_dir}'"] if settings.data_dir else []
    failed = []
    for sweep in sweeps:
        print("python -m lsld_lightning.train", *sweep, *shared, flush=True)
        command = [sys.executable, "-m", "lsld_lightning.train", *sweep, *shared]
        if not settings.dry_run and _run(command):
            failed.append(sweep[0])
    print(*left_out, sep="\n")
    if not sweeps:
        raise InputError("No experiment can run, as no data set is at hand. Follow the lines above.")
    if not settings.dry_run:
        from lsld_lightning.reporting.runs.page import write_report

        folder = Path(settings.output_dir).expanduser()
        print(f"Report: {write_report(folder, folder, notes=left_out)}")
    if failed:
        raise InputError(f"Some jobs of {listing(failed)} failed; the report lists them. Run again to redo only those.")


def plan(settings: ReproduceSettings) -> tuple[list[list[str]], list[str]]:
    """The arguments of each sweep, and a line for each thing that is left out."""
    files = {
        path.stem: path for path in sorted(EXPERIMENTS.glob("*.yaml"), key=lambda path: (path.stem != "main", path))
    }
    if unknown := set(settings.experiments) - set(files):
        raise InputError(f"There is no experiment {listing(unknown)}. Choose from {listing(files, 20)}.")
    faults: dict[str, str] = {}
    sweeps, reduced = [], False
    for name in settings.experiments or files:
        swept = OmegaConf.select(OmegaConf.load(files[name]), "hydra.sweeper.params")
        wanted = [one for one in swept.dataset.split(",") if one in settings.datasets or not settings.datasets]
        parts = swept.get("dataset.parts", "")
        faults |= {
            one + parts: _unavailable(one, parts, settings.data_dir) for one in wanted if one + parts not in faults
        }
        datasets, models = [one for one in wanted if not faults[one + parts]], swept.model.split(",")
        if settings.hardware == "cpu" and "irpm" in models:
            models.remove("irpm")
            reduced = True
        if datasets:
            sweeps.append([f"experiment={name}", f"dataset={','.join(datasets)}", f"model={','.join(models)}"])
        if name == "main" and settings.hardware == "cpu" and "dices350" in datasets:
            sweeps.append(["experiment=main", "dataset=dices350", "model=irpm_reduced", "fold=0"])
    left_out = [f"Left out: {name}. {fault}" for name, fault in faults.items() if fault]
    if reduced:
        left_out.append(
            "Left out: irpm, as RoBERTa takes days on a CPU. irpm_reduced stands in for it in the main comparison on "
            "the first fold of dices350; hardware=gpu runs the full model."
        )
    return sweeps, left_out


def _run(command: list[str]) -> int:
    """A sweep's exit status. A signal that stops either process stops both."""
    with subprocess.Popen(command) as sweep:
        try:
            status = sweep.wait()
        except Stopped as stopped:
            sweep.send_signal(stopped.number)
            raise
    if status - 128 in (signal.SIGINT, signal.SIGTERM):
        raise Stopped(status - 128)
    return status


def _unavailable(dataset: str, parts: str, data_dir: str | None) -> str:
    """Why a preset's files can't be had; empty if they can."""
    try:
        chosen = {"parts": parts.strip("[]").split(",")} if parts else {}
        locate_files(parse(TableSpec, preset("dataset", dataset) | chosen), data_dir)
    except InputError as error:
        return str(error)
    return ""


if __name__ == "__main__":
    run_command("reproduce", main)
