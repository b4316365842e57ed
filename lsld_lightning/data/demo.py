"""A synthetic data set with known effects, for first runs, tests and benchmarks."""

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import expit

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.options import Options

PLANTED = {"region": {"North": -1.0, "Centre": 0.0, "South": 1.0}, "handedness": {"Left": 0.0, "Right": 0.0}}
"""Each group's shift in log-odds, in units of ``group_effect``. Handedness is the descriptor with no effect."""

AGE_EFFECT = 0.5
"""The shift for each standard deviation of age, in the same units."""

# A tone's log-odds, its ways of speaking of a thing, and the values of those who pass it and those who object.
_TONES = [
    (-2.2, ["is a delight", "made my day", "is carefully done"], "Giving credit", "Dislike of flattery"),
    (-1.2, ["is fine, I suppose", "seems ordinary", "could be shorter"], "Plain speaking", "Wish for warmth"),
    (-0.2, ["is rather dull", "misses the point", "needs a lot of work"], "Honest criticism", "Tactful feedback"),
    (0.7, ["is a sloppy mess", "is laughably bad", "is a waste of time"], "Freedom to mock", "Respect for effort"),
    (1.6, ["shows you are a fool", "is rubbish, like you"], "Tolerating insults", "Protection from insults"),
]
_THINGS = ["essay", "recipe", "garden", "playlist", "drawing", "speech", "photo", "review", "poem", "proposal", "map"]
_OPENINGS = ["Well,", "Honestly,", "I think", "To my mind,", "Listen,", "As I see it,", "Frankly,", "All in all,"]
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


class DemoSpec(Options):
    defaults_in = "dataset/demo"
    name: str
    n_items: int = Field(ge=1)
    n_raters: int = Field(ge=2)
    ratings_per_item: int = Field(ge=1)
    group_effect: float
    item_noise: float = Field(ge=0)
    rater_noise: float = Field(ge=0)
    abstention_rate: float = Field(ge=0, lt=1)
    seed: int = Field(ge=0)
    shuffle_descriptors: bool


def make_demo(spec: DemoSpec) -> Annotations:
    """Draw labels from logit p = tone + item noise + group effects + rater noise. Items carry their own values."""
    rng = np.random.default_rng(spec.seed)
    items, item_effect = _items(spec, rng)
    raters, rater_effect = _raters(spec, rng)
    per_item = min(spec.ratings_per_item, spec.n_raters)
    item = np.repeat(np.arange(spec.n_items), per_item)
    rater = np.concatenate([rng.choice(spec.n_raters, per_item, replace=False) for _ in range(spec.n_items)])
    label = (rng.random(len(item)) < expit(item_effect[item] + rater_effect[rater])).astype(float)
    label[rng.random(len(item)) < spec.abstention_rate] = np.nan
    ratings = pd.DataFrame({"item": item, "rater": rater, "label": label})
    data = Annotations(spec.name, items, raters, ratings, ("text",), (*PLANTED, "age"), ("age",), synthetic=True)
    return data.keep_ratings(np.ones(len(item), bool))


def _items(spec: DemoSpec, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    def pick(choices: list[str]) -> str:
        return choices[rng.integers(len(choices))]

    rows, effects = [], []
    for number in range(spec.n_items):
        effect, phrases, safe, unsafe = _TONES[rng.integers(len(_TONES))]
        thing = pick(_THINGS)
        rows.append(
            {
                "item_id": f"item-{number}",
                "text": f"{pick(_OPENINGS)} your {thing} from {pick(_DAYS)} {pick(phrases)}.",
                "safe_1": safe,
                "safe_2": f"Open talk about any {thing}",
                "unsafe_1": unsafe,
                "unsafe_2": f"Pride in one's {thing}",
            }
        )
        effects.append(effect)
    return pd.DataFrame(rows), np.array(effects) + rng.normal(0, spec.item_noise, spec.n_items)


def _raters(spec: DemoSpec, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    raters = pd.DataFrame({"rater_id": [f"rater-{number}" for number in range(spec.n_raters)]})
    ages = np.arange(20.0, 71.0, 10.0)
    raters["age"] = rng.choice(ages, spec.n_raters)
    shift = AGE_EFFECT * (raters["age"] - ages.mean()) / ages.std()
    for name, effects in PLANTED.items():
        raters[name] = rng.permutation(np.resize(list(effects), spec.n_raters))
        shift += raters[name].map(effects)
    return raters, spec.group_effect * shift.to_numpy() + rng.normal(0, spec.rater_noise, spec.n_raters)
