"""Reading a data set's own split, from a column or from the names of its files."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import pandas as pd

from lsld_lightning.errors import InputError, listing
from lsld_lightning.files import parsing

_SPELLINGS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def sides_by_name(sources: Sequence[object]) -> list[str]:
    """Each file's side, if every name says one, and both train and test are among them; otherwise nothing.

    >>> sides_by_name(["data/posts_train.csv", "data/Test.csv.gz"]), sides_by_name(["train.csv", "contest.csv"])
    (['train', 'test'], [])
    """
    sides = [side_in_name(source) for source in sources]
    return sides if all(sides) and {"train", "test"} <= set(sides) else []


def side_in_name(source: object) -> str:
    """Empty unless the file's name says exactly one."""
    words = re.findall(r"[a-z]+", PurePath(str(source)).name.lower())
    named = {_SPELLINGS[word] for word in words if word in _SPELLINGS}
    return named.pop() if len(named) == 1 else ""


def item_sides(item_ids: pd.Series, cells: pd.Series, path: str) -> pd.Series:
    """Each item's side, by its id. It may be given on one of the item's rows alone."""
    keys = parsing.category_keys(cells)
    given = (keys != "").to_numpy()
    if (unknown := ~keys.isin(_SPELLINGS) & (given | ~item_ids.isin(item_ids[given]).to_numpy())).any():
        raise InputError(
            f"{path}, row {unknown.idxmax()}: {cells.name!r} has {listing(cells[unknown].unique())}. Write train, dev "
            "or test for every item, or rename the values with dataset.replace."
        )
    sides = pd.DataFrame({"item": item_ids.array, "side": keys.map(_SPELLINGS).array})[given].drop_duplicates()
    if (again := sides["item"].duplicated()).any():
        item = sides.loc[again, "item"].iloc[0]
        raise InputError(
            f"{path}, row {cells.index[again.idxmax()]}: item {item!r} is in both "
            f"{' and '.join(sides.loc[sides['item'] == item, 'side'][:2])}. Keep each item on one side, or give each "
            "side's items their own ids. To test on hidden ratings of known items, use split=ratings."
        )
    return sides.set_index("item")["side"]
