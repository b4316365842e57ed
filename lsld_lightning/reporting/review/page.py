"""A review's page and its tables."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from lsld_lightning.data.groups import FEWEST_RATERS
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.storage import write_csv
from lsld_lightning.reporting.page import CONTENT_WARNING, SYNTHETIC_WARNING, Page
from lsld_lightning.reporting.review import figures
from lsld_lightning.reporting.review.findings import advice, exclusion, left_out
from lsld_lightning.reporting.review.limits import limits
from lsld_lightning.reporting.style import styled
from lsld_lightning.reporting.tables import intervals_joined
from lsld_lightning.reviewing.result import CONTESTED, FEWEST_RATINGS, Review

_MOST_ROWS = 25
_MOST_RATERS = 500


@contextmanager
def review_folder(folder: Path) -> Iterator[Callable[[Review], None]]:
    """Takes the folder before the slow work starts, and gives what writes a review into it."""
    with claim(folder, "review", ["consensus.csv", "raters.csv", "next.csv", "report.html"]) as output:

        def write(review: Review) -> None:
            with styled():
                _write_files(review, output.staging)
            output.commit()

        yield write


def _write_files(review: Review, folder: Path) -> None:
    for name, table in review.files().items():
        write_csv(folder / f"{name}.csv", table)
    data = review.data
    page = Page(folder, f"Review of the ratings: {data.name}", data.summary().partition("\n")[0].rpartition(": ")[2])
    if data.synthetic:
        page.warning(SYNTHETIC_WARNING)
    for line in limits(review):
        page.warning(line)
    page.section("What to do")
    page.findings(list(advice(review)))
    for section in (_raters, _items, _next, _groups):
        section(page, review)
    page.section("The data", " ".join([data.summary().replace("\n  ", "; ") + ".", *review.notes]))
    page.write()


def _raters(page: Page, review: Review) -> None:
    if review.raters.empty:
        return
    strictness = (
        " Strictness is how much more readily than others they give a toxic or later answer, in log-odds. It never "
        "earns a flag."
    ) * bool(review.raters["strictness"].notna().any())
    page.section(
        "Raters",
        "Discrimination is how closely a rater's answers follow the items, as the other ratings show those: 1 is "
        f"usual, 0 is not at all, and below 0 is the wrong way round.{strictness} A flag needs "
        f"{FEWEST_RATINGS} ratings and a 95% interval that rules out an ordinary rater. It is a reason to look at "
        "someone's work, and no proof of bad faith: a lone dissenter can look the same.",
    )
    if len(drawn := review.raters[review.raters["ratings"] >= FEWEST_RATINGS]):
        caption = f"The {len(drawn):,} raters who gave {FEWEST_RATINGS} ratings or more. Constant ones are drawn at 0."
        page.figure(figures.rater_map(drawn, review.dissenters), "raters", caption)
    if len(review.flagged):
        page.heading("Flagged raters")
        page.table(_shown_raters(review.flagged), "raters.csv has every rater.")
        earlier = " It also names the raters who were left out already." * bool(left_out(review))
        page.text(f"To leave them out, add this to any command that reads the data set.{earlier}")
        page.command(exclusion(review))
    if review.dissenters:
        dissenters = review.raters[review.raters["rater_id"].isin(review.dissenters)]
        page.table(_shown_raters(dissenters), folded="Raters who dissent together, and are not flagged")


def _shown_raters(raters: pd.DataFrame) -> pd.DataFrame:
    table = raters.sort_values(["flag", "ratings"], ascending=[True, False]).head(_MOST_RATERS)
    for name in ("strictness", "discrimination"):
        table = intervals_joined(table, name, "+.2f", f"{name}_")
    return table.drop(columns=[name for name in ("rate", "strictness") if raters[name].isna().all()])


def _items(page: Page, review: Review) -> None:
    table, aside = review.consensus, ", less those who are set aside" * bool(len(review.set_aside))
    share = review.data.space.main.words.share
    page.section(
        "Items",
        f"An item's rate is its estimated {share}, in the pool of raters{aside}. It draws on what all other "
        "items show, and corrects for how strict the item's own raters are, as far as that can be measured. Its 90% "
        f"interval is for {review.seats:,} raters like the pool's. Its confidence is the chance that the pool's "
        f"{'median answer' if review.by_median else 'majority'} is the one given. An item is contested where people "
        "really split, clear where its confidence is 0.95 or more and the study's design bears that out, and "
        "otherwise uncertain.",
    )
    if review.design.queued:
        page.text(
            "Some raters got markedly other items than the rest. So strictness is measured only between raters who "
            "share an item, and an item is expected to be like the others that its raters got."
        )
    page.figure(figures.status_histogram(table, share), "items", "consensus.csv has every item.")
    contested = table[table["status"] == CONTESTED]
    lists = {
        "The most evenly contested items": contested.loc[(contested["rate"] - 0.5).abs().sort_values().index],
        "Items whose plain vote is most likely wrong": table[review.overturned].sort_values("confidence")[::-1],
    }
    for title, rows in lists.items():
        if len(rows):
            page.heading(title)
            shown = intervals_joined(rows.head(_MOST_ROWS), "rate")
            counts = ["item_id", "n", *["counted"] * bool(aside)]
            _with_texts(page, review, shown[[*counts, "observed", "rate", "majority", "confidence"]])


def _next(page: Page, review: Review) -> None:
    if review.next.empty:
        return
    who = f" Each row names the group by {review.descriptor} that its item has heard least from, for that group's size."
    page.section(
        "What to rate next",
        "next.csv has a row for each rating to collect, the most useful first, so any first part of it is the best "
        f"plan for a smaller budget.{who * bool(review.descriptor)} Each new rating changes what is worth asking next. "
        "So a large budget goes further in several rounds, with a new review after each.",
    )
    page.figure(figures.outlook(review.outlook, review.goal, review.mistakes), "outlook", "As the model expects it.")
    by_item = review.next.groupby("item_id", sort=False).agg(to_collect=("group", "size"))
    first = by_item.head(_MOST_ROWS).reset_index().merge(intervals_joined(review.consensus, "rate"))
    page.heading("The first items")
    _with_texts(page, review, first[["item_id", "to_collect", "n", "observed", "rate", "status"]])


def _groups(page: Page, review: Review) -> None:
    if len(review.differences):
        page.section(
            "Items that a group sees differently",
            f"A group is compared on an item if it and the others each gave {FEWEST_RATERS} ratings or more. Its "
            f"members' usual strictness is allowed for, and the p-values are corrected for all {review.compared:,} "
            "comparisons. tables/differences.csv has every one that survives.",
        )
        _with_texts(page, review, review.differences.head(4 * _MOST_ROWS))


def _with_texts(page: Page, review: Review, table: pd.DataFrame) -> None:
    if not review.data.segments:
        page.table(table)
        return
    texts = pd.Series(review.data.texts, review.data.items["item_id"])
    page.table(table.assign(text=table["item_id"].map(texts)), folded=CONTENT_WARNING)
