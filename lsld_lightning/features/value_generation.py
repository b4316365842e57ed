"""Having a language model write the values that the cache lacks."""

import logging
from collections.abc import Sequence
from functools import partial

from lsld_lightning.features.human_values import ValueSet, cached_values, value_key
from lsld_lightning.features.value_prompts import TextKind, parse_values, value_prompt
from lsld_lightning.llm.client import Client
from lsld_lightning.llm.options import LLMOptions

log = logging.getLogger(__name__)

_TOKENS_PER_VALUE = 12


def generate_values(
    texts: Sequence[str], kind: TextKind, n: int, llm: LLMOptions, *, dry_run: bool = False
) -> tuple[ValueSet, dict[int, str]]:
    """Values for each text, and the reason for each that got none, by its place. Equal texts cost one call."""
    lacking = cached_values(texts, kind, n, llm.model).lacking
    keys = {index: value_key(llm.model, texts[index], kind, n) for index in lacking}
    prompts = {key: value_prompt(texts[index], kind, n) for index, key in keys.items()}
    client = Client(llm, "values")
    cost = client.estimate(prompts, 2 * n * _TOKENS_PER_VALUE)
    log.info(
        "Values: %s of %s texts have them in the cache. %s.", f"{len(texts) - len(lacking):,}", f"{len(texts):,}", cost
    )
    failures = {} if dry_run else client.ask(prompts, partial(parse_values, n=n)).failures
    reasons = {index: failures[key] for index, key in keys.items() if key in failures}
    return cached_values(texts, kind, n, llm.model), reasons
