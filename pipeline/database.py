"""The results in DuckDB: the committed videos' tables with corrections applied, and the sports' ready-made views."""

import glob
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from shotbook import ShotbookError
from shotbook.pipeline.corrections.keeping import applied, kept
from shotbook.pipeline.corrections.log import Correction, Log
from shotbook.pipeline.identity import file_key
from shotbook.pipeline.inputs import StrPath, as_place
from shotbook.pipeline.places import LocalPlace, Place, cause_of
from shotbook.pipeline.store import Store
from shotbook.pipeline.tables import FORMAT_VERSION, SCHEMAS, VERSION_KEY

SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    # These two are for files that are far away, and slow the reading of many small local ones.
    "enable_external_file_cache": False,
    "async_threads": 0,
}
VIEWS = {
    match[1]: match[0]
    for path in sorted(Path(__file__).parent.glob("*/views.sql"))
    for match in re.finditer(r"create view (\w+) as.*?;", path.read_text(), re.DOTALL)
}
NAMES = (*SCHEMAS, *VIEWS, "corrections")
CORRECTIONS = pa.schema(
    {"id": pa.string(), "video": pa.string(), "time_s": pa.float64()}
    | dict.fromkeys(("kind", "change", "problem"), pa.string())
)


def open_results(results: StrPath) -> Store:
    store = Store(as_place(results))
    try:
        if not ((store.root / "videos").exists() or store.work.exists()):
            raise ShotbookError(f"{store.root}: no shotbook results here; give the --out of `shotbook analyze`")
    except OSError as error:
        raise ShotbookError(f"{store.root}: cannot be read: {cause_of(error)}") from error
    return store


class Database:
    """Of the videos with these keys. A table or view is set up when some SQL first names it."""

    def __init__(
        self, store: Store, keys: Collection[str], entries: Mapping[str, Sequence[Correction]], brief: bool = False
    ) -> None:
        """A `brief` one may read kept copies of corrected tables, which the next correction deletes."""
        self.store, self.keys, self.entries, self.ready = store, sorted(keys), entries, set[str]()
        self.direct = isinstance(store.root, LocalPlace) and str(store.root).isprintable()  # DuckDB reads the files.
        self.connection = duckdb.connect(config=SETTINGS)
        self._check_versions()
        apply = kept if brief and self.direct else applied
        self.corrected = {
            video: found
            for video in entries
            if file_key(video) in keys and (found := apply(store, video, entries[video]))
        }

    def _paths(self, table: str, keys: Sequence[str], more: Sequence[Place] = ()) -> str | None:
        """As a list in SQL, where DuckDB can read them itself."""
        if not (self.direct and (keys or more)):
            return None
        folder = _quoted(self.store.root / table)
        paths = [*(f"{folder}/{key}.parquet" for key in keys), *map(_quoted, more)]
        return "['" + "','".join(paths) + "']"

    def _check_versions(self) -> None:
        """Reading each record says what is wrong with one, but is slow."""
        try:
            paths = self._paths("videos", self.keys)
            wanted = f"key = '{VERSION_KEY.decode()}' and value = '{FORMAT_VERSION}'"
            sound = (
                paths
                and self.connection.sql(f"select count(*) from parquet_kv_metadata({paths}) where {wanted}").fetchall()
            )
        except duckdb.Error:
            sound = None
        if self.keys and sound != [(len(self.keys),)]:
            self.store.records()

    def _set_up(self, sql: str) -> None:
        for name in sorted({*re.findall(r"\w+", sql.lower())} & {*NAMES}):
            if name in self.ready:
                continue
            self.ready.add(name)
            if name in VIEWS:
                self._set_up(VIEWS[name])
                self.connection.execute(VIEWS[name])
            elif name in SCHEMAS:
                self._set_up_table(name)
            else:
                self.connection.register(name, pa.Table.from_pylist(self.corrections(), CORRECTIONS))

    def _set_up_table(self, name: str) -> None:
        changed = {
            file_key(video): each.changed[name] for video, each in self.corrected.items() if name in each.changed
        }
        keys = [key for key in self.keys if key not in changed]
        if paths := self._paths(name, keys, [each for each in changed.values() if isinstance(each, Place)]):
            sources = [f"read_parquet({paths}, hive_partitioning = false)"]
        else:
            self.connection.register(f"_stored_{name}", self.store.dataset(name, [{"video": key} for key in keys]))
            sources = [f"_stored_{name}"]
        if in_memory := [each for each in changed.values() if isinstance(each, pa.Table)]:
            self.connection.register(f"_corrected_{name}", pa.concat_tables(in_memory))
            sources.append(f"_corrected_{name}")
        self.connection.execute(
            f"create view {name} as " + " union all by name ".join(f"from {each}" for each in sources)
        )

    def sql(self, sql: str) -> pa.Table:
        everything = re.search(r"(?i)\bshow\b|information_schema|duckdb_", sql)
        try:
            self._set_up(" ".join(NAMES) if everything else sql)
            relation = self.connection.sql(sql)
            return pa.table({}) if relation is None else relation.to_arrow_table()
        except (duckdb.Error, OSError) as error:
            raise ShotbookError(f"the query on {self.store.root} failed: {explained(error)}") from error

    def corrections(self) -> list[dict]:
        def problem(entry: Correction) -> str | None:
            known = self.corrected.get(entry.video)
            return known.problems.get(entry.id) if known else "the video is not in the results"

        return [
            {name: getattr(entry, name) for name in ("id", "video", "time_s", "kind")}
            | {
                "change": ", ".join(f"{name} = {value}" for name, value in entry.values.items()),
                "problem": problem(entry),
            }
            for entries in self.entries.values()
            for entry in entries
        ]


def _quoted(place: Place) -> str:
    return glob.escape(str(place)).replace("'", "''")


def explained(error: Exception) -> str:
    """DuckDB names the nearest columns itself, but knows only the tables that are set up."""
    if missing := re.search(r'Table with name "?(\w+)"? does not exist', str(error)):
        nearest = "".join(f"; did you mean {name}?" for name in get_close_matches(missing[1], NAMES, 1))
        return f"there is no table {missing[1]}{nearest or '.'} There are {', '.join(NAMES)}"
    return str(error)


def read_results[Answer](store: Store, read: Callable[[Database], Answer]) -> Answer:
    """What `read` makes of the videos that are committed whole."""
    log = Log(store.root)
    try:
        while True:
            entries = log.standing()
            try:
                return store.read_whole(lambda keys, entries=entries: read(Database(store, keys, entries, brief=True)))  # type: ignore[misc]
            except ShotbookError:
                if entries == log.standing():  # Or else a correction was made meanwhile.
                    raise
    except OSError as error:
        raise ShotbookError(f"{store.root}: cannot be read: {cause_of(error)}") from error
