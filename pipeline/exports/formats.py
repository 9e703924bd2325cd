"""The export formats by name."""

from collections.abc import Callable
from dataclasses import dataclass

from shotbook.pipeline.exports import sheets, timelines, tracking, videos
from shotbook.pipeline.exports.selection import Files, Selection, Writer

EVENTS = ("shots", "dives", "runs")


@dataclass(frozen=True)
class Format:
    make: Callable[[Selection], Writer | Files]
    suffix: str  # A `--to` with this is one file. Otherwise it is a folder, if the format has several.
    tables: tuple[str, ...]  # The first that has rows is exported.
    takes_any_table: bool = False
    sport: str | None = None
    every_video: bool = False  # With no `--where`, a video that has no rows gets a file too.


FORMATS = {
    "csv": Format(sheets.csv, ".csv", ("shots", "dives", "people"), takes_any_table=True),
    "xlsx": Format(sheets.xlsx, ".xlsx", ("shots", "dives", "people"), takes_any_table=True),
    "clips": Format(videos.clips, "", EVENTS, takes_any_table=True),
    "reel": Format(videos.reel, ".mp4", EVENTS, takes_any_table=True),
    "overlay": Format(videos.overlay, ".mp4", ("shots", "dives", "people"), takes_any_table=True, every_video=True),
    "sportscode": Format(timelines.sportscode, ".xml", EVENTS, takes_any_table=True),
    "mot": Format(tracking.mot, ".txt", ("people",), every_video=True),
    "tracknet": Format(tracking.tracknet, ".csv", ("ball",), every_video=True),
    "shuttleset": Format(sheets.shuttleset, ".csv", ("shots",), sport="badminton"),
    "coachai": Format(sheets.coachai, ".csv", ("shots",), sport="badminton"),
    "mediaeval": Format(timelines.mediaeval, "", ("shots",), sport="table-tennis", every_video=True),
}
