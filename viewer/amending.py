"""Check a correction that the page asks for, and write it to the log."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from shotbook import ShotbookError
from shotbook.pipeline.corners import read_corners
from shotbook.pipeline.corrections.applying import Corrected
from shotbook.pipeline.corrections.courts import same_camera
from shotbook.pipeline.corrections.log import Correction, append
from shotbook.pipeline.diving.announced import DIFFICULTIES
from shotbook.pipeline.diving.codes import dive_of
from shotbook.pipeline.footage import Footage
from shotbook.viewer.mirror import Mirror
from shotbook.viewer.subjects import SUBJECTS, Subject

RANGES = {"difficulty": DIFFICULTIES, "execution": (0, 10)}
MOST_NAME_CHARACTERS = 200
WHOLE_SHARE = 0.9


def amend(mirror: Mirror, asked: Mapping[str, Any]) -> str:
    """Returns the new entry's id."""
    mirror.refresh()
    if (kind := asked["kind"]) == "undo":
        standing = (entry for entries in mirror.entries.values() for entry in entries if entry.id == asked["id"])
        if not (undone := next(standing, None)):
            raise ShotbookError("there is no such correction to undo")
        return append(
            mirror.store.root, Correction(undone.video, undone.fingerprint, undone.time_s, kind, {"id": undone.id})
        )
    footage, time_s = mirror.footage(asked["video"]), _time_s(asked["time_s"])
    subject = SUBJECTS[footage.record["sport"]]
    side = asked.get("side") and _label(subject, "hitter", asked["side"])
    values = _values(kind, asked.get("values", {}), footage, subject, time_s)
    entry = Correction(
        footage.record["video"], footage.record["fingerprint"], time_s, kind, values, subject.table, side or None
    )
    problem = Corrected(mirror.store, footage.record, [*footage.entries[entry.video], entry]).problems.get(entry.id)
    if problem and not values.get("whole"):
        raise ShotbookError(problem)
    return append(mirror.store.root, entry)


def _time_s(given: Any) -> float:
    if not 0 <= float(given) < math.inf:
        raise ShotbookError(f"{given} is no time in a video")
    return float(given)


def _values(kind: str, given: dict[str, Any], footage: Footage, subject: Subject, time_s: float) -> dict[str, Any]:
    shots = subject.table == "shots"
    if kind == "label" and subject.labels:
        return {name: _label(subject, name, value) for name, value in given.items()}
    if kind == "delete" and subject.labels:
        return {}
    if kind == "move" and shots:
        return {"time_s": (new_s := _time_s(given["time_s"])), "frame": _frame_at(footage, new_s)}
    if kind == "add" and shots:
        return {name: _label(subject, name, value) for name, value in given.items()} | {
            "frame": _frame_at(footage, time_s)
        }
    if kind == "name" and shots:
        if not (0 < len(name := " ".join(given["name"].split())) <= MOST_NAME_CHARACTERS and name.isprintable()):
            raise ShotbookError(f"a name needs from 1 to {MOST_NAME_CHARACTERS} printable characters")
        return {"name": name, "was": str(given["was"])}
    if kind == "corners" and shots and subject.ground_m:
        size_px = footage.record["width_px"], footage.record["height_px"]
        courts = footage.database().sql("from courts order by frame").to_pylist()
        frames = sum(court["last_frame"] - court["frame"] + 1 for court in same_camera(courts, time_s))
        return {
            "corners_px": read_corners((np.array(given["corners"], float) * size_px).round(1).tolist()),
            "whole": not courts or frames > WHOLE_SHARE * footage.record["frames"],
        }
    raise ShotbookError(f"{footage.record['sport']} has no correction called {kind}")


def _label(subject: Subject, name: str, typed: Any) -> Any:
    if (allowed := subject.labels.get(name)) is None:
        raise ShotbookError(f"{name} cannot be corrected; {', '.join(subject.labels)} can")
    if name in RANGES:
        if not RANGES[name][0] <= float(typed) <= RANGES[name][1]:
            raise ShotbookError("{} must be from {:g} to {:g}".format(name, *RANGES[name]))
        return float(typed)
    if isinstance(allowed, type):
        if not (dive := dive_of(typed)):
            raise ShotbookError(f"{typed!r} is no dive number")
        return dive.code
    choices = {str(choice).lower(): choice for choice in allowed} | ({} if name == "hitter" else {"": None})
    if str(typed).lower() not in choices:
        raise ShotbookError(f"{name} must be one of {', '.join(filter(None, choices))}")
    return choices[str(typed).lower()]


def _frame_at(footage: Footage, time_s: float) -> int:
    """Counted from the nearest row that has a frame. During play that is the very one."""
    if time_s > (footage.record["duration_s"] or 0):
        raise ShotbookError(f"the video ends before {time_s:g} s")
    moments = " union all ".join(f"select frame, time_s from {name}" for name in ("people", "ball", "shots", "courts"))
    known = (
        footage.database()
        .sql(f"from ({moments} union all select 0, 0) order by abs(time_s - {time_s}) limit 1")
        .to_pylist()[0]
    )
    return known["frame"] + round((time_s - known["time_s"]) * footage.video.header_fps)
