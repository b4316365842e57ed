"""One judgement of each rater, on all of their answers to all questions.

Evidence adds up across questions, but one rater's answers to one item go together: a question that is asked six times
says no more than once. So the questions' log-likelihoods of one common slope are summed, and divided by how much they
overlap. That is the variance of their summed scores over the sum of the variances, which is the usual adjustment of a
composite likelihood. The flags' rules are then those of one question.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.arrays import Floats
from lsld_lightning.data.questions import turns
from lsld_lightning.reviewing.constant import UNLIKELY, unvarying_on_one, unvarying_throughout
from lsld_lightning.reviewing.rater_quality import ORDINARY, rater_quality
from lsld_lightning.reviewing.rater_table import RATER_COLUMNS, Judged, by_slope, judge, no_raters, tallies
from lsld_lightning.reviewing.result import FEWEST_ITEMS, FEWEST_RATINGS
from lsld_lightning.reviewing.slopes import Slopes
from lsld_lightning.reviewing.traits import Traits

_CAREFUL, _CARELESS = np.log(100), -np.log(5)  # likelihood ratios of the usual slope, against none or its reverse
_COHERENT = 1.4  # times the usual overlap
_INTERVAL = ["discrimination", "discrimination_low", "discrimination_high"]


class Verdicts(NamedTuple):
    """
    Attributes:
        overall: A row for each rater, with ``RATER_COLUMNS`` and ``MARKS``. Over several questions, ``ratings`` counts
            their answers, and they have no one rate or strictness.
        tables: Each question's own. With several, ``question_flag`` is what that question by itself shows of a
            rater who has no flag.
        traits: The fit that each question's raters were judged by.
    """

    overall: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    traits: dict[str, Traits]


def verdicts_of(everyone: Mapping[str, Traits]) -> Verdicts:
    name, first = next(iter(everyone.items()))
    if first.data.anonymous:
        return Verdicts(no_raters(), dict.fromkeys(everyone, no_raters().assign(question_flag="")), dict(everyone))
    if len(everyone) > 1:
        return _across(everyone)
    judged = judge(first)
    return Verdicts(judged.table, {name: judged.table}, {name: judged.traits})


def side_by_side(ratings: Sequence[pd.DataFrame], values: Sequence[np.ndarray] | None = None) -> pd.DataFrame:
    """A column for each question's ratings, with their ``rank`` or their ``values``, and a row for each time that a
    rater saw an item.
    """
    parts = [one[["item", "rater"]].assign(turn=turns(one)) for one in ratings]
    row, seen = pd.MultiIndex.from_frame(keys := pd.concat(parts)).factorize()
    table = np.full((len(seen), len(parts)), np.nan)
    column = np.repeat(np.arange(len(parts)), [len(one) for one in parts])
    table[row, column] = np.concatenate([one["rank"] for one in ratings] if values is None else values)
    return pd.DataFrame(table, seen.set_names(keys.columns))


def _across(everyone: Mapping[str, Traits]) -> Verdicts:
    """One random rater can give most of a rare question's positives, and make everyone else look constant on it. So
    whatever doesn't rest on the common slope is judged again without the raters whom that slope speaks against.
    """
    first, answers = next(iter(everyone.values())), side_by_side([one.judged_on for one in everyone.values()])
    size, rater = len(first.data.raters), answers.index.get_level_values("rater")
    given, seen = np.bincount(rater, answers.count(axis=1), size).astype(int), np.bincount(rater, minlength=size)
    worth = np.bincount(rater, _distinct(answers), size).round(6) * (seen >= FEWEST_ITEMS)
    constancy = unvarying_throughout(answers, worth >= FEWEST_RATINGS, first.iterations)
    judged = at_first = _each(everyone, ~constancy.doubted)
    overall = _by_common_slope(list(judged.values()), *(np.array([worth, seen]) / given.clip(1) + 1e-9))
    careless = (overall["flag"].ne("") | overall["doubted"]).to_numpy()
    if careless.any() and not careless[rater].all():
        constancy = unvarying_throughout(answers[~careless[rater]], worth >= FEWEST_RATINGS, first.iterations)
        judged = _each(everyone, ~careless & ~constancy.doubted)
    shape = len(first.data.items), size, first.iterations
    chances = {name: unvarying_on_one(one.traits.judged_on, *shape) for name, one in judged.items()}
    # To be constant on all questions is no likelier than on one, which may have had more of the rater's work.
    never = answers.groupby(rater).nunique().max(axis=1).reindex(range(size), fill_value=0).to_numpy() == 1
    constant = constancy.flagged | (never & np.any([chance < UNLIKELY for chance in chances.values()], axis=0))
    overall = overall.assign(
        rater_id=first.data.raters["rater_id"],
        ratings=given,
        flag=overall["flag"].mask(constant, "constant"),
        doubted=overall["doubted"] | constancy.doubted,
        unvarying=constancy.suspects,
        enough=worth >= FEWEST_RATINGS,
    )
    tables = {name: tallies(one).assign(question_flag="") for name, one in everyone.items() if name not in judged}
    for name, one in judged.items():
        alone = np.where(chances[name] * len(judged) < UNLIKELY, "constant", _by_itself(one, len(judged)))
        cleared = overall["dissents"] | overall["flag"].ne("")
        tables[name] = one.table.assign(question_flag=np.where(cleared, "", alone))
        if name in at_first:
            tables[name].loc[careless, _INTERVAL] = at_first[name].table.loc[careless, _INTERVAL]
    tables = {name: _completed(table).assign(flag=overall["flag"]) for name, table in tables.items()}
    return Verdicts(_completed(overall), tables, {**everyone, **{name: one.traits for name, one in judged.items()}})


def _each(everyone: Mapping[str, Traits], counted: NDArray[np.bool_]) -> dict[str, Judged]:
    """The questions that have enough positives among these raters."""
    fewer = {name: one.only(counted) for name, one in everyone.items()}
    return {name: by_slope(everyone[name], one, True) for name, one in fewer.items() if not one.rarity.too_few}


def _completed(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: np.nan for name in RATER_COLUMNS if name not in table})


def _distinct(answers: pd.DataFrame) -> Floats:
    """How many ratings each row counts as, toward the fewest that a flag needs. It is the number of its answers if the
    questions are unrelated, and 1 if they repeat one another. A question whose answers never vary counts as none.
    """
    alike = answers.corr().fillna(0).to_numpy() ** 2
    asked = answers.notna().to_numpy() * np.diag(alike)
    return (asked / (asked @ alike).clip(1)).sum(1)


def _by_itself(judged: Judged, questions: int) -> NDArray[np.str_]:
    """The flags that one question gives, if they stand a Bonferroni correction for the number of questions."""
    flag, ceiling = judged.table["flag"].to_numpy(str), judged.slopes.quantile(1 - 0.025 / questions)
    return np.where(ceiling < np.where(flag == "reversed", 0, ORDINARY), flag, "")


def _by_common_slope(judged: Sequence[Judged], worth: Floats, as_one: Floats) -> pd.DataFrame:
    """``rater_quality`` over all questions. A common slope misdescribes a rater who is careful on some questions and
    not on others, so they are judged by what most of the questions show.

    A rater whose answers to an item hang together far more than is usual has a view of it, and doesn't guess at each
    question. Their answers are worth only ``as_one`` rating an item, so a dissenter with few items stays unflagged.
    """
    if not judged:
        nothing = dict.fromkeys(_INTERVAL, np.nan) | dict.fromkeys(["dissents", "doubted", "shown"], False)
        return pd.DataFrame(nothing | {"flag": ""}, range(len(worth)))
    parts = [one.slopes for one in judged]
    slopes = Slopes.joined(parts)
    read_texts = np.array([one.traits.prior is not None for one in judged])[slopes.question]
    overlap = _overlap(slopes, parts)
    worth = np.where(overlap > _COHERENT * np.median(overlap[slopes.rater]), np.minimum(as_one, worth), worth)
    table = rater_quality(slopes.discounted(overlap), read_texts, worth)
    support = np.array([_support(one) for one in parts])
    spared = (support > _CAREFUL).sum(0) >= (support < _CARELESS).sum(0).clip(1)
    alone = np.array([_by_itself(one, len(judged)) for one in judged])
    random, inverted = ((alone == kind).sum(0) for kind in ("random", "reversed"))
    mostly = 2 * (random + inverted) > np.sum([one.table["enough"] for one in judged], axis=0)
    flag = table["flag"].mask(spared, "")
    flag = flag.mask(mostly & flag.eq("") & ~table["dissents"], np.where(inverted > random, "reversed", "random"))
    return table.assign(flag=flag, doubted=table["doubted"] & ~spared)


def _support(slopes: Slopes) -> Floats:
    """The log of how much likelier each rater's answers are if they follow the items than if they don't."""
    logs = slopes.logs(slopes.usual * np.array([1, 0, -1]))
    return (logs[:, 0] - logs[:, 1:].max(1)) * slopes.varies


def _overlap(slopes: Slopes, parts: Sequence[Slopes]) -> Floats:
    """For each rater, the larger of two estimates: from how the careful raters' scores are correlated across questions,
    and from their own scores. The first is steady where a rater's items are few. The second protects someone who sees
    an item differently and answers all of its questions accordingly.
    """
    (residual, variance), level, size = slopes.residuals(), slopes.level.mean * slopes.varying, len(slopes.overlap)
    ratings = [pd.DataFrame({"item": one.item, "rater": one.rater}) for one in parts]
    table, spread = (side_by_side(ratings, [one]) for one in (residual * level, np.sqrt(variance) * np.abs(level)))
    rater, score, deviation = (
        table.index.get_level_values("rater"),
        table.fillna(0).to_numpy(),
        spread.fillna(0).to_numpy(),
    )
    careful = score[(_support(slopes) > 0)[rater]]
    squares = (careful**2).T @ (careful != 0)
    correlation = (careful.T @ careful / np.sqrt(squares * squares.T + 1e-12)).clip(0)
    np.fill_diagonal(correlation, 1)

    def ratio(together: Floats, apart: Floats) -> Floats:
        return np.bincount(rater, together, size) / np.bincount(rater, (apart**2).sum(1), size).clip(1e-12)

    usual, own = ratio((deviation @ correlation * deviation).sum(1), deviation), ratio(score.sum(1) ** 2, score)
    return np.maximum(usual, own).clip(1)
