"""Tell files apart by their content, and give them ids."""

import hashlib
from collections.abc import Container
from itertools import count

from shotbook.pipeline.places import Entry, Place


def fingerprint(file: Place) -> str:
    from shotbook.pipeline.containers import reading  # It loads FFmpeg, which a query has no use for.

    with reading(file) as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()  # type: ignore[call-overload]


def remembered_fingerprint(entry: Entry, memory: Place) -> str:
    """Reading a whole archive takes long, so each answer is kept in a folder, under the file's stamp."""
    known = memory / short_hash(entry.file.uri, entry.stamp)
    try:
        return known.read().decode()
    except FileNotFoundError:
        known.write((found := fingerprint(entry.file)).encode())
        return found


def has_changed(file: Place, stamp: str | None, known_fingerprint: str) -> bool:
    """Only a file that has been written to is read again."""
    return file.entry().stamp != stamp and fingerprint(file) != known_fingerprint


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def new_video_id(file: Place, fingerprint: str | None, taken_keys: Container[str]) -> str:
    """The same in every run, unless a file that was once here took that id away with it."""
    keys = (short_hash(file.uri, fingerprint, number)[:12] for number in count())
    return f"{next(key for key in keys if key not in taken_keys)}/{file.name.encode(errors='replace').decode()}"


def file_key(video: str) -> str:
    """The part of a video's id that is safe as a file name."""
    return video.partition("/")[0]
