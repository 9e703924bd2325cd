"""Perception of a table."""

from collections.abc import Mapping

import numpy as np

from shotbook.models.weights import Weights
from shotbook.pipeline.perceive import FixedCameraPerceiver
from shotbook.pipeline.seen import Calibration
from shotbook.pipeline.table_tennis import players
from shotbook.pipeline.table_tennis.calibrate import TableFinder


class Perceiver(FixedCameraPerceiver):
    ball_model = "ball"
    backdrop_frames = 9  # From behind an end, a player hides part of the table much of the time.
    search_region = staticmethod(players.search_region)
    player_tracks = staticmethod(players.player_tracks)

    def __init__(self, weights: Mapping[str, Weights]) -> None:
        super().__init__(weights)
        self.finder = TableFinder(weights["table"], self.device)

    def calibrate(self, backdrop: np.ndarray, corners_px: np.ndarray | None) -> Calibration | None:
        to_pixels = self.finder(backdrop) if corners_px is None else self.finder.given(backdrop, corners_px)
        return None if to_pixels is None else Calibration(to_pixels, None)
