"""Give up on work that keeps killing its process. Ray alone would retry it for ever."""

import faulthandler
import sys
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from shotbook.pipeline.containers import VideoError
from shotbook.pipeline.places import Place

MAX_ATTEMPTS = 3
MAX_GIVEN_UP = 3  # Pieces of one file, after which the rest of it is not tried.


@contextmanager
def attempt(tallies: Place, piece: str, deadline_s: float) -> Iterator[Callable[[], None]]:
    """Leave a mark that outlives a crash in a file's folder of tallies, and end the process if it hangs.

    What it yields starts the deadline afresh.
    """

    def alive() -> None:
        faulthandler.dump_traceback_later(deadline_s, exit=True, file=sys.__stderr__ or 2)

    tries = Counter(entry.file.name.partition("-")[0] for entry in tallies.children())
    if tries[piece] >= MAX_ATTEMPTS or sum(count >= MAX_ATTEMPTS for count in tries.values()) >= MAX_GIVEN_UP:
        raise VideoError(f"it crashed or hung its worker {MAX_ATTEMPTS} times")
    (mark := tallies / f"{piece}-{uuid.uuid4().hex}").write(b".")
    alive()
    try:
        yield alive
    finally:
        faulthandler.cancel_dump_traceback_later()
        mark.delete()
