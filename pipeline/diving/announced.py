"""The dives as they were announced, which the user may give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shotbook import ShotbookError
from shotbook.pipeline.diving.codes import dive_of
from shotbook.pipeline.given import lines_by_file
from shotbook.pipeline.inputs import StrPath, local_path
from shotbook.pipeline.places import Place
from shotbook.pipeline.sheets import SHEET_SUFFIXES, read_sheet, refuse_rows
from shotbook.pipeline.sports import Given

DIFFICULTIES = (1.0, 5.0)
MAX_OFF_S = 5.0  # Between a given time and its dive's flight.

Line = dict[str, Any]


def read_given(announced: StrPath, files: Sequence[Place]) -> Given:
    """A sheet, or else the dives of every input in order, as in `407C 5253B:3.2`."""
    if not str(announced).lower().endswith(SHEET_SUFFIXES):
        lines = [_typed(text) for text in str(announced).replace(",", " ").split()]
        return {file.uri: lines for file in files}
    numbers, path = ["difficulty", "time_s"], local_path(announced)
    sheet = read_sheet(path, text=["clip", "dive_code"], numbers=numbers, optional=numbers)
    refuse_rows(path, sheet["dive_code"], sheet["dive_code"].fillna("").map(dive_of).isna(), "not a dive number")
    wrong = sheet["difficulty"].notna() & ~sheet["difficulty"].between(*DIFFICULTIES)
    refuse_rows(path, sheet["difficulty"], wrong, "not from {:g} to {:g}".format(*DIFFICULTIES))
    return lines_by_file(path, sheet, "clip", files)


def _typed(text: str) -> Line:
    code, _, difficulty = text.partition(":")
    sound = not difficulty or (
        difficulty.replace(".", "", 1).isdecimal() and DIFFICULTIES[0] <= float(difficulty) <= DIFFICULTIES[1]
    )
    if not (dive_of(code) and sound):
        raise ShotbookError(f"--announced {text}: give dive numbers such as 407C or 407C:3.2, or a CSV file of them")
    return {"dive_code": code} | ({"difficulty": float(difficulty)} if difficulty else {})


def pair_up(lines: Sequence[Line], flights_s: np.ndarray) -> dict[int, Line]:
    """By the index of the dive that was found. One dive missed would shift all the later ones of an untimed list."""
    if not all("time_s" in line for line in lines):
        return dict(enumerate(lines)) if len(lines) == len(flights_s) else {}
    paired = {}
    for line in lines if len(flights_s) else ():
        off_s = np.abs(flights_s[:, :2].mean(1) - line["time_s"])
        if off_s.min() <= MAX_OFF_S:
            paired[int(off_s.argmin())] = line
    return paired
