"""Misspellings for the prior's training, as people make them by accident or to get past a filter."""

import random
import re

_WORD = re.compile(r"[A-Za-z]{4,}")
_LOOK_ALIKES = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "5$", "t": "7", "l": "1"}
_SHARE_OF_WORDS, _MOST_WORDS = 0.35, 3


def misspelt(text: str, rng: random.Random) -> str:
    """With one to three of its longer words altered. Harmless texts need it as often as toxic ones, or a model learns
    that a typing error is an attack.
    """
    words = list(_WORD.finditer(text))
    count = min(len(words), _MOST_WORDS, max(1, sum(rng.random() < _SHARE_OF_WORDS for _ in words)))
    for word in sorted(rng.sample(words, count), key=lambda one: -one.start()):
        before, after = text[: word.start()], text[word.end() :]
        if rng.random() < 0.12 and before.endswith(" "):
            text = before[:-1] + word[0] + after
        else:
            text = before + _altered(word[0], rng) + after
    return text


def _altered(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    start, letter, rest = word[:at], word[at], word[at + 1 :]
    swapped, missing = start + rest[0] + letter + rest[1:], start + rest
    look_alike = "".join(rng.choice(_LOOK_ALIKES.get(one, one)) if rng.random() < 0.5 else one for one in word)
    spaced = rng.choice([" ".join(word), f"{start} {letter}{rest}"])
    rarer = rng.choice([f"{start}*{rest}", start + letter * rng.randint(2, 4) + rest])
    return rng.choice([swapped, swapped, missing, missing, look_alike, spaced, rarer])
