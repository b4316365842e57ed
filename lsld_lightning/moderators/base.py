"""What every machine moderator is."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from lsld_lightning.options import Names, Options

Scores = dict[str, NDArray[np.float64]]


class Moderator(Options):
    """A panel file's entry. Its verdict is 1 where its score is ``threshold`` or more; a NaN score has no verdict."""

    name: str = Field(min_length=1)
    kind: str
    threshold: float = 0.5

    @property
    def columns(self) -> Names:
        """The columns of the texts file that it reads, besides the text."""
        return ()

    @property
    def resumable(self) -> bool:
        """Whether scores that it gave in an earlier run are final."""
        return True

    def version(self) -> object:
        """Something that changes when files that it reads do, so that their old scores are not reused."""
        return None

    def rounds_on(self, device: str) -> bool:
        """Whether it scores in half precision there."""
        return False

    def check(self) -> None:
        """Refuse, quickly, settings that can't work."""

    def load(self, device: str) -> Callable[[pd.DataFrame], Scores]:
        """What scores a batch of ``TextFile``, under the name of each judge that this moderator stands for."""
        raise NotImplementedError
