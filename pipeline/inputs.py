"""Turn the paths that a user gives into a list of files."""

import os
from collections.abc import Iterable
from pathlib import Path

from shotbook import ShotbookError

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv",
     ".ts", ".webm", ".wmv"}
)  # fmt: skip
PICTURE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".webp"})

StrPath = str | os.PathLike[str]


def local_path(name: StrPath) -> Path:
    if "://" in str(name):
        raise ShotbookError(f"{name}: only local files and mounted folders are supported")
    return Path(name).expanduser().resolve()


def as_paths(names: StrPath | Iterable[StrPath]) -> list[Path]:
    """One path or several, each of which must exist."""
    paths = [local_path(name) for name in ([names] if isinstance(names, str | os.PathLike) else names)]
    for path in paths:
        if not path.exists():
            raise ShotbookError(f"{path}: no such file or folder")
    return paths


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


def find_media(roots: list[Path]) -> list[Path]:
    """Videos and pictures under the roots. A file that is named outright is taken whatever its suffix."""
    suffixes, named = VIDEO_SUFFIXES | PICTURE_SUFFIXES, set(roots)
    return [path for path in walk(roots) if path in named or path.suffix.lower() in suffixes]
