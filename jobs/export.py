"""`shotbook export`."""

from pathlib import Path

from shotbook import ShotbookError
from shotbook.jobs.query import query
from shotbook.pipeline.cluster import output_folder
from shotbook.pipeline.exports import FORMATS
from shotbook.pipeline.identity import file_key
from shotbook.pipeline.inputs import VIDEO_SUFFIXES, StrPath, as_place, local_path, place_at
from shotbook.pipeline.places import LocalPlace, cause_of
from shotbook.pipeline.store import Store
from shotbook.pipeline.tables import SCHEMAS

OVERLAY = "overlay"


def export(results: StrPath, format: str, to: StrPath, *, where: str | None = None) -> int:
    """Write the shots in `results`, or those that the SQL condition `where` holds for, and return how many.

    A file at `to` is replaced whole, or not at all. A format of several files needs a new or empty folder.
    """
    if (format := format.lower()) not in (*FORMATS, OVERLAY):
        raise ShotbookError(f"cannot export as {format!r}; there are {', '.join([*FORMATS, OVERLAY])}")
    shots = query(results, f"select * from shots where ({where or 'true'}\n)").to_pandas()
    videos = query(results, "select video, source, sport, status from videos").to_pandas().set_index("video")
    sources = videos["source"].map(place_at)
    path = local_path(to)
    if path.suffix.lower() in VIDEO_SUFFIXES or LocalPlace(path) in list(sources):
        raise ShotbookError(f"{path}: this is a video's name; give --to a file such as shots.csv")
    root = as_place(results)
    if any((root / folder).holds(LocalPlace(path)) for folder in (*SCHEMAS, ".work")):
        raise ShotbookError(f"{path}: this is among the tables' own files; give --to another place")
    if format != OVERLAY:
        shots = shots[shots["sport"] == FORMATS[format].sport].sort_values(["video", "frame"], ignore_index=True)
        videos = videos[videos["sport"] == FORMATS[format].sport]
    named = {*shots["video"], *(() if where else videos.index[videos["status"] != "failed"])}
    if format == OVERLAY:
        _write_overlays(Store(root), named, output_folder(to, must_be_empty=True))
        return len(shots)
    content = FORMATS[format].write(shots, {video: sources[video].name for video in sorted(named)})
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


def _write_overlays(store: Store, videos: set[str], folder: Path) -> None:
    """One file that cannot be drawn does not stop the others."""
    from shotbook.pipeline.overlay import write_overlay

    problems = []
    for record in store.records():
        if record["video"] in videos:
            source = place_at(record["source"])
            suffix = ".png" if record["frames"] == 1 else ".mp4"
            path = folder / f"{Path(source.name).stem[:48]}-{file_key(record['video'])}{suffix}"
            try:
                write_overlay(store, record, path)
            except (OSError, ShotbookError) as error:
                path.unlink(missing_ok=True)
                problems.append(f"{source}: no overlay: {cause_of(error) if isinstance(error, OSError) else error}")
    if problems:
        raise ShotbookError("\n".join(problems))
