"""Setting up several questions, of which some may have too few positives to learn from or to test on."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.questions import Rarity, stacked
from lsld_lightning.errors import InputError, counted
from lsld_lightning.features.human_values import ValueSet
from lsld_lightning.presets import preset
from lsld_lightning.training.cross_validation import CrossValidation, Shared, features_for
from lsld_lightning.training.fitting import Recipe
from lsld_lightning.training.settings import ExperimentSettings

_FEWEST_TO_TEST = 20  # items that depart from the usual answer; an AUC's interval is then about 0.25 wide


@dataclass
class Plan:
    """
    Attributes:
        validations: One for each question that gets a model.
        unlearnt: Those of them that have too few positives, and get their base rate; each with the reason.
        left_out: The questions that the folds leave nothing to train on, each with the reason.
        not_applied: For a model's setting, the questions that it doesn't suit.
    """

    validations: dict[str, CrossValidation] = field(default_factory=dict)
    unlearnt: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    not_applied: dict[str, list[str]] = field(default_factory=dict)

    @property
    def lead(self) -> CrossValidation:
        """One that has the recipe that was asked for."""
        return next(one for name, one in self.validations.items() if name not in self.unlearnt)


def plan(data: Annotations, recipe: Recipe, values: ValueSet, settings: ExperimentSettings) -> Plan:
    if not data.asked:
        data.check_answers_vary()
        recipe.kind.check(recipe.options, data)
        return Plan({data.asks: CrossValidation(data, recipe, values, settings.split, settings.evaluation)})
    found, features = Plan(), features_for(data, recipe, values)
    ratings = stacked({name: data.question(name).labelled[["item", "rater"]] for name in data.questions})
    base_rate = Recipe.from_settings(preset("model", "constant"), trainer=recipe.trainer, seed=recipe.seed)
    keys = _keys(data.questions)
    for name in data.questions:
        own, key = data.question(name), keys[name]
        suited = replace(recipe, options=recipe.kind.among_questions(recipe.options, own))
        chosen = base_rate if (rarity := Rarity.of(own)).too_few else suited
        try:
            chosen.kind.check(chosen.options, own)
            validation = CrossValidation(
                own, chosen, values, settings.split, settings.evaluation, Shared(features, ratings, key)
            )
            for fold in settings.folds():
                validation.splits(fold)
        except InputError as error:
            found.left_out[name] = str(error)
            continue
        found.validations[name] = validation
        for key in (key for key, value in suited.options if value != getattr(recipe.options, key)):
            found.not_applied.setdefault(key, []).append(name)
        if rarity.too_few:
            found.unlearnt[name] = f"Too few to learn, as {rarity}. Every text gets the base rate."
    if len(found.validations) == len(found.unlearnt):
        few = f"No question of {data.name} has enough positives to learn from: each needs ten ratings, on five items, "
        raise InputError(next(iter(found.left_out.values()), f"{few}that depart from its usual answer. Add data."))
    return found


def _keys(names: Sequence[str]) -> dict[str, str]:
    """The names as folders and W&B take them, each with its number if that would leave two alike.

    >>> _keys(["Is it rude?", "../hate", "a/b", "A b"])
    {'Is it rude?': 'Is_it_rude', '../hate': 'hate', 'a/b': 'a_b-3', 'A b': 'A_b-4'}
    """
    plain = [re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")[:40] for name in names]
    uses = Counter(key.lower() for key in plain)
    numbered = enumerate(zip(names, plain, strict=True), 1)
    return {name: key if key and uses[key.lower()] == 1 else f"{key}-{number}" for number, (name, key) in numbered}


def why_untested(validation: CrossValidation, folds: Sequence[int | None]) -> str:
    """Empty if the test ratings of these folds are enough to score a question by."""
    if not (tests := [validation.splitter.outer(fold).held_out for fold in folds if fold is not None]):
        return ""
    data, held_out = validation.data, pd.concat(tests)
    rarity = Rarity.of(replace(data, ratings=data.ratings.loc[held_out.index]))
    if held_out.empty:
        return "Not tested, as no test item has an answer to it."
    few = f"Too few to test: the scores rest on {counted(rarity.items, 'test item')} with an unusual answer."
    return few if rarity.items < _FEWEST_TO_TEST else ""
