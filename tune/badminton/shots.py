"""Shot labels, from the CoachAI challenge's sheets and from ShuttleSet's."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.coachai import FLAG_COLUMNS, NUMBER_COLUMNS, PLACE_COLUMNS
from shotbook.pipeline.badminton.names import FLAGS, PLACES, SHUTTLESET_NAMES, SUBTYPE_IS, SUBTYPES, TYPES
from shotbook.pipeline.geometry import project
from shotbook.pipeline.sheets import read_sheet, refuse_rows
from shotbook.pipeline.video import Video
from shotbook.tune.labels.groups import venue_of_match

# `subtypes` are those that the label allows: one, the few of a type, or all. NaN is unlabelled.
STROKE = np.dtype([("subtypes", "?", len(SUBTYPES)), ("flags", "f4", len(FLAGS)), ("places_m", "f4", (len(PLACES), 2))])
# With fewer, a match's labeller did not mark them: one such match has 9% in the challenge's own labels.
MIN_ROUND_HEAD_SHARE = 0.03
AT_THE_NET_M = 0.4  # A lost rally whose shuttle lies no further over than this ended in the net.


@dataclass(frozen=True)
class StrokeRally:
    """A rally that has labels and nothing else."""

    group: str
    times_s: np.ndarray
    sides: np.ndarray
    strokes: np.ndarray
    video: Video | None = None


def read_shots(path: Path, key: str | None = None) -> pd.DataFrame:
    """CoachAI's CSV, where hitter A is the far player and B the near one. Only those two columns must be there."""
    text = ["Hitter", "Winner", *([key] if key else [])]
    sheet = read_sheet(path, numbers=["HitFrame", *NUMBER_COLUMNS], text=text, optional=["Winner", *NUMBER_COLUMNS])
    sheet[["Hitter", "Winner"]] = sheet[["Hitter", "Winner"]].fillna("").apply(lambda column: column.str.upper())
    sheet["side"] = sheet["Hitter"].map({"A": 0, "B": 1})
    refuse_rows(path, sheet["Hitter"], sheet["side"].isna(), "not A or B")
    refuse_rows(path, sheet["HitFrame"], sheet["HitFrame"] % 1 != 0, "not a frame's number")
    codes = dict.fromkeys(FLAG_COLUMNS.values(), (1, 2)) | {
        "BallType": range(1, len(TYPES) + 1),
        "Winner": [*"ABX", ""],
    }
    for name, allowed in codes.items():
        refuse_rows(path, sheet[name], sheet[name].notna() & ~sheet[name].isin(allowed), "which is no such code")
    return sheet.sort_values("HitFrame", kind="stable")


def hit_rows(shots: pd.DataFrame) -> np.ndarray:
    return shots[["HitFrame", "side"]].to_numpy(int)


def places_px(shots: pd.DataFrame) -> np.ndarray:
    """(shots, PLACES, 2)."""
    columns = [PLACE_COLUMNS[name] + axis for name in PLACES for axis in "XY"]
    return shots[columns].to_numpy(float, na_value=np.nan).reshape(-1, len(PLACES), 2)


def strokes_of(shots: pd.DataFrame, to_pixels: np.ndarray) -> np.ndarray:
    """STROKE rows. A `type` column, where there is one, has ShuttleSet's names."""
    strokes = np.zeros(len(shots), STROKE)
    kinds = shots["BallType"].fillna(0).to_numpy(int)
    strokes["subtypes"] = np.r_[np.ones((1, len(SUBTYPES)), bool), SUBTYPE_IS.T][kinds]
    if "type" in shots:
        named = shots["type"].to_numpy(object)[:, None] == np.array(SHUTTLESET_NAMES, object)
        strokes["subtypes"][named.any(1)] = named[named.any(1)]
    strokes["flags"] = 2 - shots[[FLAG_COLUMNS[name] for name in FLAGS]].to_numpy(float)
    places_m = project(np.linalg.inv(to_pixels), places_px(shots))
    strokes["places_m"] = np.where((court.outside_by_m(places_m) < 3).all(-1, keepdims=True), places_m, np.nan)
    return strokes


def ending_of(shots: pd.DataFrame, strokes: np.ndarray) -> str | None:
    """The sheets say who won and where the shuttle fell, from which the ending follows."""
    last, (_, y_m) = shots.iloc[-1], strokes["places_m"][-1, PLACES.index("landing")]
    if last["Winner"] == last["Hitter"]:
        return "in"
    if last["Winner"] not in ("A", "B") or np.isnan(y_m):
        return None
    return "net" if (y_m - court.NET_Y_M) * (1 - 2 * last["side"]) < AT_THE_NET_M else "out"


def court_from_corners(corners_px: np.ndarray) -> np.ndarray:
    ends = corners_px.reshape(2, 2, 2)
    left_first = np.take_along_axis(ends, ends[..., :1].argsort(1), 1)  # Some rows have them swapped.
    return court.from_corners(left_first.reshape(4, 2))


def shuttleset_courts(files: list[Path]) -> dict[str, np.ndarray]:
    columns = [f"{end}{side}_{axis}" for end in ("up", "down") for side in ("left", "right") for axis in "xy"]
    sheets = [read_sheet(path, text=["video"], numbers=columns) for path in files if path.match("*_homography.csv")]
    return {row[0]: court_from_corners(row[1:].astype(float)) for sheet in sheets for row in sheet.to_numpy()}


def shuttleset_strokes(files: list[Path]) -> dict[tuple[str, float, float], pd.DataFrame]:
    """Each rally's strokes, by match, set and rally, with the challenge's columns beside ShuttleSet's."""
    sheets = [_read_strokes(path) for path in files if path.match("*_strokes.csv*")]
    return {key: rows for sheet in sheets for key, rows in sheet.groupby(["video", "set", "rally"])}


def _read_strokes(path: Path) -> pd.DataFrame:
    places = {"landing": "landing", "hitter": "player_location", "defender": "opponent_location"}
    names = {f"{places[name]}_{axis}": PLACE_COLUMNS[name] + axis.upper() for name in PLACES for axis in "xy"}
    names |= {"frame_num": "HitFrame", "hit_height": "BallHeight", "backhand": "Backhand", "aroundhead": "RoundHead"}
    numbers = ["set", "rally", "BallType", *names]
    sheet = read_sheet(path, text=["video", "time", "type", "player"], numbers=numbers).rename(columns=names)
    sheet[["Backhand", "RoundHead"]] = sheet[["Backhand", "RoundHead"]].fillna(2)
    marked = (sheet["RoundHead"] == 1).groupby(sheet["video"]).transform("mean") > MIN_ROUND_HEAD_SHARE
    sheet["RoundHead"] = sheet["RoundHead"].where(marked)
    sheet["BallHeight"] = sheet["BallHeight"].where(sheet["BallHeight"].isin([1, 2]))
    fps = sheet["HitFrame"] / pd.to_timedelta(sheet["time"], errors="coerce").dt.total_seconds()
    sheet["time_s"] = sheet["HitFrame"] / fps.groupby(sheet["video"]).transform("median").round()
    return sheet


def find_stroke_rallies(files: list[Path]) -> Iterator[StrokeRally]:
    courts = shuttleset_courts(files)
    for (match, *_), shots in shuttleset_strokes(files).items():
        if match in courts:
            strokes = strokes_of(shots, courts[match])
            hitter_y_m, defender_y_m, _ = strokes["places_m"][..., 1].T
            sides = (hitter_y_m > defender_y_m).astype(int)
            yield StrokeRally(venue_of_match(match), shots["time_s"].to_numpy(), sides, strokes)
