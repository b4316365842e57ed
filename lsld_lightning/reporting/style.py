"""The look of every figure: legible, colour-blind safe, and with users' text drawn as plain text."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#999999"]  # Okabe and Ito
MARKERS = ["o", "s", "^", "D", "v", "P", "X"]


def new_figure(width: float = 7.0, height: float = 4.0) -> Figure:
    """An empty figure, sized in inches, that needs no display."""
    mpl.rcParams.update(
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
    return Figure(figsize=(width, height), layout="constrained")


def shorten(label: object, most: int = 32) -> str:
    """A name on one line that is short enough for an axis."""
    text = " ".join(str(label).split())
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"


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
    slanted: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        if max(len(str(n)) for n in table.columns) > 7
        else {}
    )
    axes.set_xticks(range(table.shape[1]), [shorten(name) for name in table.columns], **slanted)
    axes.set_yticks(range(table.shape[0]), [shorten(name, 44) for name in table.index])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def look(place: int) -> dict[str, Any]:
    """How a series is drawn: told apart by its marker as well as its colour."""
    style = "-" if place < len(COLOURS) else "--"
    return {"color": COLOURS[place % len(COLOURS)], "marker": MARKERS[place % len(MARKERS)], "linestyle": style}
