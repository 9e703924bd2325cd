"""What a view and its players allow the models to say. They learnt from broadcast singles."""

from dataclasses import dataclass

import numpy as np

from shotbook.pipeline.badminton import court
from shotbook.pipeline.geometry import project
from shotbook.pipeline.views import View

NO_COURT = (
    "no badminton court was found, so there are no positions, players or shots: the camera must be fixed, raised and "
    "behind a baseline, with most of the lines in view; or give the court's outer corners in pixels, far left, far "
    'right, near left and near right, as --corners="X,Y X,Y X,Y X,Y"'
)
NO_HITS = "the camera is too low, or too far round from behind a baseline, for hits to be found"
ODD_CAMERA = "the camera is too unlike a broadcast's for strokes, places or flights"
OFF_PAINT = "the court's lines do not lie where its corners put them, as through a fisheye lens, so nothing is measured"
NOT_SINGLES = "strokes, places, flights and winners are known only for singles"


@dataclass(frozen=True)
class Envelope:
    """How the middle of the court may look."""

    max_tilt_deg: float  # Of the net from level, and of the centre line from upright.
    foreshortening: tuple[float, float]  # A metre along the court over one across it: the sine of the camera's pitch.
    max_taper: float  # The near baseline's length over the far one's.

    def holds(self, to_pixels: np.ndarray) -> bool:
        across, along = project(to_pixels, court.MIDDLE_M + np.eye(2) / 10) - project(to_pixels, court.MIDDLE_M)
        tilt_deg = np.degrees(np.abs([np.arctan2(across[1], across[0]), np.arctan2(*along)]).max())
        low, high = np.multiply(self.foreshortening, np.linalg.norm(across))
        far_px, near_px = np.linalg.norm(np.diff(project(to_pixels, court.CORNERS_M), axis=0)[::2], axis=1)
        return bool(tilt_deg < self.max_tilt_deg and low < along[1] < high and near_px < self.max_taper * far_px)


FOR_HITS = Envelope(65, (0.08, 0.9), 6)
FOR_STROKES = Envelope(20, (0.17, 0.65), 3)


def limit_of(view: View) -> str | None:
    if not FOR_HITS.holds(view.to_pixels):
        return NO_HITS
    if not view.on_paint:
        return OFF_PAINT
    return None if FOR_STROKES.holds(view.to_pixels) else ODD_CAMERA


def discipline_of(view: View, start_s: float, end_s: float, drill: bool = False) -> tuple[str | None, str | None]:
    """By how many players each side has for how much of the time; and why singles' models do not apply, if so."""
    posed_s: tuple[list[np.ndarray], ...] = ([np.empty(0)], [np.empty(0)])
    for rows in view.tracks.values():
        posed_s[rows["side"][0]].append(rows["time_s"][slice(*np.searchsorted(rows["time_s"], [start_s, end_s + 0.1]))])
    counts = [np.unique(np.concatenate(times_s), return_counts=True)[1] for times_s in posed_s]
    paired = sorted(np.count_nonzero(players > 1) / max(1, len(players)) for players in counts)
    if drill:
        return "drill", f"one side hits again and again, as in a drill; {NOT_SINGLES}"
    if paired[0] > 0.25:  # Partners hide each other for much of the time.
        return "doubles", f"doubles: {NOT_SINGLES}"
    if paired[1] > 0.5:
        return None, f"one side has two players; {NOT_SINGLES}"
    return "singles" if all(map(len, counts)) else None, None
