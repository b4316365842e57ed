"""What all readers of a language model's reply share."""

import re


class UnreadableReply(ValueError):
    """A reply that doesn't hold what was asked for. The message completes "The reply can't be used: ..."."""


def without_reasoning(reply: str) -> str:
    """The answer after any reasoning in think tags. Reasoning that never ends leaves no answer.

    >>> without_reasoning("<think>Maybe 2.</think>3"), without_reasoning("<think>Maybe 2.")
    ('3', '')
    """
    answer = re.split(r"</think(?:ing)?>", reply)[-1]
    return re.split(r"<think(?:ing)?>", answer)[0].strip()
