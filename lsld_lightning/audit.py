"""Audit who agrees with whom: ``python -m lsld_lightning.audit dataset=voiced_posts``."""

from pathlib import Path

from lsld_lightning.agreement.analysis import Audit, AuditOptions
from lsld_lightning.agreement.evidence import Evidence, evidence_of
from lsld_lightning.cli import command_folder, run_command
from lsld_lightning.data.datasets import read_dataset
from lsld_lightning.data.judges.sources import DETAILS, VerdictOptions, read_judged, read_posts
from lsld_lightning.errors import InputError
from lsld_lightning.options import Config, parse
from lsld_lightning.progress import Progress
from lsld_lightning.reporting.audit.findings import findings
from lsld_lightning.reporting.audit.page import write_audit


class AuditSettings(VerdictOptions, AuditOptions):
    pass


def main(config: Config) -> None:
    settings = parse(AuditSettings, config)
    name = settings.dataset.get("name")
    audit = Audit(_evidence(settings), settings.period, settings.permutations, settings.seed, settings.max_miss)
    with Progress("Auditing"):
        page = write_audit(audit, command_folder(config, name or "verdicts"), name or Path(settings.verdicts[0]).name)
    print(*audit.verdicts.notes, *(f"- {finding}" for finding in findings(audit)), f"Report: {page}", sep="\n")


def _evidence(settings: AuditSettings) -> Evidence:
    dataset = {key: value for key, value in settings.dataset.items() if value is not None or key not in DETAILS}
    if not dataset.get("name"):
        if not settings.verdicts or settings.by:
            raise InputError("Give dataset=NAME, verdicts=FILE or both. by= needs a data set, as it groups raters.")
        return Evidence(read_judged(settings))
    if "judges" not in dataset:
        evidence = evidence_of(read_dataset(dataset, settings.data_dir, settings.seed, needs_texts=False), settings.by)
    elif settings.by:
        raise InputError(f"{dataset['name']} has no raters to group. Leave by= out.")
    else:
        evidence = Evidence(read_posts(dataset, settings.data_dir))
    return evidence.joined(read_judged(settings, alone=False)) if settings.verdicts else evidence


if __name__ == "__main__":
    run_command("audit", main)
