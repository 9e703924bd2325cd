"""Apply a court's clicked corners: the calibration of that camera, and the metres that came from it."""

from collections.abc import Callable

import cv2
import numpy as np
import pyarrow as pa

from shotbook.pipeline.corrections.edits import UnmatchedError
from shotbook.pipeline.corrections.log import Correction
from shotbook.pipeline.geometry import project
from shotbook.pipeline.tables import FLIGHT_COLUMNS

CORNERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
SAME_CAMERA_PX = 12
HARMLESS_M = 0.25  # With more, what was worked out from the old court is unknown.
WORKED_OUT = ("direction", "hitter_zone", "landing_zone", *FLIGHT_COLUMNS)
PLACES = {"shots": ("hitter_", "defender_", "landing_"), "people": ("",), "ball": ("",)}


def _corners_px(court: dict) -> np.ndarray:
    return project(np.reshape(court["to_pixels"], (3, 3)), CORNERS * court["size_m"])


def same_camera(courts: list[dict], time_s: float) -> list[dict]:
    """Those that are like the last one to begin by this time."""
    current = [court for court in courts if court["time_s"] <= time_s][-1:]
    return [
        court
        for known in current
        for court in courts
        if np.abs(_corners_px(court) - _corners_px(known)).max() < SAME_CAMERA_PX
    ]


def recalibrate(read: Callable[[str], pa.Table], entry: Correction) -> dict[str, pa.Table]:
    courts = read("courts").to_pylist()
    if not (chosen := same_camera(courts, entry.time_s)):
        raise UnmatchedError("no court was found there" + "; run `analyze` again to use it" * entry.values["whole"])
    corners_m = CORNERS * chosen[0]["size_m"]
    to_pixels = cv2.getPerspectiveTransform(
        corners_m.astype("f4"), np.reshape(entry.values["corners_px"], (4, 2)).astype("f4")
    )
    tables = {name: read(name) for name in PLACES}
    moves = [(court, np.linalg.inv(to_pixels) @ np.reshape(court["to_pixels"], (3, 3))) for court in chosen]
    for name, table in tables.items():
        frames = table["frame"].to_numpy()
        columns = {column: table[column] for column in table.column_names}
        spans = [
            (slice(*np.searchsorted(frames, [court["frame"], court["last_frame"] + 1])), move) for court, move in moves
        ]
        for place in PLACES[name]:
            points_m = np.c_[table[f"{place}x_m"].to_numpy(), table[f"{place}y_m"].to_numpy()]
            for span, move in spans:
                points_m[span] = project(move, points_m[span])
            columns |= {
                f"{place}{axis}_m": pa.array(values, from_pandas=True) for axis, values in zip("xy", points_m.T)
            }
        stale = np.zeros(len(table), bool)
        for span, move in spans:
            stale[span] = np.abs(project(move, corners_m) - corners_m).max() > HARMLESS_M
        for column in (column for column in columns if column.startswith(WORKED_OUT)):
            columns[column] = table[column].take(pa.array(np.arange(len(table)), mask=stale))
        tables[name] = pa.table(columns, schema=table.schema)
    for court in chosen:
        court["to_pixels"] = to_pixels.ravel().tolist()
    return tables | {"courts": pa.Table.from_pylist(courts, read("courts").schema)}
