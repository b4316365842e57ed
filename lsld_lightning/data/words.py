"""How messages and pages speak of a question's answers. The answer space chooses its own."""

from typing import NamedTuple

TOXIC = "toxic"


class Words(NamedTuple):
    """The defaults are those of a yes-or-no question. ``factor`` turns a gap into the number that is shown in ``unit``.
    ``share`` is what a review's ``rate`` is, and ``best_guess`` what one rater's predicted answer is.
    """

    unit: str
    measured: str
    gap: str
    share: str
    factor: float = 100
    digits: str = "+.1f"
    digits_in_table: str = "+.1%"
    levels: str = "rates"
    alpha: str = "Krippendorff's alpha"
    abstention: str = "An abstention counts as a third answer"
    fleiss: str = ""
    kappa: str = "Cohen's kappa"
    verdict: str = "A group's verdict is its majority."
    cuts: str = "at each cut"
    reaching: str = "at that point or later on the scale"
    correlated: str = "the mean answer"
    best_guess: str = "median"


def yes_or_no(positive: str, does: str = "") -> Words:
    does = does or f"call a text {positive}"
    gap = f"how much more often a group's raters {does} than all other raters do on the same items"
    return Words(
        f"percentage points of {positive} ratings", f"how often they {does}", gap, f"share who find it {positive}"
    )


def each_answer(names: tuple[str, ...]) -> Words:
    return yes_or_no("", "give an answer")._replace(
        unit="percentage points of ratings with that answer",
        measured="how often they give any one answer",
        share=f"mean answer, from 0 for {names[0]} to 1 for {names[-1]}",
        verdict="A group's answer is its most common one.",
    )


def several_classes(names: tuple[str, ...]) -> Words:
    further = "An abstention counts as a further answer"
    return each_answer(names)._replace(abstention=further, share="share of the most common class")


def unordered(words: Words) -> Words:
    cuts = words._replace(cuts="for each class", reaching="in that class")
    return cuts._replace(correlated="each class's share", best_guess="most likely one")


def on_a_scale(names: tuple[str, ...], numbered: bool) -> Words:
    return Words(
        unit=f"points of the scale ({names[0]} to {names[-1]}{'' if numbered else ', from 1'})",
        measured="their mean answer",
        gap="how much higher a group's mean answer is than all other raters' on the same items",
        share=each_answer(names).share,
        factor=1,
        digits="+.2f",
        digits_in_table="+.2f",
        levels="mean answers",
        alpha="Krippendorff's ordinal alpha",
        abstention="Alpha is ordinal, so near answers count as partly agreeing. Abstentions are left out",
        fleiss="Fleiss' kappa counts only equal answers as agreeing. ",
        kappa="Cohen's kappa, with quadratic weights between people's answers",
        verdict="A group's answer is its median.",
    )
