"""Replay a data set, revealing only the ratings that next.csv asks for.

python -m benchmarks.review_replay [--draws 3] [--reads texts] [--figure FILE]

Half of each item's ratings can be revealed, and the majority of the other half is the truth. Every item starts with one
rating. Each round then buys one for every four items: from the group that is asked for if the item has such a rating
left, and otherwise from any. Uniform allocation under the same model shows how much of the gain is the selection's.
"""

import argparse
from collections.abc import Iterator

import pandas as pd

from benchmarks.reviewed import DATASETS, Reviewed, accuracy
from lsld_lightning.reporting.style import look, new_figure, styled
from lsld_lightning.reporting.tables import print_table
from lsld_lightning.reviewing.result import Review

MOST = 5  # ratings an item, on average
VOTES = (1, 2, 3, 4, 5, 7, 9)


def replay(study: Reviewed, seed: int, reads: str) -> Iterator[tuple[str, float, float]]:
    ratings, items = study.shuffled(seed), len(study.data.items)
    on_offer = 2 * ratings["turn"] < ratings.groupby("item")["turn"].transform("size")
    offered, truth = ratings[on_offer], ratings[~on_offer].groupby("item")["label"].mean().to_numpy()
    for votes in VOTES:
        first = offered[offered["turn"] < votes]
        yield "a vote", votes, accuracy(first.groupby("item")["label"].mean().to_numpy(), truth)
        yield "review, uniform", votes, accuracy(study.review(first, reads).consensus["majority"].to_numpy(), truth)
    shown = offered[offered["turn"] < 1]
    for step in range(4, 4 * MOST + 1):
        # More is asked for than is bought, since an item may have no rating left to reveal.
        found = study.review(shown, reads, budget=2 * items)
        yield "review, as next.csv asks", step / 4, accuracy(found.consensus["majority"].to_numpy(), truth)
        bought = _bought(study, found, offered.drop(shown.index), (step + 1) * items // 4 - len(shown))
        shown = pd.concat([shown, offered.loc[bought]])


def _bought(study: Reviewed, found: Review, left: pd.DataFrame, budget: int) -> list[int]:
    group = study.data.groups(found.descriptor).to_numpy()[left["rater"]]
    stock: dict[str, dict[int, str]] = {item_id: {} for item_id in study.data.items["item_id"]}
    for row, item_id, name in zip(
        left.index, study.data.items["item_id"].array[left["item"].to_numpy()], group, strict=True
    ):
        stock[item_id][row] = name
    bought = []
    for wish in found.next.itertuples():
        if (rows := stock[wish.item_id]) and len(bought) < budget:
            bought.append(next((row for row, name in rows.items() if name == wish.group), next(iter(rows))))
            del rows[bought[-1]]
    return bought


def draw(curves: dict[str, pd.DataFrame], path: str) -> None:
    with styled():
        figure = new_figure(9.5, 3.6)
        for axes, (name, table) in zip(figure.subplots(1, len(curves)), curves.items(), strict=True):
            for index, method in enumerate(table):
                axes.plot(table[method].dropna(), markersize=4, label=method, **look(index))
            axes.axhline(table["a vote"][7], color="grey", linestyle=":", label="a vote of seven")
            axes.set(title=name, xlabel="Ratings an item, on average", ylabel="Accuracy of the majority")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
        figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--reads", default="texts and values", choices=["ratings alone", "texts", "texts and values"])
    parser.add_argument("--figure")
    arguments, curves = parser.parse_args(), {}
    for study in map(Reviewed, DATASETS):
        rows = [row for seed in range(arguments.draws) for row in replay(study, seed, arguments.reads)]
        table = pd.DataFrame(rows, columns=["method", "ratings", "accuracy"])
        curves[study.name] = table.pivot_table("accuracy", "ratings", "method")
        print_table(curves[study.name].reset_index(), f"{study.name}: mean of {arguments.draws} draws")
    if arguments.figure:
        draw(curves, arguments.figure)


if __name__ == "__main__":
    main()
