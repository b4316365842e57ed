"""Setting up several questions, of which some may have too few positives to learn from or to test on."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.questions import Rarity, stacked
from lsld_lightning.errors import InputError, counted
from lsld_lightning.features.human_values import ValueSet
from lsld_lightning.presets import preset
from lsld_lightning.training.cross_validation import CrossValidation, Shared, features_for
from lsld_lightning.training.fitting import Recipe
from lsld_lightning.training.settings import ExperimentSettings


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
    keys, faults = _keys(data.questions), []
    for name in data.questions:
        own, key = data.question(name), keys[name]
        suited = replace(recipe, options=recipe.kind.among_questions(recipe.options, own))
        chosen = base_rate if (rarity := Rarity.of(own)).too_few else suited
        chosen.kind.check(chosen.options, own)
        try:
            validation = CrossValidation(
                own, chosen, values, settings.split, settings.evaluation, Shared(features, ratings, key)
            )
            for fold in settings.folds():
                validation.splits(fold)
        except InputError as error:
            faults.append(error)
            found.left_out[name] = (
                f"It was asked of {counted(own.labelled['item'].nunique(), 'item')}, and split={settings.split.name} "
                "leaves none of them to train on, or none to choose settings on. split=shuffled spreads them out."
            )
            continue
        found.validations[name] = validation
        for key in (key for key, value in suited.options if value != getattr(recipe.options, key)):
            found.not_applied.setdefault(key, []).append(name)
        if rarity.too_few:
            found.unlearnt[name] = f"Too few to learn, as {rarity}. Every text gets the base rate."
    if len(found.validations) == len(found.unlearnt):
        few = f"No question of {data.name} has enough positives to learn from: each needs ten ratings, on five items, "
        raise (
            faults[0] if len(faults) == len(keys) else InputError(f"{few}that depart from its usual answer. Add data.")
        )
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


def unusual_items(validation: CrossValidation, fold: int) -> int:
    """The fold's test items that have a rating other than the usual one there."""
    data, held_out = validation.data, validation.splitter.outer(fold).held_out
    return Rarity.of(replace(data, ratings=data.ratings.loc[held_out.index])).items
