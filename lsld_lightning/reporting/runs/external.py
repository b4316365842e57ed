"""Scoring another system's predictions on the folds and labels of our runs."""

import logging
from pathlib import Path

import pandas as pd

from lsld_lightning.data.groups import EVERYONE
from lsld_lightning.data.questions import QUESTION
from lsld_lightning.errors import InputError, listing
from lsld_lightning.evaluation.answers import item_measures, score_measures
from lsld_lightning.evaluation.majority import Thresholds
from lsld_lightning.evaluation.scores import merged, score_fold
from lsld_lightning.evaluation.shares import Opinions, describe_shares, observed_shares, rater_groups
from lsld_lightning.files import parsing
from lsld_lightning.files.parsing import category_key
from lsld_lightning.files.tables import read_table
from lsld_lightning.store.labels import protocol_label
from lsld_lightning.store.results import Result

log = logging.getLogger(__name__)


def score_external(path: Path, results: list[Result], encoding: str = "utf-8") -> list[Result]:
    """The file has ``item_id`` and ``probability``; ``rater_id`` if it predicts for each rater; and perhaps ``fold``.
    For runs with several questions it has ``question`` too, and gives a result for each that it names.

    It is scored against the run whose test ratings it covers most closely, under ``split=items`` where that fits.
    """
    given, asked = _read(path, encoding), {category_key(one.question): one.question for one in results}
    if QUESTION not in given or (list(asked) == [""] and given[QUESTION].nunique() == 1):
        if "" not in asked:
            raise InputError(f"{path} has no column {QUESTION!r}. Name each row's, from {listing(asked.values(), 30)}.")
        return [
            _scored(path, given.drop(columns=QUESTION, errors="ignore"), [one for one in results if not one.question])
        ]
    known = listing(filter(None, asked.values()), 30) or "one question each. Give a file for each"
    if unknown := set(given[QUESTION]) - (set(asked) - {""}):
        raise InputError(f"{path} names the questions {listing(unknown)}, and the runs have {known}.")
    return [
        _scored(path, rows.drop(columns=QUESTION), [one for one in results if one.question == asked[key]])
        for key, rows in given.groupby(QUESTION, sort=False)
    ]


def _scored(path: Path, given: pd.DataFrame, results: list[Result]) -> Result:
    keys = [name for name in ("item_id", "rater_id", "fold") if name in given]
    fits, results = [], [result for result in results if result.space.has_label and result.folds]
    if not results:
        raise InputError(
            f"{path} gives probabilities of a yes, and no run here has a yes-or-no question. Set dataset.threshold."
        )
    for result in {(result.test_sets, len(result.folds)): result for result in results}.values():
        tested = result.predictions()[["item_id", "rater_id", "fold", "label"]].astype({"label": "int8"})
        joined = tested.merge(given, "left", keys)
        lacking = joined.loc[joined["probability"].isna(), keys]
        unused = len(given) - len(joined[keys].drop_duplicates())
        rank = len(lacking) / len(joined), unused, result.about["settings"]["split"]["name"] != "items"
        fits.append((rank, result, joined, lacking))
    rank, reference, joined, lacking = min(fits, key=lambda fit: fit[0])
    if len(lacking):
        examples = listing((", ".join(map(str, row)) for row in lacking.drop_duplicates().to_numpy()), 3)
        raise InputError(
            f"{path} has no probability for {len(lacking):,} of the {len(joined):,} test ratings of "
            f"{reference.dataset} "
            f"({', '.join(keys)}: {examples}). It needs one for each row of a run's predictions.parquet."
        )
    if len({fit[1].dataset for fit in fits if fit[0] == rank}) > 1:
        raise InputError(f"{path} fits more than one data set here. Point runs= at the runs of the one that it is for.")
    split = {key: value for key, value in reference.about["departures"].items() if key.startswith("split.")}
    about = reference.about | {"model": "external", "departures": split, "values_n": None, "values_writer": None}
    about |= {"answers": reference.space.main.stored(), "probes": [], "learnt": True}
    external = Result(
        about | {"truncated_texts": 0},
        reference.dataset,
        protocol_label(split),
        f"{path.stem} (external)",
        question=reference.question,
    )
    log.info(
        "%s: scored on %s, %s. %s rows are not test ratings.", path, external.dataset, external.protocol, f"{rank[1]:,}"
    )
    everyone, parts = rater_groups({}, 1)[EVERYONE], []
    for fold, rows in joined.groupby("fold"):
        item, item_ids = pd.factorize(rows["item_id"])
        rows = rows.assign(item=item, rater=0, answer=rows["label"])
        shares = describe_shares(observed_shares(rows, everyone), Opinions.of(rows), EVERYONE, everyone, Thresholds({}))
        measures = item_measures(external.space, rows, Opinions.of(rows).answers, shares)
        measures[["wasserstein", "absolute_distance"]] *= 1 if reference.space.plain else float("nan")
        parts.append(shares.join(measures, on="item").assign(item_id=item_ids[shares["item"]], fold=fold))
        scores = score_fold(rows, shares, reference.folds[fold]["base_rate"])
        external.folds[fold] = {"fold": fold, **merged(scores, score_measures(measures))}
        external.folds[fold] |= {key: count for key, count in reference.folds[fold].items() if key == "unusual_items"}
    tables = {"predictions": joined, "distributions": pd.concat(parts), "items": reference.texts().reset_index()}
    external.sources = dict.fromkeys(external.folds, tables.__getitem__)
    return external


def _read(path: Path, encoding: str) -> pd.DataFrame:
    table = read_table(path, ["item_id", "probability"], optional=["rater_id", "fold", QUESTION], encoding=encoding)
    given = pd.DataFrame(
        {"item_id": parsing.ids(table["item_id"], path), "probability": parsing.numbers(table["probability"], path)}
    )
    if (bad := ~given["probability"].between(0, 1)).any():
        raise InputError(f"{path}, row {bad.idxmax()}: the probability is not between 0 and 1. Correct it.")
    if "rater_id" in table and table["rater_id"].str.strip().any():
        given["rater_id"] = parsing.ids(table["rater_id"], path)
    if "fold" in table:
        given["fold"] = parsing.numbers(table["fold"], path)
    if QUESTION in table:
        given[QUESTION] = parsing.category_keys(table[QUESTION])
    given = given.drop_duplicates()
    if (again := given.drop(columns="probability").duplicated()).any():
        raise InputError(
            f"{path}, row {again.idxmax()}: a second, different probability for one item and rater. Keep one, or add "
            "a rater_id column."
        )
    return given
