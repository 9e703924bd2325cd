"""The videos that any sport's labels name."""

import math
from pathlib import Path

import pandas as pd

from shotbook.pipeline.containers import naming
from shotbook.pipeline.sheets import refuse_rows
from shotbook.pipeline.video import Video, probe

RATE_SLACK = 1.05  # A variable rate may be above the header's.


def probe_labelled(path: Path) -> Video:
    with naming(path):
        return probe(path)


def listed_videos(path: Path, names: pd.Series) -> list[Video]:
    """Those that a column of the sheet at `path` names, from its folder."""
    files = names.fillna("").str.replace("\\", "/").map(path.parent.joinpath)
    refuse_rows(path, names, ~files.map(Path.is_file), "and there is no such file")
    refuse_rows(path, names, files.duplicated(), "as on another line")
    return list(map(probe_labelled, files))


def require_frames(path: Path, column: pd.Series, video: Video | None) -> None:
    frames = round(video.duration_s * video.header_fps * RATE_SLACK) + 2 if video and video.duration_s else math.inf
    refuse_rows(path, column, (column % 1 != 0) | (column < 0), "not a frame's number")
    refuse_rows(path, column, column >= frames, "past the end of the video")
    refuse_rows(path, column, column.duplicated(), "as on another line")
