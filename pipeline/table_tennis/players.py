"""Tell the players from the umpires and the crowd, by their size and their place at the table's ends.

The table often hides the feet. But hips are about as high as its top, so they are placed in its plane.
"""

import numpy as np

from shotbook.models.detector import PERSON
from shotbook.pipeline.geometry import project
from shotbook.pipeline.people import track_boxes
from shotbook.pipeline.table_tennis import table

SEEN_PIXELS_PER_M = 48  # The scale that the detector sees the table at.
REGION_M = np.array([-4.5, -2.0, 4.5, 2.2])  # Round the table's middle, in the picture.
BEHIND_M = (0.2, 0.8, 1.5, 2.5)  # From an end line.
CROUCHED_M = 1.45
MAX_MISFIT = 2.2
MAX_PARTNER_MISFIT = 1.1
MIN_BEST_SCORE = 0.4


def search_region(to_pixels: np.ndarray, size_px: tuple[int, int]) -> tuple[np.ndarray, float]:
    pixels_per_m = table.pixels_per_m(to_pixels)
    region_px = (np.tile(project(to_pixels, table.MIDDLE_M), 2) + REGION_M * pixels_per_m).clip(0, size_px * 2)
    return region_px, min(1.0, SEEN_PIXELS_PER_M / pixels_per_m)


def _misfits(boxes_px: np.ndarray, to_pixels: np.ndarray) -> np.ndarray:
    """(boxes, sides): about how many metres each person is from where a player would be, more if of another size."""
    misfits = np.full((len(boxes_px), 2), np.inf)
    for side, behind_m in np.ndindex(2, len(BEHIND_M)):
        spot_m = table.MIDDLE_M + np.array([0, (2 * side - 1) * (table.LENGTH_M / 2 + BEHIND_M[behind_m])])
        if (to_pixels[2] @ [*spot_m, 1]) * to_pixels[2, 2] > 0:  # In front of the camera.
            left, top, right, bottom = (
                (boxes_px[:, :4] - np.tile(project(to_pixels, spot_m), 2)).T
            ) / table.pixels_per_m(to_pixels, spot_m)
            apart_m = np.hypot((left + right) / 2, 1.6 * (top + CROUCHED_M - table.HEIGHT_M))
            size = np.log((bottom - top).clip(0.01) / CROUCHED_M)
            misfit = apart_m + 0.25 * BEHIND_M[behind_m] + np.maximum(3 * (size - 0.2), -1.2 * (size + 0.1)).clip(0)
            misfits[:, side] = np.minimum(misfits[:, side], misfit)
    return misfits


def player_tracks(detections: list[np.ndarray], to_pixels: np.ndarray) -> list[tuple[int, np.ndarray]]:
    people = [rows[(rows[:, 5] == PERSON) & (_misfits(rows, to_pixels).min(1) < 2 * MAX_MISFIT)] for rows in detections]
    ranked = []
    for track in track_boxes(people):
        misfits = np.quantile(_misfits(track[:, 1:5], to_pixels), 0.3, axis=0)
        # Umpires and photographers keep still.
        stirring = np.abs(np.diff(track[:, 1:5], axis=0)).sum() / max(1, (track[1:, 4] - track[1:, 2]).sum())
        misfit = misfits.min() + 0.8 * np.exp(-stirring / 0.12) + (1 - np.median(track[:, 5]))
        if track[:, 5].max() > MIN_BEST_SCORE:
            ranked.append((misfit, int(misfits.argmin()), track))
    players, crowding = [], np.zeros((2, len(detections)), int)
    for misfit, side, track in sorted(ranked, key=lambda entry: entry[0] - 0.3 * np.log(len(entry[2]))):
        taken = crowding[side, int(track[0, 0]) : int(track[-1, 0]) + 1]
        if misfit < (MAX_MISFIT if taken.mean() < 0.5 else MAX_PARTNER_MISFIT) and taken.max() < 2:
            taken += 1
            players.append((side, track))
    return players
