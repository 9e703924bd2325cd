"""Give up on work that keeps killing its process. Ray alone would retry it for ever."""

import faulthandler
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shotbook.pipeline.video import VideoError

MAX_ATTEMPTS = 3


@contextmanager
def attempt(tally: Path, deadline_s: float) -> Iterator[None]:
    """Count this try in a file that outlives a crash, and end the process if it hangs past the deadline."""
    if tally.exists() and tally.stat().st_size >= MAX_ATTEMPTS:
        raise VideoError(f"it crashed or hung its worker {MAX_ATTEMPTS} times")
    with tally.open("ab") as file:
        file.write(b".")
    faulthandler.dump_traceback_later(deadline_s, exit=True, file=sys.__stderr__ or 2)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
        tally.unlink(missing_ok=True)
