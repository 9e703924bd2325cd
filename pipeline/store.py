"""The results folder: one Parquet file for each table and video, and who may write them."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from shotbook import ShotbookError
from shotbook.pipeline.tables import FORMAT_VERSION, SCHEMAS, VERSION_KEY, record_table

Record = dict[str, Any]  # A row of `videos`.


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def new_video_id(path: Path, fingerprint: str | None) -> str:
    name = path.name.encode(errors="replace").decode()
    return f"{short_hash(path.as_uri(), fingerprint)[:12]}/{name}"


def file_key(video: str) -> str:
    """The part of a video's id that is safe as a file name."""
    return video.partition("/")[0]


def stage_tables(folder: Path, tables: Mapping[str, pa.Table]) -> None:
    """Write a video's tables where no reader sees them. Every table gets a file, so no folder is ever empty."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, schema in SCHEMAS.items():
        pq.write_table(tables.get(name, schema.empty_table()), folder / f"{name}.parquet", compression="zstd")


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def work(self) -> Path:
        return self.root / ".work"

    def records(self) -> list[Record]:
        """The videos that are committed whole, by source."""
        return sorted(_read_records(self.root / "videos"), key=lambda record: record["source"])

    def interrupted_records(self) -> list[Record]:
        """Videos whose commit was cut off. Their rows are hidden, and their ids are still theirs."""
        return _read_records(self.work / "replaced")

    def dataset(self, table: str, records: list[Record]) -> pyarrow.dataset.Dataset:
        files = [str(self._file(table, record["video"])) for record in records]
        return pyarrow.dataset.dataset(files, SCHEMAS[table], "parquet")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer. The system frees the lock of one that dies."""
        for table in SCHEMAS:
            folder = self.root / table
            ours = folder.is_dir() and all(path.suffix == ".parquet" for path in folder.glob("[!.]*"))
            if folder.exists() and not ours:
                raise ShotbookError(
                    f"{folder}: the {table} table would go here, among other files; choose another --out"
                )
        self.work.mkdir(exist_ok=True)
        try:
            lock = FileLock(self.work / "lock").acquire(timeout=0)
        except Timeout:
            raise ShotbookError(f"{self.root}: another shotbook run is writing here") from None
        with lock:
            yield

    def commit(self, video: str, staged: Path) -> None:
        """The `videos` row goes first and comes back last, so a reader of ours never sees half a video."""
        record = self._file("videos", video)
        replaced = self.work / "replaced" / record.name
        replaced.parent.mkdir(exist_ok=True)
        if record.exists():
            record.replace(replaced)
        else:
            shutil.copyfile(staged / "videos.parquet", staged / "record")
            (staged / "record").replace(replaced)
        for table in sorted(SCHEMAS, key=lambda table: table == "videos"):
            (self.root / table).mkdir(exist_ok=True)
            (staged / f"{table}.parquet").replace(self._file(table, video))
        replaced.unlink()

    def rewrite_record(self, record: Record) -> None:
        pq.write_table(record_table(record), staged := self.work / "record")
        staged.replace(self._file("videos", record["video"]))

    def _file(self, table: str, video: str) -> Path:
        return self.root / table / f"{file_key(video)}.parquet"


def _read_records(folder: Path) -> list[Record]:
    records = []
    for path in folder.glob("[!.]*.parquet"):
        try:
            table = pq.ParquetFile(path).read(use_threads=False)
        except FileNotFoundError:  # A run is replacing it.
            continue
        except (OSError, pa.ArrowException) as error:
            raise ShotbookError(f"{path}: damaged; delete it, and analyze redoes its video ({error})") from error
        version = (table.schema.metadata or {}).get(VERSION_KEY)
        if version is None:
            raise ShotbookError(f"{path}: not written by shotbook")
        if int(version) > FORMAT_VERSION:
            raise ShotbookError(f"{path}: written by a newer shotbook (format {int(version)})")
        records += [dict.fromkeys(SCHEMAS["videos"].names) | record for record in table.to_pylist()]
    return records
