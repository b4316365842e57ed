"""What the texts show: the words that mark a subset, and the items that judges most disagree on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from lsld_lightning.data.judges.verdicts import MISSING, Judge, Verdicts, tally

_MOST_TEXTS = 20_000  # a subset; a larger one is sampled
_PRIOR_WORDS = 500


def marking_words(verdicts: Verdicts, top: int = 15) -> pd.DataFrame:
    """Each subset's words with the highest z-score of log-odds against the other subsets, with the whole corpus as a
    prior (Monroe, Colaresi and Quinn 2008). A word counts once a text, and English stop words are left out.
    """
    parts, rng = verdicts.parts("subset"), np.random.default_rng(0)
    empty = pd.DataFrame(columns=["subset", "word", "z", "texts"])
    if len(parts) < 2 or "text" not in verdicts.items:
        return empty
    samples = [rng.permutation(rows)[:_MOST_TEXTS] for rows in parts.values()]
    counter = CountVectorizer(binary=True, stop_words="english", token_pattern=r"\b[^\W\d_]{3,}\b", min_df=2)
    try:
        found = counter.fit_transform(verdicts.items["text"].iloc[np.concatenate(samples)].fillna(""))
    except ValueError:  # no word occurs twice
        return empty
    total, start, tables = np.asarray(found.sum(0))[0], 0, []
    prior = _PRIOR_WORDS * total / total.sum()
    for subset, rows in zip(parts, samples, strict=True):
        inside = np.asarray(found[start : start + len(rows)].sum(0))[0]
        ours, theirs, start = inside + prior, total - inside + prior, start + len(rows)
        z = np.log((ours / (ours.sum() + 1 - ours)) / (theirs / (theirs.sum() + 1 - theirs))) / np.sqrt(
            1 / ours + 1 / theirs
        )
        table = pd.DataFrame({"subset": subset, "word": counter.get_feature_names_out(), "z": z, "texts": inside})
        tables.append(table[table["z"] > 0].nlargest(top, "z"))
    return pd.concat(tables)


def sharpest_disagreements(verdicts: Verdicts, machine: Judge, groups: Sequence[Judge], top: int = 5) -> pd.DataFrame:
    """For each group, the items that only it flags and that only ``machine`` flags, the widest gap in score first.

    Where gaps are equal, an item on which more groups side against the machine comes first.
    """
    flags, votes = tally(group.verdict for group in groups)
    tables = []
    for group in groups:
        ours, theirs = (one.verdict if one.score is None else one.score for one in (group, machine))
        for side, name in ((1, group.name), (0, machine.name)):
            rows = np.flatnonzero((group.verdict == side) & (machine.verdict != side) & (machine.verdict != MISSING))
            allies = flags[rows] if side else (votes - flags)[rows]
            rows = rows[np.lexsort((-allies, -np.abs(ours[rows] - theirs[rows])))[:top]]
            shown = verdicts.items.iloc[rows].filter(["item_id", "text"])
            scores = {"group_score": ours[rows], "machine_score": theirs[rows]}
            tables.append(pd.DataFrame({"group": group.name, "flagged_by": name, **scores}, shown.index).join(shown))
    return pd.concat(tables)
