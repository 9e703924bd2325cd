"""One video's tables with its corrections laid over them."""

from collections.abc import Sequence
from functools import cache

import pyarrow as pa

from shotbook.pipeline.corrections.edits import Play, UnmatchedError, label_dive
from shotbook.pipeline.corrections.log import Correction
from shotbook.pipeline.corrections.rows import Rows
from shotbook.pipeline.store import Record, Store

ORDERS = {"shots": "time_s", "rallies": "start_s", "dives": "start_s"}


class Corrected:
    def __init__(self, store: Store, record: Record, entries: Sequence[Correction]) -> None:
        self.store, self.video = store, record["video"]
        self.changed: dict[str, pa.Table] = {}
        self.problems: dict[str, str] = {}  # By the id of each entry that could not be applied.
        edited: dict[str, Rows] = {}

        @cache
        def rows(table: str) -> Rows:
            return edited.setdefault(table, Rows(self.table(table)))

        for entry in sorted(entries, key=lambda entry: entry.kind != "corners"):
            try:
                if entry.fingerprint != record["fingerprint"]:
                    raise UnmatchedError("the video's content has changed")
                if entry.kind == "corners":
                    from shotbook.pipeline.corrections.courts import recalibrate

                    self.changed |= recalibrate(self.table, entry)
                elif entry.table == "dives":
                    label_dive(rows("dives"), entry)
                else:
                    Play(rows("shots"), rows("rallies"), self.video, record["sport"]).apply(entry)
            except UnmatchedError as problem:
                self.problems[entry.id] = str(problem)
        self.changed |= {table: each.table(ORDERS[table]) for table, each in edited.items()}

    def table(self, name: str) -> pa.Table:
        return self.changed[name] if name in self.changed else self.store.table(name, self.video)
