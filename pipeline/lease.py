"""A lock for stores that have none. It needs only that a listing shows what has been written, and no common clock."""

import random
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from shotbook.pipeline.places import Lock, Locked, Place

RENEW_S = 2.0
LAPSE_S = 20.0


class Lease(Lock):
    """A claim is a file in the folder, which its holder keeps writing again."""

    def __init__(self, folder: Place) -> None:
        self.folder, self.claim = folder, folder / uuid.uuid4().hex

    def take(self) -> None:
        while True:
            self._outwait_others()
            self.claim.write(b".")
            if self._stamps().keys() == {self.claim}:
                return
            self.claim.delete()  # Another came at the same moment.
            time.sleep(random.uniform(0, RENEW_S))

    def confirm(self) -> None:
        """A holder that was cut off or asleep for LAPSE_S may have been replaced."""
        if self.claim not in self._stamps():
            raise Locked

    def renew_until(self, released: threading.Event) -> None:
        with suppress(Locked):
            while not released.wait(RENEW_S):
                with suppress(OSError):
                    self.confirm()
                    self.claim.write(b".")
                    if len(self._stamps()) > 1:  # It was replaced between those two lines.
                        self.claim.delete()

    def _outwait_others(self) -> None:
        others, until_s = self._stamps(), time.monotonic() + LAPSE_S
        while others and time.monotonic() < until_s:
            time.sleep(RENEW_S / 2)
            if not (now := self._stamps()).items() <= others.items():
                raise Locked
            others = now
        for claim in others:
            claim.delete()

    def _stamps(self) -> dict[Place, str | None]:
        return {entry.file: entry.stamp for entry in self.folder.children()}


@contextmanager
def lease(folder: Place) -> Iterator[Lock]:
    held, released = Lease(folder), threading.Event()
    held.take()
    renewal = threading.Thread(target=held.renew_until, args=(released,), daemon=True)
    renewal.start()
    try:
        yield held
    finally:
        released.set()
        renewal.join()
        held.claim.delete()
