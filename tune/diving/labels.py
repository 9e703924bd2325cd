"""Judged performances, from a sheet of scores, from MTL-AQA's annotations, or from AQA-7's lists."""

import math
import pickle
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy.io import loadmat

from shotbook import ShotbookError
from shotbook.pipeline.diving.codes import DIRECTIONS, POSITIONS, Dive, dive_of
from shotbook.pipeline.given import name_key
from shotbook.pipeline.inputs import VIDEO_SUFFIXES
from shotbook.pipeline.places import walk
from shotbook.pipeline.sheets import MissingColumnsError, read_sheet, refuse_rows
from shotbook.pipeline.video import Video
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.videos import probe_labelled

TEXT = ("clip", "dive_code", "caption", "diver", "athlete", "group")
NUMBERS = ("score", "difficulty", "start_s", "end_s", "take_off_s", "entry_s", "jump_frame", "end_frame")
# UNLV-Dive marks phases. The jump starts as the diver leaves the platform. The hands touch this long before the ending.
ENDING_AFTER_ENTRY_FRAMES = 3
MTL_POSITIONS, MTL_DIRECTIONS = ("free", "pike", "tuck"), ("back", "forward", "inward", "reverse")
AQA_SPORTS = ("diving", "gym_vault", "ski_big_air", "snowboard_big_air", "sync_diving_3m", "sync_diving_10m")


@dataclass(frozen=True)
class Performance:
    video: Video
    group: str
    score: float
    difficulty: float = math.nan
    dive: Dive | None = None
    caption: str = ""
    span_s: tuple[float, float] = (0, math.inf)  # Where in the video it is.
    flight_s: tuple[float, float] = (math.nan, math.nan)  # Take-off and entry.


class _Videos:
    """Found by name, with or without the suffix."""

    def __init__(self, files: list[Path]) -> None:
        self.named, self.probe = defaultdict(list), cache(probe_labelled)
        for path in (path for path in files if path.suffix.lower() in VIDEO_SUFFIXES):
            for name in {name_key(path.stem), name_key(path.name)}:
                self.named[name].append(path)

    def find(self, name: str, listing: Path) -> list[Path]:
        """Those in the listing's own folder, if any are."""
        given = Path(name.replace("\\", "/"))
        paths = [path for path in self.named[name_key(given.name)] if given.parent.name in ("", path.parent.name)]
        return [path for path in paths if path.is_relative_to(listing.parent)] or paths


def find_performances(roots: list[Path]) -> list[Performance]:
    videos, found = _Videos(files := walk(roots)), list[Performance]()
    for path in files:
        if path.suffix.lower() == ".csv":
            found += _from_sheet(path, videos)
        elif path.name == "final_annotations_dict.pkl":
            found += _from_mtl(path, videos)
        elif path.match("split_4_*_list.mat"):
            found += _from_aqa(path, videos)
    return found


def _from_sheet(path: Path, videos: _Videos) -> Iterator[Performance]:
    try:
        sheet = read_sheet(path, text=TEXT, numbers=NUMBERS, optional=TEXT[1:] + NUMBERS[1:])
    except MissingColumnsError:
        return
    for name in ("clip", "score"):
        refuse_rows(path, sheet[name], sheet[name].isna(), "and each line needs a clip and a score")
    paths = sheet["clip"].map(lambda name: videos.find(name, path))
    refuse_rows(path, sheet["clip"], paths.map(len) == 0, "and no video has that name")
    refuse_rows(path, sheet["clip"], paths.map(len) > 1, "and several videos have that name")
    dives = pd.Series([dive_of(code) for code in sheet["dive_code"].fillna("")], sheet.index, object)
    refuse_rows(path, sheet["dive_code"], dives.isna() & sheet["dive_code"].notna(), "not a dive number")
    refuse_rows(path, sheet["difficulty"], sheet["difficulty"] <= 0, "not above 0")
    refuse_rows(path, sheet["score"], sheet["score"] > 30.01 * sheet["difficulty"], "over 3 x 10 x its difficulty")
    refuse_rows(path, sheet["end_s"], sheet["end_s"] <= sheet["start_s"], "not after start_s")
    refuse_rows(path, sheet["entry_s"], sheet["entry_s"] <= sheet["take_off_s"], "not after take_off_s")
    sheet = sheet.fillna({"caption": "", "group": "", "start_s": 0, "end_s": math.inf})
    athletes = sheet["athlete"].fillna(sheet["diver"]).fillna("").str.casefold()
    row: Any
    for row, (file,), dive, athlete in zip(sheet.itertuples(), paths, dives, athletes):
        video = videos.probe(file)
        phases = np.array([row.jump_frame, row.end_frame - ENDING_AFTER_ENTRY_FRAMES])
        flight_s = (row.take_off_s, row.entry_s) if row.entry_s >= 0 else tuple(phases / video.header_fps)
        group = row.group or (f"athlete-{athlete}" if athlete else group_of_file(file))
        yield Performance(
            video, group, row.score, row.difficulty, dive, row.caption, (row.start_s, row.end_s), flight_s
        )


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it would run {module}.{name}")


def _from_mtl(path: Path, videos: _Videos) -> Iterator[Performance]:
    """For the broadcasts that the user has, which are named by their numbers."""

    def read(file: Path) -> dict:
        with file.open("rb") as content:
            return _PlainData(content).load()

    try:
        captions = read(beside) if (beside := path.with_name("final_captions_dict.pkl")).exists() else {}
        for key, row in read(path).items():
            for file in videos.find(str(key[0]), path)[:1]:
                video = videos.probe(file)
                position = POSITIONS.index(MTL_POSITIONS[int(row["position"])])
                direction = DIRECTIONS.index(MTL_DIRECTIONS[int(row["rotation_type"])])
                dive = Dive(position, int(row["armstand"]), direction, int(row["ss_no"]), int(row["tw_no"]))
                yield Performance(
                    video,
                    f"broadcast-{key[0]}",
                    float(row["final_score"]),
                    float(row["difficulty"]),
                    dive_of(dive.code),
                    " ".join(word for word in captions.get(key) or () if not word.startswith("<")),
                    (row["start_frame"] / video.header_fps, row["end_frame"] / video.header_fps),
                )
    except (OSError, EOFError, LookupError, TypeError, ValueError, AttributeError, pickle.UnpicklingError) as error:
        raise ShotbookError(f"{path}: not MTL-AQA's annotations and captions ({error!r})") from error


def _from_aqa(path: Path, videos: _Videos) -> Iterator[Performance]:
    """For the sports whose folders are among the data."""
    part = path.stem.split("_")[2]
    try:
        rows = loadmat(path)[f"consolidated_{part}_list"]
        listed = [(AQA_SPORTS[int(sport) - 1], int(number), float(score)) for sport, number, score in rows]
    except Exception as error:  # SciPy's reader has no one error for a bad file.
        raise ShotbookError(f"{path}: not one of AQA-7's lists ({error!r})") from error
    for sport, number, score in listed:
        for file in videos.find(f"{sport}/{number}", path)[:1]:
            yield Performance(videos.probe(file), f"{part}-{sport}", score)
