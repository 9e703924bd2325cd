"""`shotbook export`."""

from shotbook import ShotbookError
from shotbook.jobs.query import query
from shotbook.pipeline.cluster import output_folder
from shotbook.pipeline.exports import FORMATS
from shotbook.pipeline.inputs import VIDEO_SUFFIXES, StrPath, as_place, local_path, place_at
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.tables import SCHEMAS


def export(results: StrPath, format: str, to: StrPath, *, where: str | None = None) -> int:
    """Write the shots in `results`, or those that the SQL condition `where` holds for, and return how many.

    A file at `to` is replaced whole, or not at all. A format of several files needs a new or empty folder.
    """
    if format.lower() not in FORMATS:
        raise ShotbookError(f"cannot export as {format!r}; there are {', '.join(FORMATS)}")
    chosen = FORMATS[format.lower()]
    shots = query(results, f"select * from shots where ({where or 'true'}\n)").to_pandas()
    shots = shots[shots["sport"] == chosen.sport].sort_values(["video", "frame"], ignore_index=True)
    videos = query(results, "select video, source, sport, status from videos").to_pandas().set_index("video")
    sources = videos["source"].map(place_at)
    path = local_path(to)
    if path.suffix.lower() in VIDEO_SUFFIXES or LocalPlace(path) in list(sources):
        raise ShotbookError(f"{path}: this is a video's name; give --to a file such as shots.csv")
    root = as_place(results)
    if any((root / folder).holds(LocalPlace(path)) for folder in (*SCHEMAS, ".work")):
        raise ShotbookError(f"{path}: this is among the tables' own files; give --to another place")
    analysed = videos.index[(videos["sport"] == chosen.sport) & (videos["status"] != "failed")]
    named = shots["video"].unique() if where else analysed.union(shots["video"].unique())
    content = chosen.write(shots, {video: sources[video].name for video in named})
    try:
        if isinstance(content, dict):
            folder = output_folder(to, must_be_empty=True)
            for name, part in content.items():
                LocalPlace(folder / name).write(part)
        elif path.is_char_device() or path.is_fifo():  # Such as /dev/null, which must not be replaced.
            path.write_bytes(content)
        else:
            LocalPlace(path).write(content)
    except OSError as error:
        raise ShotbookError(f"{path}: cannot be written: {error.strerror}") from error
    return len(shots)
