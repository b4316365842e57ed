"""Texts that arrive through a pipe, one on each line."""

import queue
import threading
from collections.abc import Iterator

import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.readers.text_file import text_columns
from lsld_lightning.errors import InputError

STDIN = "-"


def line_batches(most: int, encoding: str = "utf-8", descriptor: int = 0) -> Iterator[pd.DataFrame]:
    """``item_id``, which is the line's number, and ``text``. An empty line is a text too, so that rows stay in step.

    A batch has whatever has arrived, up to ``most`` lines. So a file goes in large batches, and a live feed is answered
    line by line.
    """
    lines: queue.Queue[str | Exception | None] = queue.Queue(most)
    threading.Thread(target=_read, args=(lines, encoding, descriptor), daemon=True).start()
    done = 0
    while True:
        arrived = [lines.get()]
        while isinstance(arrived[-1], str) and len(arrived) < most and not lines.empty():
            arrived.append(lines.get())
        if texts := [line for line in arrived if isinstance(line, str)]:
            table = pd.DataFrame({"item_id": map(str, range(done + 1, done + len(texts) + 1)), "text": texts})
            yield table.assign(**text_columns(table, ("text",), "The input"))
        done += len(texts)
        if isinstance(arrived[-1], Exception):
            raise arrived[-1]
        if arrived[-1] is None:
            return


def _read(lines: "queue.Queue[str | Exception | None]", encoding: str, descriptor: int) -> None:
    # Not through sys.stdin, whose lock a thread that waits for input would still hold when Python ends.
    try:
        with open(descriptor, encoding=encoding, closefd=False) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(limits.TEXT_CHARACTERS + 2), ""), 1):
                if len(line.removesuffix("\n")) > limits.TEXT_CHARACTERS:
                    raise InputError(
                        f"Line {number:,} of the input has more than {limits.TEXT_CHARACTERS:,} characters. Shorten it."
                    )
                lines.put(line.removeprefix("\N{BYTE ORDER MARK}").rstrip())
    except UnicodeError:
        lines.put(InputError(f"The input is not in {encoding}. Name its encoding with encoding=, such as cp1252."))
    except LookupError:
        lines.put(InputError(f"There is no encoding={encoding}. Try utf-8 or cp1252."))
    except (InputError, OSError) as error:
        lines.put(error)
    else:
        lines.put(None)
