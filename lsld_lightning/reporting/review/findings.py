"""What to do after a review, in sentences."""

import re
import shlex
from collections.abc import Iterator

import numpy as np

from lsld_lightning.errors import counted
from lsld_lightning.reporting.review.limits import limits
from lsld_lightning.reviewing.result import CLEAR, CONTESTED, FEWEST_RATINGS, UNCERTAIN, Review


def findings(review: Review) -> list[str]:
    """What the ratings can't settle comes first."""
    return [*limits(review), *advice(review)]


def advice(review: Review) -> Iterator[str]:
    for part in (_raters, _labels, _next, _contested, _groups):
        yield from part(review)


def exclusion(review: Review) -> str:
    """The argument that leaves out the flagged raters, and those that were left out already, quoted for a shell."""

    def quoted(rater_id: object) -> str:
        """For Hydra, where a backslash escapes only what would end the string or start an interpolation."""
        text = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(rater_id))
        return '"' + re.sub(r'(\\*)("|\Z)', lambda end: 2 * end[1] + '\\"' * bool(end[2]), text) + '"'

    raters = [*left_out(review), *review.flagged["rater_id"]]
    return shlex.quote(f"dataset.exclude_raters=[{','.join(map(quoted, raters))}]")


def left_out(review: Review) -> list[object]:
    """The ids in the data set's own ``exclude_raters``."""
    return list(np.ravel(review.data.settings.get("exclude_raters") or []))


def _raters(review: Review) -> Iterator[str]:
    flagged, judged = review.flagged, int((review.raters["ratings"] >= FEWEST_RATINGS).sum())
    if review.data.anonymous:
        yield "The raters are anonymous, so none could be checked. If they have ids, name the column in dataset.rater=."
    elif flagged.empty and (len(review.raters) == 1 or not (review.design.repeats or review.read_texts)):
        yield "No rater could be checked, as none shares an item with another."
        return
    elif len(flagged):
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in flagged["flag"].value_counts().items())
        share = flagged["ratings"].sum() / review.raters["ratings"].sum()
        fate = (
            "Their ratings count in the consensus like anyone's"
            if flagged["counted"].all()
            else "Their ratings are set aside in the consensus, unless you set count_flagged=true"
        )
        yield (
            f"Check the work of {counted(len(flagged), 'flagged rater')} ({kinds}), who gave {share:.1%} of the "
            f"ratings. {fate}. The report has the line that leaves them out of other commands."
        )
    elif not judged:
        yield f"No rater could be checked, as none gave {FEWEST_RATINGS} ratings or more."
    elif review.unchecked or review.unvarying or len(review.set_aside):
        yield f"No rater was flagged, of the {judged:,} who gave {FEWEST_RATINGS} ratings or more."
    else:
        yield (
            f"Keep all of the raters: none of the {judged:,} who gave {FEWEST_RATINGS} ratings or more was found to "
            "answer constantly, at random or in reverse."
        )
    yield from _not_cleared(review)
    if review.dissenters:
        yield (
            f"Keep {counted(len(review.dissenters), 'rater')} whose answers hardly follow the majority, but go with "
            "those of others who depart from it. That looks like a minority view, and is not flagged."
        )


def _not_cleared(review: Review) -> Iterator[str]:
    if doubted := int((review.set_aside["flag"] == "").sum()):
        yield (
            f"The consensus sets aside {counted(doubted, 'unflagged rater')} whose answers hardly vary, or hardly "
            "follow the items. That proves nothing of any one of them, but there are far more such raters than chance "
            "would give. raters.csv marks them under 'counted', and count_flagged=true counts them."
        )
    if review.unvarying:
        yield (
            f"The ratings can't judge {counted(review.unvarying, 'rater')} who hardly varied their answer, as an "
            "honest rater might have done so on their items. Mix items that call for another answer into their work."
        )
    if review.unchecked:
        yield (
            f"For {counted(review.unchecked, 'rater')}, the ratings can neither show nor rule out random answers. "
            "That takes more items that they share with several other raters."
        )


def _labels(review: Review) -> Iterator[str]:
    status, overturned = review.consensus["status"], int(review.overturned.sum())
    clear, uncertain = (int((status == one).sum()) for one in (CLEAR, UNCERTAIN))
    line = (
        f"Trust the labels of the clear items, which are {clear:,} of {len(status):,}."
        if clear
        else "No item is clear."
    )
    if uncertain:
        line += f" For {counted(uncertain, 'uncertain item')}, the ratings are too few to vouch for the label."
    if review.by_median and uncertain:
        line += " An exact point on a scale takes many, so use the mean answer with its interval there."
    if overturned:
        what = "median differs from that of the ratings" if review.by_median else "majority differs from a plain vote"
        line += f" On {counted(overturned, 'item')}, the estimated {what}."
    yield line


def _next(review: Review) -> Iterator[str]:
    if review.next.empty:
        return
    before, after = review.outlook["error"].iloc[[0, -1]]
    what = f"{counted(len(review.next), 'rating')} in next.csv, on {counted(review.next['item_id'].nunique(), 'item')}"
    who = f", from the groups by {review.descriptor} that it names" * bool(review.descriptor)
    fall = (
        f"the number of {review.mistakes} to fall from about {before:,.1f} to {after:,.1f}"
        if review.goal == "majority"
        else f"the typical error of a share to fall from {100 * before:.1f} to {100 * after:.1f} points"
    )
    little = " That is little, so further ratings may not be worth their cost." * bool(after > 0.9 * before)
    yield f"If you have more rated, collect the {what}{who}. The model expects {fall}.{little}"


def _contested(review: Review) -> Iterator[str]:
    if contested := int((review.consensus["status"] == CONTESTED).sum()):
        yield (
            f"Decide by policy, or train on the shares, for {counted(contested, 'contested item')}. People really "
            "split there, and more ratings won't make them agree."
        )


def _groups(review: Review) -> Iterator[str]:
    if len(found := review.differences):
        counts = (found["group"] + " (" + found["descriptor"] + ")").groupby(found["item_id"]).first().value_counts()
        named = "; ".join(f"{name} on {count:,}" for name, count in counts.head(3).items())
        yield (
            f"Read the {counted(found['item_id'].nunique(), 'item')} that a group sees differently from other raters, "
            f"beyond its usual strictness: {named}{', and others' * (len(counts) > 3)}."
        )
    elif review.compared:
        yield (
            f"No group was found to see any one item differently ({counted(review.compared, 'comparison')}, "
            "corrected). A group gives one item few ratings, so only a stark difference could show."
        )
