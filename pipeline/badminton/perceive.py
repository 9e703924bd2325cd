"""Perception of a badminton court."""

import numpy as np

from shotbook.pipeline.badminton import players
from shotbook.pipeline.badminton.calibrate import find_court, given_court
from shotbook.pipeline.perceive import FixedCameraPerceiver
from shotbook.pipeline.seen import Calibration


class Perceiver(FixedCameraPerceiver):
    ball_model = "shuttle"
    search_region = staticmethod(players.search_region)
    player_tracks = staticmethod(players.player_tracks)

    def calibrate(self, backdrop: np.ndarray, corners_px: np.ndarray | None) -> Calibration | None:
        return find_court(backdrop) if corners_px is None else given_court(backdrop, corners_px)
