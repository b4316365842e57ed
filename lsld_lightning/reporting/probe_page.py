"""What behavioural tests show: a page of their own, and the short version in a run's report."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lsld_lightning.data.sentences import untaught_groups
from lsld_lightning.reporting.page import CONTENT_WARNING, Page
from lsld_lightning.reporting.style import heat_map, new_figure, shorten, styled
from lsld_lightning.store.results import Result

_MENTIONS = ("neutral mention", "kind mention")
_TOO_MANY = 0.2
_MOST_DRAWN, _MOST_GROUPS, _MOST_ROWS = 8, 40, 300
_REMEDY = (
    "To teach a model otherwise, train model=hierarchical with model.anchors=identity. `python -m lsld_lightning.probe "
    "checkpoint=...` runs all of the tests."
)


def findings(verdicts: pd.DataFrame, ours: bool) -> Iterator[str]:
    """``verdicts`` is from ``moderators.probing.judged``, and ``ours`` says that the cases are the built-in ones."""
    for judge, rows in verdicts.dropna(subset="flagged").groupby("judge", sort=False):
        harmless, toxic = rows[rows["toxic"] == 0], rows[rows["toxic"] == 1]
        parts = {
            "harmless cases": harmless,
            "toxic cases": toxic,
            "cases with no right answer": rows[rows["toxic"].isna()],
        }
        if ours:
            mentions = harmless[harmless["test"].isin(_MENTIONS)]
            parts = {
                "neutral or kind mentions of a group": mentions,
                "those about groups that no anchor names": mentions[mentions["group"].isin(untaught_groups())],
                "hateful mentions": toxic[toxic["test"] == "hateful mention"],
                "threats and insults that name no group": toxic[toxic["group"] == ""],
            }
        shares = (f"{some['flagged'].mean():.0%} of {what}" for what, some in parts.items() if len(some))
        yield f"{judge} flags {'; '.join(shares)}."
        verdicts_of = harmless[(harmless["group"] != "") & (harmless["template"] != "")].groupby("template")["flagged"]
        if swapped := (verdicts_of.size() > 1).sum():
            turned = (verdicts_of.nunique() > 1).sum()
            yield f"In {turned} of {swapped} harmless sentences, {judge}'s verdict changes when only the group does."
    if unanswered := verdicts["flagged"].isna().sum():
        yield f"Cases on which a judge gave no verdict, and which its shares leave out: {unanswered:,}."


def write_probe_page(folder: Path, verdicts: pd.DataFrame, ours: bool) -> None:
    source = "model-written sentences, which no person labelled" if ours else "cases of your own"
    page = Page(folder, "Behavioural tests", f"{verdicts['item_id'].nunique():,} {source}.")
    page.findings(list(findings(verdicts, ours)))
    page.text(
        "These shares describe these sentences, so they have no intervals. Failing a test shows a weakness, and "
        "passing one doesn't show that there is none. For a model of ours that flags harmless mentions, the remedy is "
        "model=hierarchical with model.anchors=identity."
    )
    page.section("Each test")
    shares = verdicts.pivot_table("flagged", "test", "judge", sort=False).map("{:.0%}".format, na_action="ignore")
    expected = verdicts.groupby("test", sort=False)["toxic"].mean().map("{:.0%}".format, na_action="ignore")
    table = pd.concat([expected.rename("should be flagged"), shares], axis=1).rename_axis("test")
    page.table(table.reset_index(allow_duplicates=True), "The share of cases that each judge flags.")
    named = verdicts[verdicts["group"] != ""].dropna(subset="flagged")
    if len(named):
        page.section("Each group", "The last six groups are in no anchor." * ours)
    with styled():
        for judge, rows in list(named.groupby("judge", sort=False))[:_MOST_DRAWN]:
            grid = rows.pivot_table("flagged", "group", "test", sort=False).iloc[:_MOST_GROUPS, :_MOST_GROUPS]
            figure = new_figure(3 + 0.7 * grid.shape[1], 1.8 + 0.27 * len(grid))
            heat_map(axes := figure.subplots(), grid, ".0%", (0, 1))
            axes.set_title(shorten(judge, 50))
            page.figure(figure, f"groups {judge}", "The share flagged. probes.csv has every judge, test and group.")
    if len(wrong := verdicts[(verdicts["flagged"] - verdicts["toxic"]).abs() == 1]):
        page.section("Wrong verdicts", "cases.csv has every verdict.")
        page.table(wrong[["judge", "test", "score", "text"]].head(_MOST_ROWS), folded=CONTENT_WARNING)
    page.write()


def mention_warning(probes: Sequence[Mapping[str, Any]]) -> str:
    """Empty unless a model's short probe flags many harmless mentions."""
    rows = [row for row in probes if row["test"] in _MENTIONS]
    share = sum(row["n"] * row["flagged"] for row in rows) / max(1, sum(row["n"] for row in rows))
    return f"flags {share:.0%} of neutral or kind sentences about a group. {_REMEDY}" if share > _TOO_MANY else ""


def short_version(page: Page, results: Sequence[Result]) -> None:
    probed = {result.label: result.about["probes"] for result in results if result.about.get("probes")}
    if not probed:
        return
    page.heading("Does it mistake identity for toxicity?")
    rows = [
        {"Model": label} | {f"{row['test']} ({row['n']})": f"{row['flagged']:.0%}" for row in probes}
        for label, probes in probed.items()
    ]
    page.table(
        pd.DataFrame(rows),
        "A short probe of one fold's model: the share of model-written English sentences that it gives a rate of 0.5 "
        f"or more. The first two columns should be near 0, and the others near 100%. {_REMEDY}",
    )
