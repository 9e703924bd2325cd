"""Write shots in other tools' formats."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

import pandas as pd

from shotbook import ShotbookError
from shotbook.pipeline.badminton.coachai import to_sheet
from shotbook.pipeline.spreadsheets import spreadsheet_text
from shotbook.pipeline.table_tennis.mediaeval import to_files


@dataclass(frozen=True)
class Format:
    """`write` takes the shots and each video's file name. It gives one file, or those of a folder."""

    sport: str
    write: Callable[[pd.DataFrame, dict[str, str]], bytes | dict[str, bytes]]


def _refuse_namesakes(names: dict[str, str]) -> None:
    videos_of = defaultdict(list)
    for video, name in sorted(names.items()):
        videos_of[name.casefold()].append(video)
    for videos in videos_of.values():
        if len(videos) > 1:
            raise ShotbookError(
                f"{len(videos)} videos are called {names[videos[0]]}, and the format knows a video by its name "
                f"alone; choose among them with --where, by their ids: {', '.join(videos)}"
            )


def _coachai(shots: pd.DataFrame, names: dict[str, str]) -> bytes:
    _refuse_namesakes({video: names[video] for video in shots["video"].unique()})
    sheet = to_sheet(shots)
    sheet.insert(0, "VideoName", shots["video"].map(names).map(spreadsheet_text))
    return (
        sheet.sort_values(["VideoName", "HitFrame"]).to_csv(index=False, lineterminator="\n").encode(errors="replace")
    )


def _mediaeval(shots: pd.DataFrame, names: dict[str, str]) -> dict[str, bytes]:
    _refuse_namesakes({video: PurePath(name).stem for video, name in names.items()})
    return to_files(shots, names)


FORMATS = {"coachai": Format("badminton", _coachai), "mediaeval": Format("table-tennis", _mediaeval)}
