"""Every table of an audit, each computed when first asked for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pandas as pd
from pydantic import Field

from lsld_lightning.agreement import error_rates, gaps, grasp, judges, operating_points, raters, reliability, texts
from lsld_lightning.agreement.evidence import Evidence
from lsld_lightning.agreement.group_tests import corrected, stand_out, was_tested
from lsld_lightning.agreement.overlap import OVERLAP_COLUMNS, overlap_table
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.answer_space import answer_space
from lsld_lightning.data.judges.verdicts import MACHINES, Judge, Period
from lsld_lightning.data.tables import REMOVAL
from lsld_lightning.errors import InputError
from lsld_lightning.options import Names, Options
from lsld_lightning.stats.follow_up import FollowUp, follow_up

_OfAJudge = Callable[[Annotations, Mapping[str, pd.Series], Judge], pd.DataFrame]
_ANOTHER_MIX = 0.1  # between the tiers, in a group's share of the ratings

MAIN_TABLES = ("gaps", "reliability", "agreement", "groups")
"""Those that every audit writes, even with no rows."""


class AuditOptions(Options):
    defaults_in = "audit"
    by: Names
    permutations: int = Field(ge=0)
    max_miss: float = Field(ge=0, le=1)
    period: Period
    seed: int = Field(ge=0)


_USUAL = AuditOptions.usual()


@dataclass
class Audit:
    """A table is empty where the evidence has nothing for it."""

    evidence: Evidence
    period: Period = _USUAL.period
    permutations: int = _USUAL.permutations
    seed: int = _USUAL.seed
    max_miss: float = _USUAL.max_miss

    def __post_init__(self) -> None:
        self.verdicts, self.data = self.evidence.verdicts.with_panel(), self.evidence.data
        self.space = self.data.space if self.data else answer_space()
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

    @cached_property
    def overlap(self) -> pd.DataFrame:
        return overlap_table(self.data, self.evidence.groups) if self.data else pd.DataFrame(columns=OVERLAP_COLUMNS)

    @cached_property
    def follow_up(self) -> FollowUp | None:
        return follow_up(*self.data.answered.to_numpy().T) if self.data else None

    @cached_property
    def tiered(self) -> list[str]:
        """The descriptors whose groups differ in giving first looks or second ones. No test can compare those."""
        if self.data is None or self.follow_up is None or not self.follow_up.tiered:
            return []
        rater = self.data.answered["rater"].to_numpy()
        second = self.follow_up.second_tier[rater]
        mixes = {
            name: pd.crosstab(one.to_numpy()[rater], second, normalize="columns")
            for name, one in self.evidence.groups.items()
        }
        return [name for name, mix in mixes.items() if (mix[True] - mix[False]).abs().max() > _ANOTHER_MIX]

    @cached_property
    def uneven(self) -> list[str]:
        """The descriptors whose groups rated different items, so that only tests on shared items compare them."""
        return list(self.overlap.loc[self.overlap["own_items"].astype(bool), "descriptor"].unique())

    @property
    def gaps(self) -> pd.DataFrame:
        """With ``finding``, which marks the groups that the page may name."""
        return self._tested[0]

    @property
    def cohesion(self) -> pd.DataFrame:
        """With ``finding`` too."""
        return self._tested[1]

    @cached_property
    def classifiers(self) -> list[Judge]:
        """The judges whose errors can be counted, as there are ratings to count them against."""
        return self.verdicts.of_kind("machine", "panel") if self.data else []

    @cached_property
    def errors(self) -> pd.DataFrame:
        return self._by_judge(error_rates.error_table, self.classifiers, error_rates.ERROR_COLUMNS)

    @property
    def error_gaps(self) -> pd.DataFrame:
        """With ``finding`` too, and ``tested``, which marks the rows that could have been one."""
        return self._tested[2]

    @cached_property
    def error_curves(self) -> pd.DataFrame:
        scored = [judge for judge in self.classifiers if judge.score is not None]
        return self._by_judge(operating_points.error_curves, scored, operating_points.THRESHOLD_COLUMNS)

    @cached_property
    def operating_points(self) -> pd.DataFrame:
        def point(data: Annotations, groups: Mapping[str, pd.Series], judge: Judge) -> pd.DataFrame:
            curves = self.error_curves[self.error_curves["judge"] == judge.name]
            return operating_points.operating_point(data, groups, judge, curves, self.max_miss)

        return self._by_judge(point, self.classifiers)

    @cached_property
    def worst_items(self) -> pd.DataFrame:
        """For everyone, and the main descriptor's groups."""
        main = {name: named for name, named in self.evidence.groups.items() if name == self.main_descriptor}
        return self._by_judge(lambda data, _, judge: error_rates.worst_items(data, main, judge), self.classifiers)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return judges.pair_table(self.verdicts.judges, self.subsets)

    @cached_property
    def confusions(self) -> pd.DataFrame:
        """``pairs`` on the binary question alone."""
        if all(judge.answer is None for judge in self.verdicts.judges):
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
        return self._by_descriptor(raters.match_scores, needs_ids=True)

    @cached_property
    def mean_matches(self) -> pd.DataFrame:
        """For the main descriptor's groups."""
        if self.data is None or self.data.anonymous or self.main_descriptor is None or self.matches.empty:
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
        """Where there are ratings, ``worst_items`` says more."""
        machine = self.verdicts.of_kind("panel") or self.machines
        humans = self.main_groups or self.verdicts.of_kind("everyone")
        if self.data or not (machine and humans):
            return pd.DataFrame()
        return texts.sharpest_disagreements(self.verdicts, machine[0], humans)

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
            "error_gaps": self.error_gaps,
            "operating_points": self.operating_points,
            "group_intervals": self.cohesion,
            "overlap": self.overlap,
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
            "groups": self.cohesion.reindex(columns=[*grasp.GROUP_COLUMNS, *grasp.SHARED_COLUMNS]),
        }
        optional = {"errors": self.errors, "thresholds": self.error_curves}
        optional |= {f"tables/{name}": table for name, table in further.items()}
        return always | {name: table for name, table in optional.items() if len(table)}

    @cached_property
    def _tested(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """The gaps, the cohesion and the gaps in error rates, with one correction over all of the page's tests."""
        marks = dict.fromkeys(["finding", "tested"], bool)
        failed = pd.DataFrame(columns=[*error_rates.GAP_COLUMNS, *marks, "shared_items", "shared_raters"]).astype(marks)
        if self.data is None:
            return pd.DataFrame(columns=gaps.GAP_COLUMNS), pd.DataFrame(columns=grasp.GROUP_COLUMNS), failed
        given = self.data, self.evidence.groups, self.permutations, self.seed
        errors = [table for judge in self.classifiers for table in error_rates.error_gaps(judge, *given)]
        gap, cohesion, *errors = corrected(
            *map(self._comparable, (gaps.gap_table(*given), grasp.group_table(*given), *errors))
        )
        if len(found := _stacked(errors)):
            keys = ["judge", "descriptor", "group"]
            small = found[keys].merge(self.errors.drop_duplicates(keys, keep="last"), "left")["small"]
            marked = found.assign(finding=stand_out(found) & ~small, tested=was_tested(found) & ~small)
            failed = marked[failed.columns]
        cohesion.insert(cohesion.columns.get_loc("p_uncorrected") + 1, "finding", stand_out(cohesion))
        return gap.assign(finding=stand_out(gap)), cohesion, failed

    def _comparable(self, table: pd.DataFrame) -> pd.DataFrame:
        """Without the tests and intervals of the differences between tiers."""
        untested = table.filter(regex="^(p_uncorrected|(gap|gai|lead)_(low|high))$")
        return table.assign(**untested.mask(table["descriptor"].isin(self.tiered), axis=0))

    @cached_property
    def _periods(self) -> judges.Parts:
        return self.verdicts.parts("date", self.period)

    def _by_judge(self, table: _OfAJudge, some: list[Judge], columns: list[str] | None = None) -> pd.DataFrame:
        found = _stacked(table(self.data, self.evidence.groups, judge) for judge in some if self.data)
        return found if len(found) else pd.DataFrame(columns=columns)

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
