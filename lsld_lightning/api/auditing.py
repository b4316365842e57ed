"""Audits from Python. They give the ``audit`` command's numbers, and write nothing unless asked to."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from lsld_lightning.agreement.analysis import Audit, AuditOptions
from lsld_lightning.agreement.evidence import Evidence, evidence_of
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.judges.files import read_verdicts
from lsld_lightning.errors import InputError
from lsld_lightning.files.tables import Frame
from lsld_lightning.options import parse
from lsld_lightning.reporting.audit.findings import findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class AuditResult:
    """What ``run_audit`` returns.

    Attributes:
        findings: The sentences that lead the report.
        gaps: Each group's rate and gap, as in gaps.csv.
        reliability: Agreement among all raters, as in reliability.csv.
        groups: Each group's cohesion, as in groups.csv.
        agreement: Cohen's kappa for each pair of judges, as in agreement.csv.
        errors: Each classifier's miss and false-alarm rates against each group, as in errors.csv.
        thresholds: The same at each threshold, for classifiers with scores, as in thresholds.csv.
        tables: The further tables that the evidence allows, by the names of their files in ``tables/``.
    """

    def __init__(self, audit: Audit, name: str) -> None:
        self._audit, self._name = audit, name
        files = audit.files()
        self.findings = list(findings(audit))
        self.gaps, self.reliability = files.pop("gaps"), files.pop("reliability")
        self.groups, self.agreement = files.pop("groups"), files.pop("agreement")
        self.errors, self.thresholds = files.pop("errors", audit.errors), files.pop("thresholds", audit.error_curves)
        self.tables = {name.removeprefix("tables/"): table for name, table in files.items()}

    def __repr__(self) -> str:
        return "\n".join([*self._audit.verdicts.notes, *(f"- {finding}" for finding in self.findings)])

    def gap_figure(self) -> "Figure":
        """The report's chart of every group's gap, as a Matplotlib figure."""
        from lsld_lightning.reporting.audit.figures import gap_chart
        from lsld_lightning.reporting.audit.raters import drawn_gaps
        from lsld_lightning.reporting.fonts import add_fallback_fonts
        from lsld_lightning.reporting.style import styled

        if (drawn := drawn_gaps(self._audit)).empty:
            raise InputError(
                "There is no gap to draw. That needs descriptors, and groups of five raters or more who share items."
            )
        with styled():
            figure = gap_chart(drawn, self._audit.space.words)
        add_fallback_fonts(figure)
        return figure

    def save(self, folder: str | Path) -> Path:
        """Write the report and its tables, as the command does, and return the path of ``report.html``."""
        from lsld_lightning.reporting.audit.page import write_audit

        return write_audit(self._audit, Path(folder).expanduser(), self._name)


def run_audit(
    data: Annotations | None = None,
    verdicts: pd.DataFrame | str | Path | None = None,
    *,
    humans: Sequence[str] = (),
    **settings: Any,
) -> AuditResult:
    """Find out whether groups of raters differ, how well the raters agree, and whom a classifier agrees with.

    Args:
        data: Ratings, from ``Annotations.from_frame`` or ``load_dataset``. They need no texts.
        verdicts: Classifiers' verdicts, as a table or a file: ``item_id, judge, verdict`` and optionally ``score``, or
            ``item_id`` and a column for each judge.
        humans: The judges in ``verdicts`` that are groups of people.
        **settings: ``by``, ``max_miss``, ``permutations``, ``period`` and ``seed``, as in the ``audit`` command.

    >>> from lsld_lightning import load_dataset
    >>> gaps = run_audit(load_dataset("demo", n_items=60), by="region").gaps
    >>> gaps.loc[(gaps["p_value"] < 0.05) & (gaps["gap"] > 0), "group"].tolist()
    ['South']
    """
    options = parse(AuditOptions, settings)
    source = Frame("verdicts", verdicts) if isinstance(verdicts, pd.DataFrame) else str(verdicts)
    judged = None if verdicts is None else read_verdicts([source], humans=humans)
    if isinstance(data, Annotations):
        evidence = evidence_of(data, options.by)
        evidence = evidence.joined(judged) if judged else evidence
    elif data is None and judged and not options.by:
        evidence = Evidence(judged)
    else:
        raise InputError(
            "Give data from Annotations.from_frame() or load_dataset(), verdicts, or both. by= needs data."
        )
    audit = Audit(evidence, options.period, options.permutations, options.seed, options.max_miss)
    return AuditResult(audit, data.name if data else "verdicts")
