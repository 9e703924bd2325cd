"""Keep each corrected video's tables in `.work`, so that a query need not apply the whole log again."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version

import pyarrow as pa

from shotbook.pipeline.corrections.applying import Corrected
from shotbook.pipeline.corrections.log import Correction
from shotbook.pipeline.identity import file_key, short_hash
from shotbook.pipeline.places import Place
from shotbook.pipeline.store import Store, write_table

VERSION = version("shotbook")


@dataclass(frozen=True)
class Applied:
    changed: dict[str, pa.Table | Place]
    problems: dict[str, str]


def applied(store: Store, video: str, entries: Sequence[Correction]) -> Applied | None:
    """None if the video is not in the results."""
    if not (record := store.record(video)) or record["video"] != video:
        return None
    corrected = Corrected(store, record, entries)
    return Applied(dict(corrected.changed), corrected.problems)


def kept(store: Store, video: str, entries: Sequence[Correction]) -> Applied | None:
    """The same, from files that last until the video's tables or corrections change."""
    folder = store.work / "corrected" / file_key(video)
    name = short_hash(store.table_stamps(video), entries, VERSION)
    with suppress(OSError, ValueError):
        tables, problems = json.loads((folder / name).read())
        files = {table: folder / f"{name}.{table}" for table in tables}
        if all(file.exists() for file in files.values()):
            return Applied(dict(files), problems)
    if found := applied(store, video, entries):
        with suppress(OSError):  # The results may be read-only.
            for entry in (entry for entry in folder.children() if not entry.file.name.startswith(name)):
                entry.file.delete()
            for table, rows in found.changed.items():
                write_table(folder / f"{name}.{table}", rows)
            (folder / name).write(json.dumps([list(found.changed), found.problems]).encode())
    return found
