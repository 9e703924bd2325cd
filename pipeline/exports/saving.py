"""Put exported files in place: each whole or not at all, and never over what must be kept."""

import uuid
from collections.abc import Mapping
from pathlib import Path

import duckdb

from shotbook import ShotbookError
from shotbook.pipeline.corrections.log import FOLDER
from shotbook.pipeline.exports.selection import Writer
from shotbook.pipeline.places import LocalPlace, cause_of
from shotbook.pipeline.store import Store
from shotbook.pipeline.tables import SCHEMAS


def save(files: Mapping[Path, Writer], store: Store, overwrite: bool) -> None:
    """One file that cannot be made does not stop the others."""
    sources = {record["source"] for record in store.records()}
    for path in files:
        place = LocalPlace(path.resolve())
        if place.uri in sources:
            raise ShotbookError(f"{path}: this is one of the analysed videos; give --to another place")
        if any((store.root / folder).holds(place) for folder in (*SCHEMAS, FOLDER, ".work")):
            raise ShotbookError(f"{path}: this is among the tables' own files; give --to another place")
        if path.is_file() and not overwrite:
            raise ShotbookError(f"{path}: it exists; give --to another place, or --overwrite")
    problems: dict[str, None] = {}
    for path, write in files.items():
        partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
        try:
            if path.is_char_device() or path.is_fifo():  # Such as /dev/null, which must not be replaced.
                write(path)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                write(partial)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        except ShotbookError as error:
            problems[str(error)] = None
        except (OSError, duckdb.IOException) as error:
            cause = cause_of(error) if isinstance(error, OSError) else error
            raise ShotbookError(f"{path}: cannot be written: {cause}") from error
    if problems:
        raise ShotbookError("\n".join(problems))
