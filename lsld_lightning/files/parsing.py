"""Reading meaning out of text cells: ids, numbers, categories, dates and texts."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning import limits
from lsld_lightning.errors import InputError

_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_ESCAPE = re.compile(r"""\\(u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|x[0-9a-fA-F]{2}|[nrt"'/\\])""")


def header_key(name: str) -> str:
    """What two spellings of one heading have in common.

    >>> header_key(" Item ID") == header_key("item_id")
    True
    """
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", name)).casefold()


def category_key(value: str) -> str:
    """What two spellings of one label or descriptor value have in common.

    >>> category_key(" Gen  Z"), category_key("1,0"), category_key("2.50")
    ('gen z', '1', '2.5')
    """
    key = text_identity(value)
    key = key.removesuffix(".") or key
    if re.fullmatch(r"-?\d+(\.\d+|,\d{1,2})", key):
        return key.replace(",", ".").rstrip("0").rstrip(".")
    return key


def category_keys(cells: pd.Series) -> pd.Series:
    codes, values = pd.factorize(cells)
    return pd.Series(pd.array([category_key(value) for value in values], "str").take(codes), cells.index)


def categories(cells: pd.Series) -> pd.Series:
    """Give every spelling of a value its most common one. An empty cell stays ""."""
    spelling: dict[str, str] = {}
    for value, _ in sorted(cells.value_counts().items(), key=lambda pair: (-pair[1], pair[0])):
        key = category_key(value)
        spelling.setdefault(key, key if re.fullmatch(r"-?[\d.]+", key) else " ".join(value.split()))
    return category_keys(cells).map(spelling).astype("str")


def ids(cells: pd.Series, path: str | Path) -> pd.Series:
    """Ids as typed, less surrounding spaces. None may be empty."""
    stripped = cells.str.strip()
    if (empty := stripped == "").any():
        raise InputError(f"{path}, row {empty.idxmax()}: {cells.name!r} is empty. Fill it in, or remove the row.")
    return stripped


def numbers(cells: pd.Series, path: str | Path) -> pd.Series:
    """Numbers with a decimal point or a decimal comma; NaN for an empty cell or a usual spelling of "missing"."""
    text = cells.str.strip().str.replace("\N{MINUS SIGN}", "-")
    commas = text[text.str.contains(",", regex=False)]
    if len(commas) and commas.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}").all():
        raise InputError(
            f"{path}, row {commas.index[0]}: {commas.iloc[0]!r} in {cells.name!r} could hold a decimal comma or a "
            "thousands separator. Write numbers with a decimal point and no grouping."
        )
    text = text.str.replace(",", ".", regex=False)
    valid = text.str.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
    parsed = text.where(valid).str.lstrip("+").astype("float64[pyarrow]").astype(float)
    if (bad := ~np.isfinite(parsed) & ~text.str.lower().isin(_NO_NUMBER)).any():
        raise InputError(
            f"{path}, row {bad.idxmax()}: {cells[bad].iloc[0]!r} in {cells.name!r} is not a number. "
            "Correct it, or leave the cell empty."
        )
    return parsed


def dates(cells: pd.Series, path: str | Path, date_format: str | None = None) -> pd.Series:
    """Times in UTC; NaT for an empty cell. Where the column can't show whether day or month comes first, it asks."""
    text = cells.str.strip()
    parsed = pd.to_datetime(text, format=date_format or "ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    rest = text[parsed.isna() & (text != "")]
    if len(rest) and not date_format:
        first, second = rest.str.extract(r"^(\d{1,2})[./-](\d{1,2})[./-]\d{2}").dropna().astype(int).T.to_numpy()
        if (first != second).any() and (first > 12).any() == (second > 12).any():
            raise InputError(
                f"{path}, row {rest.index[0]}: in {cells.name!r}, dates such as {rest.iloc[0]!r} don't show whether "
                "the "
                "day or the month comes first. Write them as 2024-02-01, or set 'dataset.date_format=\"%d/%m/%Y\"'."
            )
        whole = text.where(text.isin(rest) & ~text.str.fullmatch(r"[-\d]{1,7}"))  # a bare number is no date
        guessed = pd.to_datetime(whole, format="mixed", dayfirst=bool((first > 12).any()), errors="coerce", utc=True)
        parsed = parsed.where(parsed.notna(), guessed.dt.as_unit("us").array)
    if (bad := parsed.isna() & (text != "")).any():
        raise InputError(
            f"{path}, row {bad.idxmax()}: {text[bad].iloc[0]!r} in {cells.name!r} is not a date. Write it as "
            "2024-02-01, leave it empty, or set dataset.date_format."
        )
    return parsed.dt.tz_localize(None)


def replaced(table: pd.DataFrame, rules: Mapping[str, Sequence[tuple[str, str]]]) -> pd.DataFrame:
    """Apply each column's regular expression replacements, in order."""
    for name, pairs in rules.items():
        for pattern, replacement in pairs if name in table else ():
            try:
                table[name] = table[name].str.replace(re.compile(pattern), replacement, regex=True)
            except re.error as error:
                raise InputError(f"dataset.replace: {pattern!r} can't be applied ({error}). Correct it.") from error
    return table


def unescaped(text: str) -> str:
    r"""A text that was saved with the backslash escapes of JSON or Python, as it was written.

    >>> unescaped(r"It\u2019s \"fine\" \ud83d\ude02 C:\dos") == 'It\u2019s "fine" \U0001f602 C:\\dos'
    True
    """
    plain = _ESCAPE.sub(lambda found: found[0].replace("\\/", "/").encode().decode("unicode_escape"), text)
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins the halves of an emoji


def texts(cells: pd.Series, path: str | Path) -> pd.Series:
    """Texts as typed, once none is past the length limit."""
    if (long := cells.str.len() > limits.TEXT_CHARACTERS).any():
        raise InputError(
            f"{path}, row {long.idxmax()}: {cells.name!r} is longer than the limit of {limits.TEXT_CHARACTERS:,} "
            "characters. Shorten or split the text."
        )
    return cells


def join_segments(table: pd.DataFrame, segments: Sequence[str]) -> list[str]:
    """Each row's whole text: its non-empty segments, a line apart."""
    columns = [table[name].str.strip().tolist() for name in segments] or [[""] * len(table)]
    return ["\n".join(filter(None, parts)) for parts in zip(*columns, strict=True)]


def single_spaced(text: str) -> str:
    """A text with each run of white space as one space, since copies of one text often differ only in that."""
    return " ".join(text.split())


def text_identity(text: str) -> str:
    """What the copies of one text have in common, whatever their spacing, letter case and Unicode form.

    >>> text_identity("Go  AWAY\\n") == text_identity("go away")
    True
    """
    return single_spaced(unicodedata.normalize("NFKC", text)).casefold()


def text_keys(texts: Iterable[str]) -> NDArray[np.int64]:
    """A number for each text, exactly as it is written. Checkpoints store these, so the recipe must never change."""
    return np.frombuffer(b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts), "<i8").astype(np.int64)


def text_hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    """The key of each text's identity, which its copies share. Checkpoints store these too."""
    return text_keys(map(text_identity, texts))
