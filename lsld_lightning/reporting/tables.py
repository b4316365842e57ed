"""Tables for the terminal, Markdown and LaTeX, with users' text kept as text."""

import re
from collections.abc import Iterable
from numbers import Integral, Real

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

UNDEFINED = "\N{EN DASH}"

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    UNDEFINED: "--",
}


def format_cell(cell: object) -> str:
    if pd.isna(cell):
        return UNDEFINED
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, Integral):
        return f"{cell:,}"
    return f"{cell:z.3f}" if isinstance(cell, Real) else str(cell)


def print_table(table: pd.DataFrame, title: str = "") -> None:
    header, *rows = _lines(table)
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name in header:
        shown.add_column(Text(name), overflow="fold")
    for row in rows:
        shown.add_row(*map(Text, row))
    console = Console()
    (console if console.is_terminal else Console(width=200)).print(Text(f"\n{title}", "bold"), shown, "", sep="\n")


def to_markdown(table: pd.DataFrame) -> str:
    header, *rows = ([re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", cell) for cell in line] for line in _lines(table))
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, ["---"] * len(header), *rows])


def to_latex(table: pd.DataFrame) -> str:
    """A ``tabular`` that needs the booktabs package."""
    escapes = str.maketrans(_LATEX)
    header, *rows = (" & ".join(cell.translate(escapes) for cell in line) + r" \\" for line in _lines(table))
    begin = r"\begin{tabular}{" + "l" * table.shape[1] + "}"
    return "\n".join([begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def _lines(table: pd.DataFrame) -> list[list[str]]:
    """The header and the rows, each cell on one line and free of control characters."""
    lines = [table.columns, *table.itertuples(index=False)]
    return [[re.sub(r"[\s\x00-\x1f]+", " ", format_cell(cell)) for cell in line] for line in lines]


def with_interval(
    value: Iterable[float], low: Iterable[float], high: Iterable[float], digits: str = ".2f"
) -> list[str]:
    """
    >>> with_interval([0.5], [0.25], [0.75])
    ['0.50 [0.25, 0.75]']
    """
    return [
        UNDEFINED
        if pd.isna(middle)
        else f"{middle:{digits}}" + ("" if pd.isna(a) else f" [{a:{digits}}, {b:{digits}}]")
        for middle, a, b in zip(value, low, high, strict=True)
    ]


def intervals_joined(table: pd.DataFrame, value: str, digits: str = ".2f", prefix: str = "") -> pd.DataFrame:
    """The table with a value and its interval, from ``PREFIXlow`` and ``PREFIXhigh``, in one column."""
    low, high = f"{prefix}low", f"{prefix}high"
    return table.assign(**{value: with_interval(table[value], table[low], table[high], digits)}).drop(
        columns=[low, high]
    )


def gap_names(gaps: pd.DataFrame) -> pd.Series:
    """Each row's group and, with classes, the answer."""
    return gaps["group"] + (", " + gaps["answer"]).where(gaps["answer"] != "", "")
