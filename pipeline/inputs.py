"""Turn the paths and URIs that a user gives into places and lists of files."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote_to_bytes

from shotbook import ShotbookError
from shotbook.pipeline.places import Entry, LocalPlace, Place, cause_of
from shotbook.pipeline.s3 import SCHEME, S3Place

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2t", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv",
     ".ts", ".vob", ".webm", ".wmv"}
)  # fmt: skip
PICTURE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".webp"})

StrPath = str | os.PathLike[str]


def local_path(name: StrPath) -> Path:
    if "://" in str(name):
        raise ShotbookError(f"{name}: this must be on a local or mounted disk")
    return Path(name).expanduser().resolve()


def place_at(uri: str) -> Place:
    """The inverse of Place.uri."""
    if uri[: len(SCHEME)].lower() == SCHEME:
        return S3Place(uri[len(SCHEME) :].rstrip("/"))
    if uri.startswith("file:///"):
        return LocalPlace(Path(os.fsdecode(unquote_to_bytes(uri.removeprefix("file://")))))
    raise ShotbookError(f"{uri}: only local paths and s3:// URIs are supported")


def as_place(name: StrPath) -> Place:
    if str(name).startswith("s3:/") and "://" not in str(name):
        raise ShotbookError(f"{name}: an S3 URI starts with s3://, and must be a string, as a Path drops one slash")
    place = place_at(str(name)) if "://" in str(name) else LocalPlace(local_path(name))
    if isinstance(place, S3Place):
        if "" in place.path.split("/"):
            raise ShotbookError(f"{name}: a bucket's or a folder's name is empty")
        try:
            if not place.has_bucket():
                raise ShotbookError(f"{name}: no such bucket")
        except (OSError, ValueError) as error:
            raise ShotbookError(f"{name}: cannot be reached: {error}") from error
    return place


def as_places(names: StrPath | Iterable[StrPath]) -> list[Place]:
    """One place or several, each of which must exist."""
    places = [as_place(name) for name in each(names)]
    for place in places:
        try:
            if not place.exists():
                raise ShotbookError(f"{place}: no such file or folder")
        except OSError as error:
            raise ShotbookError(f"{place}: {cause_of(error)}") from error
    return places


def as_paths(names: StrPath | Iterable[StrPath]) -> list[Path]:
    return [Path(place.address) for place in as_places(map(local_path, each(names)))]


def each(names: StrPath | Iterable[StrPath]) -> Iterable[StrPath]:
    return [names] if isinstance(names, str | os.PathLike) else names


def find_media(roots: list[Place], results: Place | None = None) -> list[Entry]:
    """Videos and pictures under the roots, less any in `results`. A file that is named outright is always taken."""
    found = {}
    for root in roots:
        try:
            entries = root.walk()
        except OSError as error:
            raise ShotbookError(f"{root}: cannot be listed: {cause_of(error)}") from error
        for entry in entries:
            is_media = PurePosixPath(entry.file.name).suffix.lower() in VIDEO_SUFFIXES | PICTURE_SUFFIXES
            is_result = results and root.holds(results) and results.holds(entry.file)
            if entry.file == root or (is_media and not is_result):
                found[entry.file.uri] = entry
    return [found[uri] for uri in sorted(found)]


def is_picture(file: Place | Path) -> bool:
    return Path(file.name).suffix.lower() in PICTURE_SUFFIXES
