"""The look of every figure: legible, colour-blind safe, and with users' text drawn as plain text."""

from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from os.path import commonprefix
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#999999"]  # Okabe and Ito
MARKERS = ["o", "s", "^", "D", "v", "P", "X"]


def styled() -> AbstractContextManager[None]:
    """Around the drawing and saving of figures. The user's own Matplotlib settings come back afterwards."""
    return mpl.rc_context(
        {
            "text.parse_math": False,  # a "$" in a group's name is a dollar sign
            "font.size": 10,
            "axes.titlesize": 11,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": f"cycler(color={COLOURS})",
            "legend.frameon": False,
            "legend.fontsize": 9,
            "image.cmap": "Blues",
            "pdf.fonttype": 42,
        }
    )


def new_figure(width: float = 7.0, height: float = 4.0) -> Figure:
    """An empty figure, sized in inches, that needs no display."""
    return Figure(figsize=(width, height), layout="constrained")


def shorten(label: object, most: int = 32) -> str:
    """A name on one line that is short enough for an axis."""
    text = " ".join(str(label).split())
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"


def short_names(labels: Iterable[object], most: int = 32) -> list[str]:
    """Names for an axis or a legend, each shortened so that it can still be told from the others.

    >>> short_names(["Lives in a city, and rents", "Lives in a city, and owns", "Farm"], 16)
    ['Lives…rents', 'Lives…owns', 'Farm']
    """
    whole = [" ".join(str(label).split()) for label in labels]
    short = {name: shorten(name, most) for name in whole}
    for label, count in Counter(short.values()).items():
        if count > 1:  # they start alike, so show where they part
            alike = [name for name in short if short[name] == label]
            shared = commonprefix(alike)  # noqa: RUF071 (these are no paths)
            start = len(shared) - len(shared.rpartition(" ")[2][-4:])
            head = shorten(shared, most // 3 + 1)
            short |= {name: head + shorten(name[start:], most - len(head)) for name in alike}
    counts, numbers = Counter(short.values()), {name: number for number, name in enumerate(short, 1)}
    return [short[name] if counts[short[name]] == 1 else f"{short[name]} #{numbers[name]}" for name in whole]


def heat_map(axes: Axes, table: pd.DataFrame, digits: str = ".2f", limits: tuple[float, float] | None = None) -> None:
    """A table as coloured cells, each with its number. An undefined cell stays blank."""
    values = table.to_numpy(float)
    low, high = limits or (None, None)
    image = axes.imshow(values, aspect="auto", vmin=low, vmax=high)
    size = 9 if values.shape[1] <= 12 else 7
    for (row, column), value in np.ndenumerate(values):
        if np.isfinite(value):
            colour = "white" if np.asarray(image.norm(value)) > 0.6 else "black"
            axes.text(column, row, f"{value:z{digits}}", ha="center", va="center", color=colour, fontsize=size)
    long = max(len(str(name)) for name in table.columns) > 7
    slanted: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if long else {}
    axes.set_xticks(range(table.shape[1]), short_names(table.columns), **slanted)
    axes.set_yticks(range(table.shape[0]), short_names(table.index, 56))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def headed_rows(axes: Axes, descriptors: pd.Series, groups: pd.Series, raters: pd.Series) -> np.ndarray:
    """Label a row for each group, with its raters in brackets, under its descriptor. Returns the rows."""
    first = (descriptors != descriptors.shift()).to_numpy()
    rows = np.arange(len(groups)) + first.cumsum()
    names = groups.groupby(descriptors, sort=False).transform(lambda some: short_names(some, 40))
    sizes = ["" if pd.isna(count) else f" ({count:,})" for count in raters]
    axes.set_yticks([*(rows[first] - 1), *rows], [*short_names(descriptors[first], 40), *(names + sizes)])
    for label, row in zip(axes.get_yticklabels(), rows[first] - 1, strict=False):
        label.set_fontweight("bold")
        axes.axhline(row, color="#e4e4e4", linewidth=1, zorder=0)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(rows[-1] + 0.7, -0.7)
    return rows


def look(index: int) -> dict[str, Any]:
    """How a series is drawn: told apart by its marker as well as its colour."""
    style = "-" if index < len(COLOURS) else "--"
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)], "linestyle": style}
