"""Cutting a long text into passages, each of which is given by its place in the text."""

import re
from collections.abc import Iterator

from lsld_lightning.features.spelling import emoji_as_words

Span = tuple[int, int]

# A stop ends a sentence if a space follows it or its closing quotation mark, but not after an initial or a title.
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b[DMS][rst])(?<!\bMrs)(?<!\b[ei]\.[ge])(?<!\bvs)\.[\"'\u201d\u2019)\]]{0,2}(?=\s)"
    r"|[!?\u2026\u061f\u0964][\"'\u201d\u2019)\]]{0,2}(?=\s)"
    r"|(?<=[a-z]{2})[.!?](?=[A-Z][a-z ])"
    r"|[\u3002\uff01\uff1f]"
)
_LINE_END = re.compile(r"[\n\r\u2028\u2029]")
_WORDLESS_LINE = re.compile(r"^[^\w\n]+$", re.MULTILINE)
_WORD = re.compile(r"\S{1,20}")


def passages(text: str, shortest: int, longest: int) -> list[Span]:
    """Sentences that together cover the text. Neighbours are joined while they fit in ``shortest`` characters. One
    of over ``longest`` is cut at its line breaks, and failing that into runs of words that overlap by half. A line of
    nothing but emoji is a remark of its own, and follows as a further passage.

    >>> text = "Hi. Thanks! This one is a whole sentence. So is this one."
    >>> [text[start:end] for start, end in passages(text, 12, 40)]
    ['Hi. Thanks!', 'This one is a whole sentence.', 'So is this one.']
    """
    found: list[Span] = []
    for start, end in _pieces(text, longest):
        if found and end - found[-1][0] <= shortest:
            start = found.pop()[0]
        found.append((start, end))
    for line in _WORDLESS_LINE.finditer(text):
        if emoji_as_words(line[0]) != line[0]:
            found += [span for span in _cut(text, line.span(), _LINE_END) if span[1] - span[0] <= longest]
    return list(dict.fromkeys(found)) or [(0, len(text))]


def _pieces(text: str, longest: int) -> Iterator[Span]:
    for sentence in _cut(text, (0, len(text)), _SENTENCE_END):
        for start, end in [sentence] if sentence[1] - sentence[0] <= longest else _cut(text, sentence, _LINE_END):
            yield from [(start, end)] if end - start <= longest else _runs(text, (start, end), longest // 2)


def _cut(text: str, span: Span, ending: re.Pattern[str]) -> Iterator[Span]:
    """Without the spaces around each part, and without empty ones."""
    start = span[0]
    for end in [*(found.end() for found in ending.finditer(text, *span)), span[1]]:
        if size := len((part := text[start:end]).strip()):
            first = end - len(part.lstrip())
            yield first, first + size
        start = end


def _runs(text: str, span: Span, size: int) -> Iterator[Span]:
    words, first = [found.span() for found in _WORD.finditer(text, *span)], 0
    while True:
        last = first
        while last + 1 < len(words) and words[last + 1][1] - words[first][0] <= size:
            last += 1
        yield words[first][0], words[last][1]
        if last + 1 == len(words):
            return
        first = (first + last) // 2 + 1
