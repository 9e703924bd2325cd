"""A file or folder, on a disk or in a bucket. Whatever goes wrong with one is an OSError."""

import os
import shutil
import stat
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

import pyarrow.fs
from filelock import FileLock, Timeout

from shotbook import ShotbookError


@dataclass(frozen=True)
class Entry:
    """A file as it was seen. Its stamp changes whenever it is written. Both are None if it could not be looked at."""

    file: Place
    size_bytes: int | None = None
    stamp: str | None = None


class Place(ABC):
    @property
    @abstractmethod
    def uri(self) -> str: ...

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def address(self) -> Path | str:
        """As users give it."""

    def __str__(self) -> str:
        return str(self.address)

    def holds(self, other: Place) -> bool:
        return other.uri.startswith(self.uri.removesuffix("/") + "/")

    @abstractmethod
    def __truediv__(self, name: str) -> Self: ...

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def entry(self) -> Entry: ...

    @abstractmethod
    def children(self) -> list[Entry]:
        """What lies directly in this folder and is not hidden; nothing if there is no folder. Folders have no stamp."""

    @abstractmethod
    def walk(self) -> list[Entry]:
        """This file, or every file under this folder, less hidden files and folders."""

    @abstractmethod
    def open(self) -> BinaryIO: ...

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    @abstractmethod
    def write(self, content: bytes) -> None:
        """Whole or not at all, and stored by the time that it returns."""

    @abstractmethod
    def move(self, to: Self) -> None:
        """Replace `to` whole. This file may outlast a move that is cut off."""

    @abstractmethod
    def delete(self) -> None: ...

    @abstractmethod
    def delete_tree(self) -> None: ...

    @abstractmethod
    def for_arrow(self) -> tuple[pyarrow.fs.FileSystem, str]: ...

    @abstractmethod
    def lock(self) -> AbstractContextManager[Lock]:
        """Hold this name against all others, or raise Locked. The lock of a process that dies lapses."""

    @abstractmethod
    def on_disk(self, names: Sequence[str]) -> AbstractContextManager[Path]:
        """A local folder in which the named files of this one can be changed."""


class Locked(Exception):
    pass


class Lock:
    def confirm(self) -> None:
        """Raise Locked if it has been lost."""


@dataclass(frozen=True)
class LocalPlace(Place):
    path: Path

    @property
    def uri(self) -> str:
        return self.path.absolute().as_uri()

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def address(self) -> Path:
        return self.path

    def __truediv__(self, name: str) -> Self:
        return type(self)(self.path / name)

    def exists(self) -> bool:
        return self.path.exists()

    def entry(self) -> Entry:
        status = self.path.stat()
        if not stat.S_ISREG(status.st_mode):  # Reading a pipe would wait for ever.
            raise OSError(None, "not a regular file")
        # Copying tools set the modification time back. Nothing can do so to the time of the last change.
        return Entry(self, status.st_size, f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}")

    def children(self) -> list[Entry]:
        try:
            return [(self / name)._seen() for name in os.listdir(self.path) if not name.startswith(".")]
        except FileNotFoundError:
            return []

    def walk(self) -> list[Entry]:
        return [LocalPlace(path)._seen() for path in walk([self.path])]

    def _seen(self) -> Entry:
        try:
            return self.entry()
        except OSError:
            return Entry(self)

    def open(self) -> BinaryIO:
        return self.path.open("rb")

    def write(self, content: bytes) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_name(f".{uuid.uuid4().hex}")
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)

    def move(self, to: Self) -> None:
        to.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.replace(to.path)

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)

    def delete_tree(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def for_arrow(self) -> tuple[pyarrow.fs.FileSystem, str]:
        return pyarrow.fs.LocalFileSystem(), str(self.path)

    @contextmanager
    def lock(self) -> Iterator[Lock]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path).acquire(timeout=0)
        except Timeout:
            raise Locked from None
        with held:
            yield Lock()

    def on_disk(self, names: Sequence[str]) -> AbstractContextManager[Path]:
        return nullcontext(self.path)


def walk(roots: Iterable[Path]) -> list[Path]:
    """Every file under the roots, less hidden files and folders, sorted."""

    def refuse(error: OSError) -> None:
        raise ShotbookError(f"{error.filename}: {error.strerror}")

    found = set()
    seen_folders = set()
    for root in roots:
        if not root.is_dir():
            found.add(root)
            continue
        for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
            if (real := os.path.realpath(folder)) in seen_folders:
                subfolders.clear()
                continue
            seen_folders.add(real)
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            found.update(Path(folder, name) for name in names if not name.startswith("."))
    return sorted(found)


def cause_of(error: OSError) -> str:
    return error.strerror or str(error)
