"""`shotbook export`."""

from shotbook import ShotbookError
from shotbook.jobs.query import query
from shotbook.pipeline.exports import FORMATS
from shotbook.pipeline.inputs import VIDEO_SUFFIXES, StrPath, as_place, local_path, place_at
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.tables import SCHEMAS


def export(results: StrPath, format: str, to: StrPath, *, where: str | None = None) -> int:
    """Write the shots in `results`, or those that the SQL condition `where` holds for, and return how many.

    A file at `to` is replaced whole, or not at all.
    """
    if format.lower() not in FORMATS:
        raise ShotbookError(f"cannot export as {format!r}; there is {', '.join(FORMATS)}")
    chosen = f"select * from shots where ({where or 'true'}\n)"
    shots = query(results, f"select chosen.*, source from ({chosen}) as chosen join videos using (video)").to_pandas()
    sources = map(place_at, query(results, "select source from videos")["source"].to_pylist())
    path = local_path(to)
    if path.suffix.lower() in VIDEO_SUFFIXES or LocalPlace(path) in sources:
        raise ShotbookError(f"{path}: this is a video's name; give --to a file such as shots.csv")
    root = as_place(results)
    if any((root / folder).holds(LocalPlace(path)) for folder in (*SCHEMAS, ".work")):
        raise ShotbookError(f"{path}: this is among the tables' own files; give --to another place")
    names = {video: place_at(source).name for video, source in set(zip(shots["video"], shots["source"]))}
    content = FORMATS[format.lower()](shots.sort_values(["video", "frame"], ignore_index=True), names)
    try:
        if path.is_char_device() or path.is_fifo():  # Such as /dev/null, which must not be replaced.
            path.write_bytes(content)
            return len(shots)
        LocalPlace(path).write(content)
    except OSError as error:
        raise ShotbookError(f"{path}: cannot be written: {error.strerror}") from error
    return len(shots)
