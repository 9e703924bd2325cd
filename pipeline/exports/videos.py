"""Rows as video."""

from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from shotbook import ShotbookError
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.exports.selection import Files, Selection, Writer
from shotbook.pipeline.footage import Pictures, span_of

REEL_PX = (1280, 720)
STILL_S = 2.0
MOST_CLIPS = 20_000


def _rows(chosen: Selection) -> list[dict]:
    if len(chosen.rows) > MOST_CLIPS:
        raise ShotbookError(f"{len(chosen.rows)} clips are past the limit of {MOST_CLIPS}; choose some with --where")
    return chosen.rows.to_pylist()


def overlay(chosen: Selection) -> Files:
    return {chosen.stems[video] + footage.suffix: footage.write for video, footage in chosen.footage.items()}


def clips(chosen: Selection) -> Files:
    files: Files = {}
    for number, row in enumerate(_rows(chosen), 1):
        footage, (start_s, end_s) = chosen.footage[row["video"]], span_of(row)
        name = f"{number:0{len(str(len(chosen.rows)))}}-{chosen.stems[row['video']]}-{row.get('time_s', start_s):.2f}s"
        files[name + footage.suffix] = partial(footage.write, start_s=start_s, end_s=end_s, drawn=False)
    return files


def reel(chosen: Selection) -> Writer:
    """Rows that overlap play on as one piece."""
    pieces: list[list] = []
    for row in _rows(chosen):
        start_s, end_s = span_of(row)
        if pieces and pieces[-1][0] == row["video"] and start_s <= pieces[-1][2]:
            pieces[-1][2] = max(pieces[-1][2], end_s)
        else:
            pieces.append([row["video"], start_s, end_s])
    if not pieces:
        raise ShotbookError("no rows were chosen, so there is nothing to make a reel of")
    fps = max(chosen.footage[video].video.header_fps for video, *_ in pieces)

    def pictures() -> Pictures:
        now_s = 0.0
        for video, start_s, end_s in pieces:
            footage, offset_s = chosen.footage[video], None
            for time_s, rgb in footage.pictures(start_s, end_s, drawn=False):
                offset_s = now_s - time_s if offset_s is None else offset_s
                fitted = rgb if rgb.shape[1::-1] == REEL_PX else np.array(ImageOps.pad(Image.fromarray(rgb), REEL_PX))
                for held_s in np.arange(0, STILL_S, 1 / fps) if footage.still else [0]:
                    yield (shown_s := offset_s + time_s + held_s), fitted
                    now_s = shown_s + 1 / fps

    def write(path: Path) -> None:
        write_video(path, pictures(), fps)

    return write
