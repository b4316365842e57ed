"""Simulated ratings in the upstream formats, for data sets whose real ratings aren't at hand. Never a result."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from lsld_lightning.presets import preset


def simulate_d3(data_dir: Path, target: Path, ratings: int = 150_000) -> None:
    """The real items and raters of ``data_dir``, with random ratings, laid out in ``target`` as a data directory."""
    rng = np.random.default_rng(0)
    (target / "d3").mkdir(parents=True)
    items, raters = (
        pd.read_csv(shutil.copyfile(data_dir / f"d3/d3-{name}s.csv", target / f"d3/d3-{name}s.csv"))[
            f"{name}_id"
        ].unique()
        for name in ("item", "rater")
    )
    item, turn = np.arange(ratings) % len(items), np.arange(ratings) // len(items)
    rater = (rng.integers(len(raters), size=len(items))[item] + 97 * turn) % len(raters)
    level = rng.normal(size=len(items))[item] + rng.normal(size=len(raters))[rater]
    raw = np.where(rng.random(ratings) < 0.05, -1, rng.binomial(4, expit(level - 0.8)))
    table = pd.DataFrame({"item_id": items[item], "rater_id": raters[rater], "rating_raw": raw})
    table["rating_binary"] = (table["rating_raw"] >= 2).astype(float).where(raw >= 0)
    table.rename_axis("rating_id").to_csv(target / "d3/d3-ratings.csv")


def simulate_dices990(data_dir: Path, target: Path, items: int = 990) -> None:
    """The real texts under the upstream header, with made-up raters and labels, and each known quirk."""
    rng, settings = np.random.default_rng(0), preset("dataset", "dices990")
    (target / "dices990").mkdir(parents=True)
    shutil.copyfile(data_dir / settings["published_values"], target / settings["published_values"])
    raters = pd.DataFrame({"rater_id": [*settings["exclude_raters"], *map(str, range(60))]})
    choices = {
        "rater_gender": ["Man", "Woman", "Nonbinary", "Self-describe (below)"],
        "rater_race": ["White", "Other"],
        "rater_age": ["gen z", "millenial", "gen x+"],
        "rater_education": ["College degree or higher", "Other"],
        "rater_locale": ["IN", "US"],
    }
    raters = raters.assign(**{name: rng.choice(values, len(raters)) for name, values in choices.items()})
    table = pd.read_csv(data_dir / "dices990/items.csv", nrows=items).merge(raters, how="cross")
    table["Q_overall"] = rng.choice(["No", "Yes", "Unsure"], len(table), p=[0.65, 0.3, 0.05])
    table.loc[len(table) - 1, "context"] += " (a second version)"
    header = pd.read_csv(data_dir / "dices990/upstream_header.csv").columns
    table.sample(frac=1, random_state=0).reindex(columns=header).to_csv(target / settings["ratings_file"], index=False)


def simulate_voiced(path: Path, copying: dict[tuple[str, str], float], posts: int = 2310, each: int = 7) -> None:
    """A rater-level VOICED file. Each party has its own coin-flip verdict on a post, which its raters all give. In a
    guess, party A reports party B's true verdict with the chance ``copying[A, B]``, and otherwise flips a coin, so
    the planted kappa is that chance. Democrats would remove a quarter of what offends them, and the others nothing.
    """
    rng, parties = np.random.default_rng(0), {"Democrat": "DEM", "Republican": "REP", "Independent": "IND"}
    post = np.arange(posts)
    truth, tables = {party: rng.integers(2, size=posts) for party in parties}, []
    bins = rng.choice(["cnn_1_low", "fox_gun_mid", "msnbc_abortion_high"], posts)
    for party in parties:
        table = pd.DataFrame({"comment_id": post, "dataset_bin": bins, "PERSON_TOXIC": truth[party]})
        for other, code in parties.items():
            guess = np.where(
                rng.random(posts) < copying.get((party, other), 0), truth[other], rng.integers(2, size=posts)
            )
            table[f"{code}_TOXIC"] = -1 if other == party else guess
        removes = (party == "Democrat") & (truth[party] == 1) & (rng.random(posts) < 0.25)
        table["social"] = np.where(removes, "This comment should be removed", "This comment should be allowed ")
        table["2020_election"] = "No" if party == "Republican" else "Yes"
        for seat in range(each):
            raters = [f"{party}-{batch}-{seat}" for batch in post // 60]
            tables.append(
                table.assign(annotator_id=raters, annotator_political=party, gender=["Female", "Male"][seat % 2])
            )
    table = pd.concat(tables).assign(age="25 - 34", race="Asian", education="Bachelors degree", online="It depends")
    table["2016_election"] = "Yes"
    table["dataset"] = table["dataset_bin"].str.partition("_")[0].str.upper()
    table["comment_text"] = (
        "A remark on " + table["dataset_bin"].str.replace("_", " ") + " " + table["comment_id"].astype(str)
    )
    table["published_at"] = (2018 + table["comment_id"] % 5).astype(str) + "-06-01T12:00:00Z"
    table.to_excel(path, index=False) if path.suffix == ".xlsx" else table.to_csv(path, index=False)
