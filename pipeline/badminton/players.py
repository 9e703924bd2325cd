"""Tell the players from everybody else, by where their feet are."""

import numpy as np

from shotbook.models.detector import PERSON
from shotbook.pipeline.badminton import court
from shotbook.pipeline.geometry import project
from shotbook.pipeline.people import track_boxes

# Metres past the sidelines and the baselines. A jump looks like a step back, so the ends get more.
FOLLOWED_WITHIN_M = (1.5, 3.5)
ON_COURT_WITHIN_M = (
    0.3,
    0.9,
)  # Officials sit a metre or more from the sidelines, and two from the baselines.
MIN_ON_COURT_SHARE = 0.25
HEIGHTS_M = (0.6, 3.2)  # From a dive to a jump with a raised arm.
MIN_BEST_SCORE = 0.45
MOST_PER_SIDE = 2
FAR_PIXELS_PER_M = 27  # The scale that the detector sees the far baseline at.
MAX_DETECTOR_AREA_PX = 576 * 352


def search_region(to_pixels: np.ndarray, size_px: tuple[int, int]) -> tuple[np.ndarray, float]:
    """The box of the picture that players can be in, and the scale to look at it."""
    scales = court.pixels_per_m(to_pixels, court.CORNERS_M)[:, None]
    corners_px = project(to_pixels, court.CORNERS_M)
    low = (corners_px - scales * [0.6, 2.7]).min(0).clip(0, size_px)
    high = (corners_px + scales * [0.6, 0.4]).max(0).clip(0, size_px)
    scale = min(FAR_PIXELS_PER_M / scales.min(), np.sqrt(MAX_DETECTOR_AREA_PX / (high - low).prod()))
    return np.r_[low, high], float(scale)


def feet_m(boxes_px: np.ndarray, to_pixels: np.ndarray) -> np.ndarray:
    return project(np.linalg.inv(to_pixels), np.c_[boxes_px[:, [0, 2]].mean(1), boxes_px[:, 3]])


def player_tracks(detections: list[np.ndarray], to_pixels: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each player's side and track. Players do not cross the net, so each half is tracked by itself."""
    halves: tuple[list[np.ndarray], ...] = ([], [])
    for rows in detections:
        floor_m = feet_m(rows, to_pixels)
        height_m = (rows[:, 3] - rows[:, 1]) / court.pixels_per_m(to_pixels, floor_m)
        likely = (rows[:, 5] == PERSON) & (court.outside_by_m(floor_m) < FOLLOWED_WITHIN_M).all(1)
        likely &= (height_m > HEIGHTS_M[0]) & (height_m < HEIGHTS_M[1])
        for side, half in enumerate(halves):
            half.append(rows[likely & ((floor_m[:, 1] > court.NET_Y_M) == side)])
    players = []
    for side, half in enumerate(halves):
        crowding = np.zeros(len(detections), int)
        for track in sorted(track_boxes(half), key=lambda track: -track[:, 5].sum()):
            on_court = (court.outside_by_m(feet_m(track[:, 1:5], to_pixels)) < ON_COURT_WITHIN_M).all(1)
            span = slice(int(track[0, 0]), int(track[-1, 0]) + 1)
            # A second player in a half needs more proof than the first: it is usually part of the same body.
            alone = crowding[span].mean() < 0.5
            sure = track[:, 5].max() if alone else np.median(track[:, 5]) * (len(track) >= min(5, len(detections)))
            if on_court.mean() >= MIN_ON_COURT_SHARE and sure > MIN_BEST_SCORE and crowding[span].max() < MOST_PER_SIDE:
                crowding[span] += 1
                players.append((side, track))
    return players
