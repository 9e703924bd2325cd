"""`shotbook export`."""

import tempfile
from pathlib import Path

from shotbook import ShotbookError
from shotbook.jobs.query import query
from shotbook.pipeline.archive import source_path
from shotbook.pipeline.exports import FORMATS
from shotbook.pipeline.inputs import VIDEO_SUFFIXES, StrPath, local_path
from shotbook.pipeline.tables import SCHEMAS


def export(results: StrPath, format: str, to: StrPath, *, where: str | None = None) -> int:
    """Write the shots in `results`, or those that the SQL condition `where` holds for, and return how many.

    A file at `to` is replaced whole, or not at all.
    """
    if format.lower() not in FORMATS:
        raise ShotbookError(f"cannot export as {format!r}; there is {', '.join(FORMATS)}")
    shots = query(results, f"select * from shots where ({where or 'true'}\n)").to_pandas()
    sources = {video["video"]: source_path(video) for video in query(results, "select * from videos").to_pylist()}
    path = local_path(to)
    if path.suffix.lower() in VIDEO_SUFFIXES or path in sources.values():
        raise ShotbookError(f"{path}: this is a video's name; give --to a file such as shots.csv")
    if any(path.is_relative_to(local_path(results) / folder) for folder in (*SCHEMAS, ".work")):
        raise ShotbookError(f"{path}: this is among the tables' own files; give --to another place")
    content = FORMATS[format.lower()](shots, {video: source.name for video, source in sources.items()})
    try:
        if path.is_char_device() or path.is_fifo():  # Such as /dev/null, which must not be replaced.
            path.write_bytes(content)
            return len(shots)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            (staged := Path(folder, "export")).write_bytes(content)
            staged.replace(path)
    except OSError as error:
        raise ShotbookError(f"{path}: cannot be written: {error.strerror}") from error
    return len(shots)
