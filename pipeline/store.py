"""The results folder: one Parquet file for each table and video, and who may write them."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

from shotbook import ShotbookError
from shotbook.pipeline.identity import file_key
from shotbook.pipeline.places import Lock, Locked, Place
from shotbook.pipeline.tables import FORMAT_VERSION, SCHEMAS, VERSION_KEY, record_table

Record = dict[str, Any]  # A row of `videos`.
Answer = TypeVar("Answer")
REQUESTS_AT_ONCE = 8
MAX_REREADS = 10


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

    def dataset(self, table: str, records: list[Record]) -> pyarrow.dataset.Dataset:
        filesystem, _ = self.root.for_arrow()
        paths = [self._file(table, record["video"]).for_arrow()[1] for record in records]
        parquet = pyarrow.dataset.ParquetFileFormat()
        return pyarrow.dataset.FileSystemDataset.from_paths(paths, SCHEMAS[table], parquet, filesystem)

    def read_whole(self, read: Callable[[list[Record]], Answer]) -> Answer:
        """What `read` makes of the committed videos, read again if a run replaced one of them meanwhile."""
        for _ in range(MAX_REREADS):
            before, failure = set((self.root / "videos").children()), None
            # A video that was added since the listing is left out, as its replacement would go unnoticed.
            listed = {entry.file for entry in before}
            records = [record for record in self.records() if self._file("videos", record["video"]) in listed]
            try:
                answer = read(records)
            except ShotbookError as error:
                failure = error
            if before <= set((self.root / "videos").children()):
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
            raise ShotbookError(f"{self.root}: another shotbook run is writing here") from None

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
    pq.write_table(table, content := pa.BufferOutputStream(), compression="zstd")
    return content.getvalue().to_pybytes()


@cache
def _empty_parquet(table: str) -> bytes:
    return _parquet(SCHEMAS[table].empty_table())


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
        table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise ShotbookError(f"{file}: damaged; delete it, and analyze redoes its video ({error})") from error
    version = (table.schema.metadata or {}).get(VERSION_KEY)
    if version is None:
        raise ShotbookError(f"{file}: not written by shotbook")
    if int(version) > FORMAT_VERSION:
        raise ShotbookError(f"{file}: written by a newer shotbook (format {int(version)})")
    return [dict.fromkeys(SCHEMAS["videos"].names) | record for record in table.to_pylist()]
