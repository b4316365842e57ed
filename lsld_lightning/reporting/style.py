"""The look of every figure: legible, colour-blind safe, and with users' text drawn as plain text."""

import matplotlib as mpl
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
            "image.cmap": "cividis",
            "pdf.fonttype": 42,
        }
    )
    return Figure(figsize=(width, height), layout="constrained")


def shorten(label: object, most: int = 32) -> str:
    """A name on one line that is short enough for an axis."""
    text = " ".join(str(label).split())
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"
