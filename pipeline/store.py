"""The results folder: one Parquet file for each table and video, and who may write them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from shotbook import ShotbookError
from shotbook.pipeline.identity import file_key
from shotbook.pipeline.places import Lock, Locked, Place
from shotbook.pipeline.tables import FORMAT_VERSION, SCHEMAS, VERSION_KEY, record_table

if TYPE_CHECKING:
    import pyarrow.dataset

Record = dict[str, Any]  # A row of `videos`.
REQUESTS_AT_ONCE = 8
MAX_REREADS = 10
BUSY = "another shotbook run is writing here"
GROUP_ROWS = 30_000  # So that a few seconds of a long video can be read by themselves.


def stage_tables(folder: Place, tables: Mapping[str, pa.Table]) -> None:
    """Write a video's tables where no reader sees them. Every table gets a file, so no folder is ever empty."""
    for name in SCHEMAS:
        (folder / f"{name}.parquet").write(_parquet(tables[name]) if name in tables else _empty_parquet(name))


@dataclass(frozen=True)
class Store:
    root: Place

    @property
    def work(self) -> Place:
        return self.root / ".work"

    def records(self) -> list[Record]:
        """The videos that are committed whole, by source."""
        return sorted(_read_records(self.root / "videos"), key=lambda record: record["source"])

    def interrupted_records(self) -> list[Record]:
        """Videos whose commit was cut off. Their rows are hidden, and their ids are still theirs."""
        return _read_records(self.work / "replaced")

    def record(self, video: str) -> Record | None:
        return next(iter(_read_record(self._file("videos", video))), None)

    def stamps(self) -> dict[str, str | None]:
        """By the key of each video that is committed whole. A stamp changes whenever any of its rows do."""
        listed = (entry for entry in (self.root / "videos").children() if entry.file.name.endswith(".parquet"))
        return {entry.file.name.removesuffix(".parquet"): entry.stamp for entry in listed}

    def table_stamps(self, video: str) -> list[str | None]:
        return [file.entry().stamp if (file := self._file(table, video)).exists() else None for table in SCHEMAS]

    def table(self, table: str, video: str) -> pa.Table:
        try:
            return _table_in((file := self._file(table, video)).read()).cast(SCHEMAS[table])
        except (OSError, ValueError, pa.ArrowException) as error:
            raise ShotbookError(f"{file}: cannot be read: {error}") from error

    def dataset(self, table: str, records: list[Record]) -> pyarrow.dataset.Dataset:
        import pyarrow.dataset  # It imports pandas, which would double the time of a query.

        filesystem, _ = self.root.for_arrow()
        paths = [self._file(table, record["video"]).for_arrow()[1] for record in records]
        parquet = pyarrow.dataset.ParquetFileFormat()
        return pyarrow.dataset.FileSystemDataset.from_paths(paths, SCHEMAS[table], parquet, filesystem)

    def read_whole[Answer](self, read: Callable[[Collection[str]], Answer]) -> Answer:
        """What `read` makes of the committed videos' keys, read again if a run replaced one of them meanwhile."""
        for _ in range(MAX_REREADS):
            before, failure = self.stamps(), None
            try:
                answer = read(before.keys())
            except ShotbookError as error:
                failure = error
            if before.items() <= self.stamps().items():
                if failure:
                    raise failure
                return answer
        raise ShotbookError(f"{self.root}: a run keeps replacing these tables while they are read; try again later")

    @contextmanager
    def writing(self) -> Iterator[Lock]:
        """Be the only writer."""
        for table in SCHEMAS:
            try:
                ours = all(entry.file.name.endswith(".parquet") for entry in (self.root / table).children())
            except NotADirectoryError:
                ours = False
            if not ours:
                raise ShotbookError(
                    f"{self.root / table}: the {table} table would go here, among other files; choose another --out"
                )
        try:
            with (self.work / "lock").lock() as lock:
                yield lock
        except Locked:
            raise ShotbookError(f"{self.root}: {BUSY}") from None

    def commit(self, video: str, staged: Place) -> None:
        """The `videos` row goes first and comes back last, so a reader of ours never sees half a video."""
        record = self._file("videos", video)
        (replaced := self.work / "replaced" / record.name).write((staged / "videos.parquet").read())
        record.delete()
        for table in sorted(SCHEMAS, key=lambda table: table == "videos"):
            (staged / f"{table}.parquet").move(self._file(table, video))
        replaced.delete()

    def rewrite(self, table: str, video: str, rows: pa.Table) -> None:
        write_table(staged := self.work / "rewritten", rows)
        staged.move(self._file(table, video))

    def rewrite_record(self, record: Record) -> None:
        self.rewrite("videos", record["video"], record_table(record))

    def _file(self, table: str, video: str) -> Place:
        return self.root / table / f"{file_key(video)}.parquet"


def write_table(file: Place, table: pa.Table) -> None:
    file.write(_parquet(table))


def _parquet(table: pa.Table) -> bytes:
    """Without Arrow's own copy of the schema, which is a fifth of a query's time on a thousand files."""
    with pq.ParquetWriter(
        content := pa.BufferOutputStream(), table.schema, compression="zstd", store_schema=False
    ) as writer:
        writer.write_table(table, GROUP_ROWS)
        writer.add_key_value_metadata(table.schema.metadata or {})
    return content.getvalue().to_pybytes()


@cache
def _empty_parquet(table: str) -> bytes:
    return _parquet(SCHEMAS[table].empty_table())


def _table_in(content: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)


def _read_records(folder: Place) -> list[Record]:
    files = [entry.file for entry in folder.children() if entry.file.name.endswith(".parquet")]
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return [record for records in pool.map(_read_record, files) for record in records]


def _read_record(file: Place) -> list[Record]:
    try:
        content = file.read()
    except FileNotFoundError:  # A run is replacing it.
        return []
    try:
        table = _table_in(content)
    except (OSError, pa.ArrowException) as error:
        raise ShotbookError(f"{file}: damaged; delete it, and analyze redoes its video ({error})") from error
    version = (table.schema.metadata or {}).get(VERSION_KEY)
    if version is None:
        raise ShotbookError(f"{file}: not written by shotbook")
    if int(version) > FORMAT_VERSION:
        raise ShotbookError(f"{file}: written by a newer shotbook (format {int(version)})")
    return [dict.fromkeys(SCHEMAS["videos"].names) | record for record in table.to_pylist()]
