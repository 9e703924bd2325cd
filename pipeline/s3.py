"""Places in S3, or in any store that speaks its protocol."""

import io
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO, Self

import pyarrow.fs
from pyarrow.fs import FileInfo, FileSelector, FileType

from shotbook.pipeline.lease import lease
from shotbook.pipeline.places import Entry, Lock, Place

SCHEME = "s3://"
READ_AHEAD_BYTES = 4 * 2**20
ATTEMPTS = 12  # The SDK's waits between them come to about two minutes.
# Where the store is. Workers get these from the driver, and find their credentials by themselves.
SETTINGS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_MAX_ATTEMPTS")


@dataclass(frozen=True)
class S3Place(Place):
    path: str  # bucket/key, as it is: S3 URIs are not percent-encoded.

    @property
    def uri(self) -> str:
        return SCHEME + self.path

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def address(self) -> str:
        return self.uri

    @property
    def bucket(self) -> str:
        return self.path.partition("/")[0]

    @property
    def _store(self) -> pyarrow.fs.S3FileSystem:
        return _connect(self.bucket, int(os.environ.get("AWS_MAX_ATTEMPTS", ATTEMPTS)), *map(os.getenv, SETTINGS[:4]))

    def has_bucket(self) -> bool:
        """With little patience, so that a wrong address is found out in seconds."""
        return (
            _connect(self.bucket, 3, *map(os.getenv, SETTINGS[:4])).get_file_info(self.bucket).type != FileType.NotFound
        )

    def __truediv__(self, name: str) -> Self:
        return type(self)(f"{self.path}/{name}")

    def exists(self) -> bool:
        return self._store.get_file_info(self.path).type != FileType.NotFound

    def entry(self) -> Entry:
        if not (info := self._store.get_file_info(self.path)).is_file:
            raise FileNotFoundError(None, "no such object", self.uri)
        return _entry(info)

    def children(self) -> list[Entry]:
        return [_entry(info) for info in self._list(recursive=False)]

    def walk(self) -> list[Entry]:
        under = [_entry(info) for info in self._list(recursive=True) if info.is_file]
        return under or ([_entry(info)] if (info := self._store.get_file_info(self.path)).is_file else [])

    def _list(self, recursive: bool) -> list[FileInfo]:
        found = self._store.get_file_info(FileSelector(self.path, allow_not_found=True, recursive=recursive))
        return [info for info in found if "/." not in info.path.removeprefix(self.path)]

    def open(self) -> BinaryIO:
        return io.BufferedReader(self._store.open_input_file(self.path), READ_AHEAD_BYTES)

    def write(self, content: bytes) -> None:
        with self._store.open_output_stream(self.path, compression=None) as file:
            file.write(content)

    def move(self, to: Self) -> None:
        self._store.move(self.path, to.path)

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            self._store.delete_file(self.path)

    def delete_tree(self) -> None:
        with suppress(FileNotFoundError):
            self._store.delete_dir(self.path)

    def for_arrow(self) -> tuple[pyarrow.fs.FileSystem, str]:
        return self._store, self.path

    def lock(self) -> AbstractContextManager[Lock]:
        return lease(self)

    @contextmanager
    def on_disk(self, names: Sequence[str]) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="shotbook") as folder:
            for name in names:
                with suppress(FileNotFoundError):
                    Path(folder, name).write_bytes((self / name).read())
            try:
                yield Path(folder)
            finally:
                for name in names:
                    if Path(folder, name).exists():
                        (self / name).write(Path(folder, name).read_bytes())


@cache
def _connect(
    bucket: str, attempts: int, s3_url: str | None, url: str | None, region: str | None, default_region: str | None
) -> pyarrow.fs.S3FileSystem:
    endpoint = s3_url or url
    return pyarrow.fs.S3FileSystem(
        endpoint_override=endpoint,
        region=(region or default_region or "us-east-1") if endpoint else pyarrow.fs.resolve_s3_region(bucket),
        retry_strategy=pyarrow.fs.AwsStandardS3RetryStrategy(attempts),
        connect_timeout=5,
        request_timeout=30,
        allow_delayed_open=True,  # A small file is then one request, not three.
    )


def _entry(info: FileInfo) -> Entry:
    if not info.is_file:
        return Entry(S3Place(info.path))
    # A listing may give fractions of a second, which the object's own header lacks.
    return Entry(S3Place(info.path), info.size, f"{info.size}-{info.mtime_ns // 10**9}")
