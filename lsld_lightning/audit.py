"""Audit who agrees with whom: ``python -m lsld_lightning.audit dataset=voiced_posts``."""

from dataclasses import replace
from pathlib import Path

from pydantic import Field

from lsld_lightning.agreement.analysis import MAIN_TABLES, Audit
from lsld_lightning.agreement.sources import DETAILS, Evidence, VerdictOptions, read_evidence, read_judged
from lsld_lightning.cli import Config, command_folder, run_command
from lsld_lightning.errors import InputError
from lsld_lightning.files.outputs import claim
from lsld_lightning.options import Names, parse
from lsld_lightning.reporting.audit_findings import findings
from lsld_lightning.reporting.audit_page import write_audit


class AuditSettings(VerdictOptions):
    by: Names
    permutations: int = Field(ge=0)


def main(config: Config) -> None:
    settings = parse(AuditSettings, config)
    name = settings.dataset.get("name")
    if name:
        dataset = {key: value for key, value in settings.dataset.items() if value is not None or key not in DETAILS}
        evidence = read_evidence(dataset, settings.data_dir, settings.by, settings.seed)
        if settings.verdicts:
            evidence = replace(evidence, verdicts=evidence.verdicts.joined(read_judged(settings, alone=False)))
    elif settings.verdicts and not settings.by:
        evidence = Evidence(read_judged(settings))
    else:
        raise InputError("Give dataset=NAME, verdicts=FILE or both. by= needs a data set, as it groups raters.")
    audit = Audit(evidence, settings.period, settings.permutations, settings.seed)
    folder = command_folder(config, name or "verdicts")
    with claim(folder, "audit", [*(f"{table}.csv" for table in MAIN_TABLES), "report.html"]) as output:
        write_audit(audit, output.staging, name or Path(settings.verdicts[0]).name)
        output.commit()
    page = folder / "report.html"
    print(*audit.verdicts.notes, *(f"- {finding}" for finding in findings(audit)), f"Report: {page}", sep="\n")


if __name__ == "__main__":
    run_command("audit", main)
