"""Figures of a review."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lsld_lightning.reporting.style import COLOURS, MARKERS, new_figure, shorten
from lsld_lightning.reviewing.result import CLEAR, CONTESTED, UNCERTAIN, Goal

_KINDS = {"not flagged": 7, "dissents with others": 2, "constant": 0, "random": 1, "reversed": 4}


def rater_map(raters: pd.DataFrame, dissenters: list[str]) -> Figure:
    figure = new_figure(7.6, 4.2)
    axes, across = figure.subplots(), "strictness" if raters["strictness"].notna().any() else "ratings"
    kind = raters["flag"].replace("", "not flagged").mask(raters["rater_id"].isin(dissenters), "dissents with others")
    for level in (0, 1):
        axes.axhline(level, color="grey", linestyle=":", linewidth=1)
    for index, (name, colour) in enumerate(_KINDS.items()):
        if len(rows := raters[kind == name]):
            axes.scatter(
                rows[across],
                rows["discrimination"].fillna(0),
                s=26 if index else 14,
                alpha=0.9 if index else 0.5,
                color=COLOURS[colour],
                marker=MARKERS[index],
                linewidths=0,
                label=f"{name} ({len(rows):,})",
                rasterized=len(rows) > 2000,
            )
    axes.set(xlabel=across.capitalize(), ylabel="Discrimination")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure


def status_histogram(consensus: pd.DataFrame, measure: str) -> Figure:
    figure = new_figure(7.6, 3.4)
    axes, colours = figure.subplots(), {CLEAR: COLOURS[0], UNCERTAIN: COLOURS[7], CONTESTED: COLOURS[4]}
    rates = [consensus.loc[consensus["status"] == status, "rate"].to_numpy() for status in colours]
    labels = [f"{status} ({len(some):,})" for status, some in zip(colours, rates, strict=True)]
    bins = np.linspace(0, 1, 21).tolist()
    axes.hist(rates, bins, stacked=True, color=list(colours.values()), label=labels, edgecolor="white")
    axes.set(xlabel=f"Estimated {shorten(measure, 64)}", ylabel="Items", xlim=(0, 1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure


def outlook(table: pd.DataFrame, goal: Goal, mistakes: str) -> Figure:
    figure = new_figure(6.2, 3.2)
    axes = figure.subplots()
    axes.plot(table["ratings"], table["error"])
    title = mistakes.capitalize() if goal == "majority" else "Typical error of a share"
    axes.set(xlabel="Further ratings, in the order of next.csv", ylabel=title, ylim=(0, None), xlim=(0, len(table) - 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if goal == "share":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
