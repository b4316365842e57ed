"""The sections of an audit's page that rest on single raters' ratings."""

import pandas as pd

from lsld_lightning.agreement.analysis import Audit
from lsld_lightning.agreement.group_tests import FEWEST_ITEMS, large_enough, was_tested
from lsld_lightning.agreement.several import Audits
from lsld_lightning.data.groups import FEWEST_RATERS
from lsld_lightning.data.words import TOXIC
from lsld_lightning.reporting.audit import figures
from lsld_lightning.reporting.audit.limits import warn_of_items
from lsld_lightning.reporting.page import Page
from lsld_lightning.reporting.tables import intervals_joined

_MOST_PANELS = 12
_ANONYMOUS = "The raters are anonymous and can't be counted, so there are no intervals or tests."


def gaps(page: Page, audit: Audit) -> None:
    if audit.data is None or audit.gaps.empty:
        return
    how = (
        "The intervals treat both the raters and the items as samples. A p-value is from dealing the raters' "
        "profiles out at random, or from the interval if that is larger, and is corrected for all of the tests on "
        "this page. Each descriptor is taken by "
        "itself, so a gap may be due to another that goes with it."
    )
    words = audit.space.words
    page.section("Gaps between groups", f"A gap is {words.gap}. " + (_ANONYMOUS if audit.data.anonymous else how))
    table, drawn = audit.gaps, drawn_gaps(audit)
    if len(drawn):
        caption = "Each group's number of raters is in brackets. Filled orange marks are findings."
        if len(drawn) < len(table):
            caption += (
                f" Groups with, or compared with, fewer than {FEWEST_RATERS} raters, or on fewer than {FEWEST_ITEMS} "
                "items, are only in the table."
            )
        page.figure(figures.gap_chart(drawn, words), "gaps", _ANONYMOUS if audit.data.anonymous else caption)
    warn_of_items(page, audit, words.levels)
    shown = intervals_joined(_with_outcome(table), "gap", words.digits_in_table, "gap_")
    shown = shown.assign(rate=table["rate"].map("{:.1%}".format, na_action="ignore"))
    by_answer = (table["answer"] != "").any()
    levels = [*["rate"] * bool(table["rate"].notna().any()), *audit.space.means]
    counted = "give the answer" if by_answer else f"are {audit.space.positive}"
    meaning = f"rate is the share of the group's ratings that {counted}. "
    named = ["descriptor", "group", *["answer"] * int(by_answer), "raters", "ratings"]
    page.table(
        shown[[*named, *levels, "shared_items", "gap", "p_value", "finding"]],
        meaning * ("rate" in levels) + "The gap is on the shared_items alone. gaps.csv has the figures.",
        folded="The gaps as numbers" if len(drawn) else "",
    )


def _with_outcome(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(finding=table["finding"].astype(object).where(was_tested(table), "not tested"))


def drawn_gaps(audit: Audit) -> pd.DataFrame:
    known_raters = audit.data is not None and not audit.data.anonymous
    if not known_raters:
        return audit.gaps.dropna(subset="gap")
    return audit.gaps[large_enough(audit.gaps) & (audit.gaps["shared_items"] >= FEWEST_ITEMS)].dropna(subset="gap")


def reliability(page: Page, audit: Audit) -> None:
    if audit.data is None or audit.reliability["alpha"].isna().all():
        return
    page.section(
        "Agreement among raters",
        f"Both measures are 1 for full agreement and 0 for chance. {audit.space.words.abstention}, and a blank "
        "is no answer. "
        + audit.space.words.fleiss
        + f"The interval counts raters as well as items where there are {FEWEST_RATERS} known raters or more, and "
        "otherwise holds for these raters alone.",
    )
    page.table(intervals_joined(audit.reliability, "alpha", ".3f", "alpha_"))
    if len(pairs := audit.rater_pairs):
        names = list(dict.fromkeys([*pairs["judge_a"], *pairs["judge_b"]]))
        rates = audit.data.labelled.groupby("rater")["label"].mean().rename(audit.data.raters["rater_id"])
        caption = f"{audit.space.words.kappa}, without abstentions."
        caption += f" Beside each rater, their share of {audit.space.positive} ratings." * bool(rates.notna().any())
        caption += " Each figure is on the items that its own raters saw." * (pairs["n"].nunique() > 1)
        page.figure(figures.kappa_map(pairs, rates, names, "Pairs of raters"), "rater pairs", caption)
        shown = intervals_joined(pairs, "kappa", prefix="kappa_")[["judge_a", "judge_b", "kappa", "agreement", "n"]]
        page.table(shown.rename(columns=lambda name: name.replace("judge", "rater")), folded="With intervals and n")


def cohesion(page: Page, audit: Audit) -> None:
    if audit.data is None or audit.cohesion[["alpha", "xrr"]].isna().all(axis=None):
        return
    how = (
        "The p-value compares the lead of alpha over XRR with random groups'. It is corrected, and the intervals count "
        "raters and items. The GAI's has no end (inf) where XRR may be 0."
    )
    page.section(
        "Group cohesion",
        "Alpha is agreement within a group, XRR its agreement with everyone else, and GAI their ratio: above 1, a "
        "group agrees with itself more than with others. Raters agree less on harder items, so both are taken on the "
        "same shared items: those that two of the group and one other rater all rated. Compare them within a row. "
        f"{audit.space.words.abstention}. " + (_ANONYMOUS if audit.data.anonymous else how),
    )
    warn_of_items(page, audit, "alphas and XRRs")
    table, named = _with_outcome(audit.cohesion), ["descriptor", "group", "raters"]
    for name in ("shared_alpha", "shared_xrr", "gai", "alpha", "xrr"):
        table = intervals_joined(table, name, ".2f" if name == "gai" else ".3f", f"{name}_")
    page.table(table[[*named, "shared_items", "shared_alpha", "shared_xrr", "gai", "p_value", "finding"]])
    page.table(
        table[[*named, "items", "alpha", "xrr"]],
        "GRASP's definitions. Each depends on which items the group was given.",
        folded="Alpha and XRR on all of each group's items",
    )


def _main(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["descriptor"] == table["descriptor"].iloc[0]].drop(columns="descriptor")


def individuals(page: Page, audit: Audit) -> None:
    if len(audit.mean_matches):
        page.section(
            "Match scores",
            "How often each rater sides with a majority that leaves their own vote out. A larger majority is easier "
            "to match, and so is one on an easier item. So compare groups by their match with everyone, and only if "
            "they rated the same items.",
        )
        warn_of_items(page, audit, "match scores", audit.main_descriptor)
        scores = _main(audit.matches)
        drawn = scores[scores["group"].isin(scores["group"].value_counts().index[:_MOST_PANELS])]
        page.figure(
            figures.match_histograms(drawn), "match scores", "Raters. tables/match_scores.csv has every descriptor."
        )
        page.table(intervals_joined(audit.mean_matches, "match"), folded="Each group's mean")
    if len(audit.removals):
        word = "offensive" if audit.space.positive == TOXIC else audit.space.positive  # the paper's own
        page.section("Censorship", f"by_rating is how often a rater who found an item {word} would remove it.")
        warn_of_items(page, audit, "removal rates", audit.removals["descriptor"].iloc[0])
        table = intervals_joined(_main(audit.removals), "by_rating", ".0%", "by_rating_")
        page.table(
            table[["subset", "group", "raters", "by_rating", "would_remove", "items", "votes"]],
            f"would_remove is the paper's figure: of the items that a group's majority found {word}, the share that "
            "its majority would remove. It depends on the votes an item, so compare groups by the other.",
        )


def survey(page: Page, audit: Audit | Audits) -> None:
    if len(audit.survey):
        page.section("Survey answers")
        if audit.data and audit.survey["question"].isin(audit.data.ratings.columns).any():
            warn_of_items(page, audit, "answers about items", audit.survey["descriptor"].iloc[0])
        for question, answers in _main(audit.survey).groupby("question", sort=False):
            page.figure(figures.answer_bars(answers, question), f"survey {question}", "Each rater counts once.")
        page.table(intervals_joined(_main(audit.survey), "share", ".0%"), folded="With intervals and n")
