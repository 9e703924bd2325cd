"""Once every video is committed, let its sport rewrite the columns that depend on the whole archive."""

from typing import Any

import numpy as np
import pyarrow as pa

from shotbook.pipeline.identity import short_hash
from shotbook.pipeline.places import Lock
from shotbook.pipeline.store import Record, Store
from shotbook.pipeline.tables import SCHEMAS


def settle_archive(store: Store, lock: Lock, settler: Any, records: list[Record]) -> None:
    """`settler` has `READS` and `settle`. A run that is cut off in the middle leaves it all to the next."""
    done = store.work / "settled"

    def state() -> bytes:
        return short_hash(sorted(store.stamps().items())).encode()

    if not records or (done.exists() and done.read() == state()):
        return
    known = {table: store.dataset(table, records).to_table(["video", *names]) for table, names in settler.READS.items()}
    changed: dict[str, dict[str, pa.Table]] = {}
    for table, frame in settler.settle(records, {name: rows.to_pandas() for name, rows in known.items()}).items():
        schema = pa.schema(SCHEMAS[table].field(name) for name in frame)
        new = pa.Table.from_pandas(frame, schema, preserve_index=False)
        old, videos = store.dataset(table, records).to_table(schema.names), known[table]["video"].to_numpy()
        starts = np.flatnonzero(videos != np.r_[[""], videos[:-1]][: len(videos)])
        for start, stop in zip(starts, [*starts[1:], len(videos)]):
            if not new[start:stop].equals(old[start:stop]):
                changed.setdefault(videos[start], {})[table] = new[start:stop]
    for record in records:
        for table, columns in changed.get(record["video"], {}).items():
            rows = store.table(table, record["video"])
            for name in columns.column_names:
                rows = rows.set_column(rows.schema.get_field_index(name), name, columns[name])
            lock.confirm()
            store.rewrite(table, record["video"], rows)
        if record["video"] in changed:  # So that readers notice.
            store.rewrite_record(record)
    done.write(state())
