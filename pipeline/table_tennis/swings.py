"""What the technique network is shown of a stroke: the hitter's body, the ball's way there and back, and frames."""

from dataclasses import dataclass, replace

import numpy as np

from shotbook.models.skeleton import COCO_POINTS, HIPS, MIRRORED, WRISTS
from shotbook.models.technique import FRAME_PX
from shotbook.pipeline.crops import Crop, box_crop
from shotbook.pipeline.geometry import project
from shotbook.pipeline.table_tennis import table
from shotbook.pipeline.table_tennis.flight import FLIP, Flight
from shotbook.pipeline.table_tennis.rallies import Stroke
from shotbook.pipeline.tracks import RATE_HZ

OFFSETS_S = np.linspace(-0.4, 0.4, 17)
CONTACT = len(OFFSETS_S) // 2
FRAME_OFFSETS_S = np.linspace(-0.28, 0.28, 8)
BODY_POINTS = [0, *range(5, 15)]  # The table often hides the ankles.
ARM_POINTS = [7, 8, 9, 10]
SHOULDERS = [5, 6]


@dataclass(frozen=True)
class Swing:
    poses_px: np.ndarray  # (offsets, 17, 2), NaN where unseen.
    ball_px: np.ndarray  # (offsets, 2)
    facing: np.ndarray  # The picture's x and y of a metre towards the opponent, over that of an upright metre.
    context: np.ndarray  # NaN where unknown.

    @property
    def posed(self) -> bool:
        return bool(np.isfinite(self.poses_px[CONTACT - 1 : CONTACT + 2]).any())

    @property
    def is_serve(self) -> bool:
        return bool(self.context[0])

    def mirrored(self) -> Swing:
        """A left-hander's forehand is a right-hander's in a mirror."""
        poses_px = self.poses_px[:, MIRRORED[:COCO_POINTS]] * FLIP
        return replace(self, poses_px=poses_px, ball_px=self.ball_px * FLIP, facing=self.facing * FLIP)

    def features(self) -> np.ndarray:
        """(FEATURES, offsets), in torso lengths from the hips. Whatever is unseen is 0, beside a flag."""
        seen, hips_px = np.isfinite(self.poses_px[:, 0, 0]), self.poses_px[:, HIPS].mean(1)
        torsos_px = np.linalg.norm(self.poses_px[:, SHOULDERS].mean(1) - hips_px, axis=1)[seen]
        torso_px = max(1.0, np.quantile(torsos_px, 0.8)) if seen.any() else np.nan
        body = (self.poses_px - hips_px[:, None]) / torso_px
        parts = [
            seen,
            body[:, BODY_POINTS].reshape(len(seen), -1),
            3 * np.gradient(self.poses_px[:, ARM_POINTS] / torso_px, axis=0).reshape(len(seen), -1),
            3 * np.gradient(hips_px / torso_px, axis=0),
            np.arcsinh((self.ball_px - hips_px) / torso_px),
            np.arcsinh(np.linalg.norm(self.poses_px[:, WRISTS] - self.ball_px[:, None], axis=2) / torso_px),
            np.tile(np.r_[2 * self.facing, self.context, np.isfinite(self.context[3:])], (len(seen), 1)),
            OFFSETS_S * 3,
        ]
        return np.nan_to_num(np.column_stack(parts)).clip(-5, 5).T.astype("f4")


def swings_of(flight: Flight, strokes: list[Stroke], poses_px: list[np.ndarray]) -> list[Swing]:
    """For a rally's strokes, given a flight with no gaps and each hitter's poses round the contact."""
    ball_px, to_top, swings = flight.ball_px, np.linalg.inv(flight.to_pixels), []

    def ball_at(steps: np.ndarray) -> np.ndarray:
        before = np.nan_to_num(steps := steps.clip(0, len(ball_px) - 1)).astype(int)
        after = (before + 1).clip(max=len(ball_px) - 1)
        return ball_px[before] + (steps - before)[:, None] * (ball_px[after] - ball_px[before])

    hits, froms, tos = np.array([(stroke.step, stroke.from_step, stroke.to_step) for stroke in strokes]).T
    depths_m = (
        np.abs(project(to_top, ball_at(np.r_[froms, tos]))[:, 1] - table.LENGTH_M / 2).clip(max=1.4).reshape(2, -1)
    )
    rising_s, flying_s = (hits - froms) / RATE_HZ, (tos - hits) / RATE_HZ
    # The ball's mean speed from one bounce to the next, and from this stroke to its own.
    paces = np.log(depths_m.sum(0) / (tos - froms) * RATE_HZ / 3.5)
    timings = 2.5 * np.c_[np.log(rising_s / 0.2), np.log(flying_s / 0.33), paces, depths_m[1] - 0.9]
    around = np.pad(timings, ((1, 1), (0, 0)), constant_values=np.nan)
    for index, (stroke, pose_px) in enumerate(zip(strokes, poses_px)):
        ends_px = project(flight.to_pixels, table.MIDDLE_M + np.outer([1, -1], [0, stroke.side - 0.5]))
        order = (index == np.arange(3)) * strokes[0].serve
        swings.append(
            Swing(
                pose_px,
                ball_at(stroke.step + OFFSETS_S * RATE_HZ),
                (ends_px[1] - ends_px[0]) / table.pixels_per_m(flight.to_pixels),
                np.r_[2 * order, timings[index], around[index, 1:], around[index + 2, 1:3]],
            )
        )
    return swings


def swing_crops(swing: Swing, time_s: float) -> list[Crop]:
    """Round the hitter's arms and racket, wherever they go."""
    points_px = swing.poses_px[:, BODY_POINTS].reshape(-1, 2)
    low, high = np.nanmin(points_px, 0), np.nanmax(points_px, 0)
    extent_px = np.full(2, 1.3 * (high - low).max() + 1)
    return [box_crop(max(0, time_s + offset_s), (low + high) / 2, extent_px, FRAME_PX) for offset_s in FRAME_OFFSETS_S]
