"""The bounce network's input: the ball on a steady clock, in the table's units."""

from dataclasses import dataclass

import numpy as np

from shotbook.pipeline.geometry import project, resample
from shotbook.pipeline.table_tennis import table
from shotbook.pipeline.tracks import RATE_HZ, bridged
from shotbook.pipeline.views import View

MAX_GAP_S = 0.055
FLIP = np.array([-1, 1])


@dataclass(frozen=True)
class Flight:
    ball_px: np.ndarray  # (steps, 2), NaN where unseen.
    to_pixels: np.ndarray

    @classmethod
    def of(cls, view: View) -> Flight:
        seen = view.observed & np.isfinite(view.filmed_s)
        return cls(resample(view.filmed_s[seen], view.ball_px[seen], view.clock_s(RATE_HZ), MAX_GAP_S), view.to_pixels)

    @property
    def mirror_swaps_sides(self) -> bool:
        return table.is_side_view(self.to_pixels)

    def mirrored(self) -> Flight:
        outline_px = project(self.to_pixels, table.CORNERS_M[table.OUTLINE])
        return Flight(self.ball_px * FLIP, table.from_outline(outline_px * FLIP))

    def features(self) -> np.ndarray:
        """(FEATURES, steps). The picture's view of the ball holds in flight, and the top's at a bounce."""
        origin_px, scale = project(self.to_pixels, table.MIDDLE_M), table.pixels_per_m(self.to_pixels)
        seen = np.isfinite(self.ball_px[:, 0])
        ball_px = bridged(self.ball_px) if seen.any() else np.tile(origin_px, (len(seen), 1))
        pictured = (ball_px - origin_px) / scale
        x, y, nearness = np.linalg.solve(self.to_pixels, np.c_[ball_px, np.ones(len(seen))].T)
        nearness *= (depth := self.to_pixels[2] @ [*table.MIDDLE_M, 1])  # 1 at the middle, and 0 on the horizon.
        on_top = (np.c_[x, y] * depth - nearness[:, None] * table.MIDDLE_M) / nearness.clip(0.2)[:, None]
        on_top = np.arcsinh(on_top / table.MIDDLE_M)
        parts = [seen, np.abs(on_top).max(1) < 0.95, np.ones(len(seen))]
        for values, gain in ((pictured, 12), (on_top, 8)):
            moves = np.diff(values, axis=0, prepend=values[:1], append=values[-1:]) * gain
            parts += [np.arcsinh(part) for part in (values, moves[:-1], moves[1:], 2 * np.diff(moves, axis=0))]
        corners = (project(self.to_pixels, table.CORNERS_M) - origin_px) / scale * (1, 2.5)
        return np.column_stack([*parts, np.tile(corners.ravel(), (len(seen), 1))]).T.astype("f4")
