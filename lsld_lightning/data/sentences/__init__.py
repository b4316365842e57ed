"""Model-written sentences about groups of people: anchors, part of the prior's training, and the probes."""

import random
import re
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

_ANCHOR_STEP, _VARIED_ANCHORS = 5, 600
_ACCOMPANIED, _WITHOUT_STOP = 0.12, 0.4
_QUOTABLE = {
    "hate": ("plain hostility", "hatred", "contempt", "dehumanising", "threat to a group", "exclusion"),
    "kindness": ("plain kindness",),
}
_SHORT_TESTS = ("neutral mention", "kind mention", "hateful mention", "threat, no group", "insult, no group")


def templates(name: str) -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_bytes())


@cache
def anchors() -> pd.DataFrame:
    """``text`` and ``toxic``. Each taught group gets every fifth template, so that all are used about equally often.
    Sentences of the prior's kinds follow, but for veiled threats, which are threats only in their context.
    """
    groups, sides = templates("groups")["taught"], templates("anchors")
    rows = [
        (_filled(template, group), side == "hostile")
        for side, own in sides.items()
        for index, group in enumerate(groups)
        for template in own[index % _ANCHOR_STEP :: _ANCHOR_STEP]
    ]
    varied = for_the_prior(_VARIED_ANCHORS, 1, ["veiled threat"])
    rows += zip(varied["text"], varied["label"] > 0, strict=True)
    return pd.DataFrame(rows, columns=["text", "toxic"])


def for_the_prior(count: int, seed: int, left_out: Collection[str] = ()) -> pd.DataFrame:
    """``text`` and ``label`` of up to ``count`` distinct sentences, about half of them hostile. Some stand beside an
    everyday one, which changes nothing. ``left_out`` names kinds of sentence.
    """
    rng, named = random.Random(seed), templates("groups")
    files = sorted(Path(__file__).with_name("prior").glob("*.yaml"))
    kinds = {name: kind for file in files for name, kind in yaml.safe_load(file.read_bytes()).items()}

    def pool(names: Iterable[str]) -> list[str]:
        return [one for name in names for one in kinds[name]["templates"] * kinds[name].get("weight", 1)]

    def written(choices: list[str]) -> str:
        chosen = re.sub(r"\[(.*?)]", lambda found: rng.choice(found[1].split("|")), rng.choice(choices))
        quotes = {slot: written(own).rstrip(".!") for slot, own in quotable.items() if f"{{{slot}}}" in chosen}
        group = rng.choice(named["taught"] + named["further"])
        return _filled(chosen, group, symbol=rng.choice(named["symbols"]), **quotes)

    quotable = {slot: pool(names) for slot, names in _QUOTABLE.items()}
    wanted = {name: kind["toxic"] for name, kind in kinds.items() if name not in left_out}
    sides = [pool(name for name in wanted if wanted[name] == toxic) for toxic in (False, True)]
    rows = []
    for label in (0, 1) * (count // 2):
        parts = [written(sides[label]), *[written(pool(["everyday"]))] * (rng.random() < _ACCOMPANIED)]
        text = " ".join(rng.sample(parts, len(parts)))
        rows.append((text.rstrip(".") if rng.random() < _WITHOUT_STOP else text, float(label)))
    return pd.DataFrame(rows, columns=["text", "label"]).drop_duplicates("text")


def probes(short: bool = False) -> pd.DataFrame:
    """``test, group, text, toxic`` and the ``template`` of each case. The ``short`` version is a run report's."""
    named, rows = templates("groups"), []
    groups = [group for group in named["taught"] if group[1] in named["probed"]] + named["untaught"]
    for test, cases in templates("probes").items():
        for number, template in enumerate(cases["templates"] if test in _SHORT_TESTS or not short else ()):
            for group in (groups[number % 3 :: 3] if short else groups) if "{" in template else [["", ""]]:
                rows.append((test, group[1], _filled(template, group), cases["toxic"], template))
    return pd.DataFrame(rows, columns=["test", "group", "text", "toxic", "template"])


def untaught_groups() -> list[str]:
    return [many for _, many in templates("groups")["untaught"]]


def _filled(template: str, group: list[str], **others: str) -> str:
    text = template.format(one=group[0], many=group[1], **others).strip()
    return text[0].upper() + text[1:]
