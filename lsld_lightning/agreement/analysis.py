"""Every table of an audit, each computed when first asked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pandas as pd
from pydantic import Field

from lsld_lightning.agreement import gaps, grasp, judges, raters, reliability, texts
from lsld_lightning.agreement.evidence import Evidence
from lsld_lightning.agreement.group_tests import corrected, stand_out
from lsld_lightning.data.annotations import REMOVAL, Annotations
from lsld_lightning.data.label_space import LabelSpace
from lsld_lightning.data.verdicts import MACHINES, Judge, Period
from lsld_lightning.errors import InputError
from lsld_lightning.options import Names, Options

MAIN_TABLES = ("gaps", "reliability", "agreement", "groups")
"""Those that every audit writes, even with no rows."""


class AuditOptions(Options):
    """conf/audit.yaml explains each key."""

    by: Names
    permutations: int = Field(ge=0)
    period: Period
    seed: int = Field(ge=0)


@dataclass
class Audit:
    """A table is empty where the evidence has nothing for it."""

    evidence: Evidence
    period: Period = "auto"
    permutations: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        self.verdicts, self.data = self.evidence.verdicts.with_panel(), self.evidence.data
        self.space = self.data.space if self.data else LabelSpace()
        self.machines, self.subsets = self.verdicts.of_kind("machine"), judges.subsets(self.verdicts)
        self.groups: dict[str, list[Judge]] = {}
        """The groups under each descriptor. The first is the one that trends and examples are shown for."""
        guessed = {judge.descriptor for judge in self.verdicts.of_kind("guess")}
        for judge in sorted(self.verdicts.of_kind("group"), key=lambda judge: judge.descriptor not in guessed):
            self.groups.setdefault(judge.descriptor or "groups", []).append(judge)
        self.main_groups = next(iter(self.groups.values()), [])
        sets = {MACHINES: self.machines} | dict(list(self.groups.items())[:1])
        self.sets = {name: members for name, members in sets.items() if members and self.space.has_label}
        self.main_descriptor = next((name for name in self.groups if name in self.evidence.groups), None)
        if self.data is None and len(self.verdicts.judges) < 2:
            raise InputError("An audit needs two judges or more. Add a file to verdicts=, or ratings with dataset=.")

    @cached_property
    def peers(self) -> list[Judge]:
        """The judges that stand in for raters where there are no ratings."""
        return max(self.machines, self.main_groups, key=len) or self.verdicts.judges

    @cached_property
    def reliability(self) -> pd.DataFrame:
        if self.data is None:
            return reliability.among_judges(self.peers, self.subsets)
        return reliability.among_raters(self.data, self.subsets)

    @cached_property
    def rater_pairs(self) -> pd.DataFrame:
        return pd.DataFrame() if self.data is None else reliability.rater_pairs(self.data)

    @property
    def gaps(self) -> pd.DataFrame:
        """With ``finding``, which marks the groups that the page may name."""
        return self._tested[0]

    @property
    def cohesion(self) -> pd.DataFrame:
        """With ``finding`` too."""
        return self._tested[1]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return judges.pair_table(self.verdicts.judges, self.subsets)

    @cached_property
    def confusions(self) -> pd.DataFrame:
        """``pairs`` on the binary question alone."""
        if self.space.plain:
            return self.pairs
        return judges.pair_table([replace(judge, answer=None) for judge in self.verdicts.judges], self.subsets)

    @cached_property
    def flag_rates(self) -> pd.DataFrame:
        return judges.flag_rates(self.verdicts.judges, self.subsets)

    @cached_property
    def joint(self) -> pd.DataFrame:
        """Fleiss' kappa ``among`` the machines and among the main groups, ``by`` subset, source and period."""
        cuts = {"subset": self.subsets, "source": self.verdicts.parts("source"), "period": self._periods}
        return _stacked(
            judges.joint_agreement(members, parts).assign(among=name, by=by)
            for name, members in self.sets.items()
            for by, parts in cuts.items()
            if len(members) > 1 and parts
        )

    @cached_property
    def trends(self) -> pd.DataFrame:
        """Flag rates by period. A group's is its share of toxic ratings, where the ratings are known."""
        if not self.space.has_label:
            return pd.DataFrame()
        periods, machines = self._periods if len(self._periods) > 1 else {}, self.verdicts.of_kind("machine", "panel")
        if self.data is None or self.main_descriptor is None:
            return judges.flag_rates([*machines, *self.main_groups], periods)
        named = self.evidence.groups[self.main_descriptor]
        return _stacked([judges.flag_rates(machines, periods), gaps.rates_by_part(self.data, named, periods)])

    @cached_property
    def offense_scores(self) -> pd.DataFrame:
        return judges.offense_scores(self.machines) if len(self.machines) > 1 else pd.DataFrame()

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        return judges.threshold_table(
            self.sets, next(iter(self.verdicts.of_kind("everyone") or self.main_groups), None)
        )

    @cached_property
    def guesses(self) -> pd.DataFrame:
        return judges.guess_table(self.verdicts, self.pairs)

    @cached_property
    def matches(self) -> pd.DataFrame:
        return self._by_descriptor(raters.match_scores, needs_ids=True) if self.space.has_label else pd.DataFrame()

    @cached_property
    def mean_matches(self) -> pd.DataFrame:
        """For the main descriptor's groups."""
        if self.data is None or self.data.anonymous or self.main_descriptor is None or not self.space.has_label:
            return pd.DataFrame()
        return raters.mean_matches(self.data, self.evidence.groups[self.main_descriptor])

    @cached_property
    def removals(self) -> pd.DataFrame:
        if self.data is None or REMOVAL not in self.data.ratings or not self.space.has_label:
            return pd.DataFrame()
        return self._by_descriptor(partial(raters.removal_rates, parts=self.subsets))

    @cached_property
    def survey(self) -> pd.DataFrame:
        return self._by_descriptor(raters.survey_answers, needs_ids=True)

    @cached_property
    def words(self) -> pd.DataFrame:
        return texts.marking_words(self.verdicts)

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        machine, humans = (
            self.verdicts.of_kind("panel") or self.machines,
            self.main_groups or self.verdicts.of_kind("everyone"),
        )
        return texts.sharpest_disagreements(self.verdicts, machine[0], humans) if machine and humans else pd.DataFrame()

    def files(self) -> dict[str, pd.DataFrame]:
        """The tables to save, by name. None holds an item's text."""
        of_verdicts = {
            "confusion": self.confusions.drop(columns=judges.AGREEMENT_COLUMNS[4:]),
            "flag_rates": self.flag_rates.rename(columns={"part": "subset"}),
        }
        further = (of_verdicts if self.space.has_label else {}) | {
            "fleiss": self.joint,
            "trends": self.trends.rename(columns={"part": "period"}),
            "offense_scores": self.offense_scores,
            "thresholds": self.thresholds,
            "group_intervals": self.cohesion,
            "rater_pairs": self.rater_pairs,
            "match_scores": self.matches,
            "removals": self.removals,
            "survey": self.survey,
            "words": self.words,
        }
        always = {
            "gaps": self.gaps[gaps.gap_columns(self.space)],
            "reliability": self.reliability,
            "agreement": self.pairs[judges.AGREEMENT_COLUMNS],
            "groups": self.cohesion[grasp.GROUP_COLUMNS],
        }
        return always | {f"tables/{name}": table for name, table in further.items() if len(table)}

    @cached_property
    def _tested(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The gaps and the cohesion, with one correction over all of the page's tests."""
        if self.data is None:
            return pd.DataFrame(columns=gaps.GAP_COLUMNS), pd.DataFrame(columns=grasp.GROUP_COLUMNS)
        given = self.data, self.evidence.groups, self.permutations, self.seed
        gap, cohesion = corrected(gaps.gap_table(*given), grasp.group_table(*given))
        return gap.assign(finding=stand_out(gap, "gap")), cohesion.assign(finding=stand_out(cohesion, "gai"))

    @cached_property
    def _periods(self) -> judges.Parts:
        return self.verdicts.parts("date", self.period)

    def _by_descriptor(
        self, table: Callable[[Annotations, pd.Series], pd.DataFrame], needs_ids: bool = False
    ) -> pd.DataFrame:
        if self.data is None or (needs_ids and self.data.anonymous):
            return pd.DataFrame()
        return _stacked(
            table(self.data, self.evidence.groups[name]).assign(descriptor=name)
            for name in self.groups
            if name in self.evidence.groups
        )


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
