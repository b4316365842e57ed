"""Figures of an audit."""

from collections.abc import Sequence
from textwrap import fill
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lsld_lightning.agreement.judges import CELLS
from lsld_lightning.agreement.raters import MATCHES
from lsld_lightning.data.groups import in_order
from lsld_lightning.data.words import Words
from lsld_lightning.reporting.style import COLOURS, headed_rows, heat_map, look, new_figure, short_names, shorten
from lsld_lightning.reporting.tables import gap_names

_PANELS_A_ROW = 4


class Panel(NamedTuple):
    title: str
    gaps: pd.DataFrame
    words: Words


def gap_chart(gaps: pd.DataFrame, words: Words) -> Figure:
    """Every group's gap with its interval, under a heading for each descriptor."""
    figure = new_figure(8.2, 0.9 + 0.235 * (len(gaps) + gaps["descriptor"].nunique()))
    axes = figure.subplots()
    rows = headed_rows(axes, gaps["descriptor"], gap_names(gaps), gaps["raters"])
    _draw_gaps(axes, gaps, rows, words)
    axes.set(xlabel=f"Gap to other raters, in {shorten(words.unit, 52)}")
    return figure


def gap_panels(panels: Sequence[Panel]) -> Figure:
    """The gaps of several questions side by side, with each group in the same row of all."""
    keys, lines = ["descriptor", "group"], -(-len(panels) // _PANELS_A_ROW)
    every = pd.concat(panel.gaps[keys] for panel in panels).groupby("descriptor", sort=False)["group"]
    groups = pd.DataFrame([(by, name) for by, names in every for name in in_order(names)], columns=keys)
    columns, longest = -(-len(panels) // lines), min(40, groups.map(len).max(axis=None))
    figure = new_figure(0.6 + 0.08 * longest + 2.4 * columns, lines * (1.2 + 0.235 * (len(groups) + every.ngroups)))
    titles = short_names([panel.title for panel in panels], 26)
    for index, (panel, title) in enumerate(zip(panels, titles, strict=True)):
        axes = figure.add_subplot(lines, columns, index + 1)
        rows = headed_rows(axes, groups["descriptor"], groups["group"], pd.Series(np.nan, groups.index))
        _draw_gaps(axes, panel.gaps, panel.gaps[keys].merge(groups.assign(row=rows), "left")["row"], panel.words)
        axes.set_title(title)
        axes.set_xlabel(fill(shorten(panel.words.unit, 56), 30), fontsize=8)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        if index % columns:
            axes.set_yticks([])
    return figure


def _draw_gaps(axes: Axes, gaps: pd.DataFrame, rows: np.ndarray | pd.Series, words: Words) -> None:
    axes.axvline(0, color="grey", linestyle=":")
    colours = np.where(gaps["finding"], COLOURS[4], COLOURS[0])
    points = words.factor * gaps[["gap", "gap_low", "gap_high"]]
    axes.hlines(rows, points["gap_low"], points["gap_high"], colors=colours.tolist())
    axes.scatter(
        points["gap"], rows, c=np.where(gaps["finding"], colours, "white"), edgecolors=colours.tolist(), zorder=3
    )


def with_votes(name: str, votes: float) -> str:
    return name if pd.isna(votes) else f"{name} ({votes:.1f} votes)"


def kappa_map(
    pairs: pd.DataFrame, rates: pd.Series, judges: Sequence[str], title: str, votes: pd.Series | None = None
) -> Figure:
    """One subset's pairs. Each judge's flag rate and votes an item stand beside its name, where it has them."""
    table = pairs.pivot(index="judge_a", columns="judge_b", values="kappa").reindex(index=judges, columns=judges)
    table = table.combine_first(table.T).loc[list(judges), list(judges)]
    table.index = [
        with_votes(short, np.nan if votes is None else votes[name])
        + ("" if pd.isna(rates[name]) else f"  {rates[name]:.0%}")
        for name, short in zip(judges, short_names(judges), strict=True)
    ]
    longest = max(map(len, table.index))
    figure = new_figure(1.6 + 0.075 * longest + 0.46 * len(judges), 0.9 + 0.045 * longest + 0.33 * len(judges))
    axes = figure.subplots()
    heat_map(axes, table, limits=(0, 1))
    axes.set_title(shorten(title, 50))
    return figure


def confusion_matrices(pairs: pd.DataFrame) -> Figure:
    columns = min(4, len(pairs))
    rows = -(-len(pairs) // columns)
    figure = new_figure(2.9 * columns, 2.3 * rows)
    figure.set_layout_engine("constrained", h_pad=0.12, w_pad=0.12)
    judges = list(dict.fromkeys([*pairs["judge_a"], *pairs["judge_b"]]))
    names = dict(zip(judges, short_names(judges, 22), strict=True))
    for index, pair in enumerate(pairs.to_dict("records"), 1):
        axes, sides = figure.add_subplot(rows, columns, index), ["pass", "flag"]
        shares = np.reshape([pair[cell] for cell in CELLS], (2, 2)) / pair["n"]
        heat_map(axes, pd.DataFrame(shares, sides, sides), ".0%", (0, 1))
        kappa = "undefined" if pd.isna(pair["kappa"]) else f"{pair['kappa']:z.2f}"
        a, b = (with_votes(names[pair[f"judge_{side}"]], pair[f"votes_{side}"]) for side in "ab")
        axes.set(ylabel=a.replace(" (", "\n("), xlabel=b, title=f"kappa {kappa}, n = {pair['n']:,}")
    return figure


def offense_histogram(scores: pd.DataFrame) -> Figure:
    figure = new_figure(5.5, 3.2)
    axes = figure.subplots()
    axes.bar(scores["offense_score"], scores["share"], yerr=_errors(scores, "share"))
    axes.set(xlabel="Machines that flag the item", ylabel="Items", xticks=scores["offense_score"])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def lines(table: pd.DataFrame, series: str, x: str, y: str, x_title: str, y_title: str) -> Figure:
    """A line for each of ``series``, in a band from ``low`` to ``high``."""
    figure = new_figure(6.4, 3.8)
    axes, steps = figure.subplots(), pd.Index(table[x].unique())
    for index, (_, rows) in enumerate(table.groupby(series, sort=False)):
        axes.plot(steps.get_indexer(rows[x]), rows[y], markersize=4, **look(index))
        axes.fill_between(
            steps.get_indexer(rows[x]), rows["low"], rows["high"], color=look(index)["color"], alpha=0.12, lw=0
        )
    ticks = range(0, len(steps), -(-len(steps) // 10))
    axes.set_xticks(ticks, [str(steps[tick]) for tick in ticks], rotation=30 * (len(str(steps[0])) > 4))
    axes.set(xlabel=x_title, ylabel=y_title)
    figure.legend(axes.lines, short_names(table[series].unique(), 26), loc="outside lower center", ncols=3)
    return figure


def dots(table: pd.DataFrame, names: Sequence[str], value: str, title: str) -> Figure:
    """A row for each estimate, with its interval."""
    figure = new_figure(6.4, 0.9 + 0.27 * len(table))
    axes = figure.subplots()
    axes.errorbar(table[value], range(len(table)), xerr=_errors(table, value), fmt="o", color=COLOURS[0])
    _name_rows(axes, names)
    axes.set(xlabel=title, xlim=(min(0, table["low"].min()), None))
    return figure


def match_histograms(scores: pd.DataFrame) -> Figure:
    names = in_order(scores["group"])
    groups = [
        (short, scores[scores["group"] == name]) for name, short in zip(names, short_names(names, 18), strict=True)
    ]
    figure = new_figure(9, 0.7 + 1.15 * len(groups))
    grid = figure.subplots(len(groups), len(MATCHES), sharex=True, sharey="row", squeeze=False)
    for index, (row, (group, members)) in enumerate(zip(grid, groups, strict=True)):
        for axes, name in zip(row, MATCHES, strict=True):
            axes.hist(members[name].dropna(), np.linspace(0, 1, 11), color=look(index)["color"], edgecolor="white")
        row[0].set_ylabel(group, rotation=0, ha="right")
    for top, bottom, name in zip(grid[0], grid[-1], MATCHES, strict=True):
        top.set_title(f"With {name.replace('_', ' ')}")
        bottom.set_xlabel("Match score")
    return figure


def answer_bars(answers: pd.DataFrame, question: str) -> Figure:
    shares = answers.pivot(index="group", columns="answer", values="share").loc[in_order(answers["group"])]
    figure = new_figure(6.4, 1.3 + 0.35 * len(shares) + 0.12 * shares.shape[1])
    axes = figure.subplots()
    for index, answer in enumerate(shares):
        axes.barh(
            range(len(shares)), shares[answer], left=shares.iloc[:, :index].sum(axis=1), color=look(index)["color"]
        )
    _name_rows(axes, list(shares.index))
    axes.set(title=shorten(question, 50), xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    handles = [bars[0] for bars in axes.containers]
    figure.legend(handles, short_names(shares.columns, 34), loc="outside lower center", ncols=2)
    return figure


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), short_names(names, 52))
    axes.set_ylim(len(names) - 0.5, -0.5)


def _errors(table: pd.DataFrame, value: str) -> np.ndarray:
    return np.array([table[value] - table["low"], table["high"] - table[value]]).clip(0)
