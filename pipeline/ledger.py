"""Which earlier record belongs to a file: that of its place, or that of its content at a place that is gone."""

from collections import defaultdict, deque
from contextlib import suppress

from shotbook.pipeline.identity import file_key
from shotbook.pipeline.inputs import place_at
from shotbook.pipeline.s3 import S3Place
from shotbook.pipeline.stages import Probed
from shotbook.pipeline.store import Record, Store


class Ledger:
    def __init__(self, store: Store) -> None:
        self.committed = {record["video"]: record for record in store.records()}
        known = {record["video"]: record for record in store.interrupted_records()} | self.committed
        self.by_source = {record["source"]: record for record in known.values()}
        self.taken_keys = set(map(file_key, known))

    def match(self, files: list[Probed]) -> list[Record | None]:
        """Among copies, a moved file takes the record whose folder and name it still has, or else whose name."""
        matches = [self.by_source.get(probed.entry.file.uri) for probed in files]
        wanted = {probed.fingerprint for probed, match in zip(files, matches) if not match} - {None}
        gone = _gone([record for record in self.by_source.values() if record["fingerprint"] in wanted])
        for parts in (2, 1, 0):
            waiting: dict[tuple[str | None, ...], deque[Record]] = defaultdict(deque)
            for record in gone:
                waiting[record["fingerprint"], *record["source"].split("/")[::-1][:parts]].append(record)
            for index, probed in enumerate(files):
                twins = waiting.get((probed.fingerprint, *probed.entry.file.uri.split("/")[::-1][:parts]))
                if twins and not matches[index]:
                    matches[index] = twins.popleft()
            gone = [record for twins in waiting.values() for record in twins]
        return matches


def _gone(records: list[Record]) -> list[Record]:
    """A place that cannot be reached may still hold its file, and keeps its record."""
    answers: dict[str, bool] = {}  # For each bucket: one that does not answer would take minutes over each file.
    gone = []
    for record in records:
        place = place_at(record["source"])
        if isinstance(place, S3Place) and place.bucket not in answers:
            answers[place.bucket] = False
            with suppress(OSError):
                place.has_bucket()
                answers[place.bucket] = True
        with suppress(OSError):
            if (not isinstance(place, S3Place) or answers[place.bucket]) and not place.exists():
                gone.append(record)
    return gone
