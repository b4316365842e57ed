"""What `review` claims of a study, against its truth."""

import numpy as np
import pandas as pd

from benchmarks.designs.simulator import Study
from lsld_lightning import run_review

_SEATS = 50
_RARE = 0.15  # of a rater's own items: a constant rater in a harmless queue gives the answers that anyone would


def score(study: Study, texts: bool = False) -> dict[str, float | tuple[float, float]]:
    """A pair is a count and what it is a share of, which are summed over trials."""
    seats = _SEATS if study.hidden is None else int(np.median(study.hidden))
    found = run_review(study.data, budget=0, seats=seats, text_prior={"use": texts})
    table, given, space = found.consensus, study.data.labelled, study.data.space
    named = pd.Index(space.names).get_indexer(table["majority"].astype(str))
    counts = pd.crosstab(given["item"], given["answer"]).reindex(columns=range(space.size), fill_value=0).to_numpy()
    true, voted = _winners(study.truth, space.ordered), _winners(counts, space.ordered)
    decided = true.max(1) == 1
    right, clear = true[np.arange(len(true)), named][decided], (table["status"] == "clear")[decided]
    flagged = (found.raters["flag"] != "").to_numpy()
    return {
        "majority less the vote": right.mean() - (true * voted).sum(1)[decided].mean(),
        "clear items that are right": (right[clear].sum(), clear.sum()),
        "confidence less accuracy": table["confidence"][decided].mean() - right.mean(),
        "coverage": _covered(study, table, named, found.raters.get("counted", ~flagged)).mean(),
        "honest raters flagged": (flagged[study.kinds == "honest"].sum(), (study.kinds == "honest").sum()),
        "constant raters found": (flagged[(findable := _findable(study).to_numpy())].sum(), findable.sum()),
        "page with a group finding": float(len(found.differences) > 0),
        "random raters found": (flagged[study.kinds == "random"].sum(), (study.kinds == "random").sum()),
        "accuracy": right.mean(),
        "clear": clear.mean(),
    }


def _winners(weights: np.ndarray, ordered: bool) -> np.ndarray:
    """[items, answers]: the median, or else the most common answer. Those that tie share the credit."""
    shares = weights / weights.sum(1, keepdims=True)
    upto = shares.cumsum(1)
    median = (upto >= 0.5 - 1e-9) & (upto - shares <= 0.5 + 1e-9) & (shares > 0)
    wins = median if ordered else shares == shares.max(1, keepdims=True)
    return wins / wins.sum(1, keepdims=True)


def _covered(study: Study, table: pd.DataFrame, named: np.ndarray, counted: np.ndarray) -> pd.Series:
    """An interval is for a panel drawn from the raters who were counted, of whom some may be careless."""
    size, kept = study.truth.shape[1], study.kinds[counted]
    answers = {"honest": study.truth, "constant": np.eye(size)[0], "random": np.full(size, 1 / size)}
    panel = sum((kept == kind).mean() * own for kind, own in answers.items())
    if study.hidden is None:
        panel = np.random.default_rng(0).multinomial(_SEATS, panel.clip(0) / panel.sum(1, keepdims=True)) / _SEATS
    share = panel @ np.linspace(0, 1, size) if study.data.space.ordered else panel[np.arange(len(panel)), named]
    return (table["low"] - 1e-9 <= share) & (share <= table["high"] + 1e-9)


def _findable(study: Study) -> pd.Series:
    """Constant raters with 30 ratings, and with three honest colleagues who can show what their items are like."""
    given = study.data.labelled
    own = pd.Series(1 - study.truth[given["item"], 0]).groupby(given["rater"].to_numpy())
    met = given.merge(given[study.kinds[given["rater"]] == "honest"], on="item").groupby("rater_x")["rater_y"].nunique()
    watched = met.reindex(range(len(study.kinds))) >= 3
    return (study.kinds == "constant") & (own.size() >= 30) & (own.mean() >= _RARE) & watched
