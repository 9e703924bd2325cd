"""Draw a scripted match as a camera sees it."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from shotbook.models.skeleton import BONES
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.badminton.simulator.figure import RACKET, animate
from shotbook.pipeline.badminton.simulator.match import Match
from shotbook.pipeline.geometry import project
from shotbook.pipeline.pictures import SUBPIXEL_BITS

WHITE = (240, 240, 240)
MATS = ((52, 140, 88), (62, 150, 128), (44, 96, 150), (135, 60, 60))
SKINS = ((232, 190, 160), (198, 145, 105), (130, 88, 62))
OFFICIALS_M = ((-1.7, 6.7), (7.8, 6.7), (0.2, -3.4), (5.9, -3.4))
NEAREST_M = 0.3

type Colour = Sequence[float] | np.ndarray


class Renderer:
    """A hall with colours and kits drawn from rng, and four officials standing off the court."""

    def __init__(self, camera: Camera, rng: np.random.Generator) -> None:
        self.camera, self.matrix = camera, camera.matrix
        self.kits = [(*rng.uniform(10, 245, (2, 3)), SKINS[rng.integers(len(SKINS))]) for _ in court.SIDES]
        self.officials_m = [animate(np.zeros(1), np.array([spot]), 1, scale=0.9)[0] for spot in OFFICIALS_M]
        self.hall = self._hall(rng)

    def frames(self, match: Match) -> Iterator[np.ndarray]:
        """RGB pictures, with what is further away drawn first."""
        net_depth_m = self._depth_m(court.net_top_m(3))
        for index, bodies_m in enumerate(match.bodies_m):
            picture = self.hall.copy()
            depths_m = [*map(self._depth_m, bodies_m), net_depth_m]
            for item in np.argsort(depths_m)[::-1]:
                if item < len(bodies_m):
                    self._player(picture, bodies_m[item], *self.kits[item % 2])
                else:
                    self._net(picture)
            now_m, before_m = match.shuttle_m[index], match.shuttle_m[max(0, index - 1)]
            if np.isfinite(now_m).all():
                blur_m = np.nan_to_num(before_m - now_m) * 0.1
                self._stroke(picture, [now_m + blur_m, now_m - blur_m], 0.06, WHITE)
            yield picture

    def _hall(self, rng: np.random.Generator) -> np.ndarray:
        width, height = self.camera.size_px
        crowd = rng.uniform(0, rng.uniform(30, 90), (45, 80, 3)).astype(np.uint8)
        hall = cv2.resize(crowd, (width, height), interpolation=cv2.INTER_CUBIC)
        self._floor_patch(hall, (-4.5, -4.5), (10.6, 18), rng.uniform(20, 130, 3))
        self._floor_patch(hall, (-0.7, -1), (6.8, 14.4), MATS[rng.integers(len(MATS))] + rng.normal(0, 6, 3))
        for x_m in np.arange(-4.5, 10, 2.5):
            board = [(x_m, -4.5, 0), (x_m + 2.4, -4.5, 0), (x_m + 2.4, -4.5, 0.9), (x_m, -4.5, 0.9)]
            self._polygon(hall, np.array(board), rng.uniform(20, 170, 3))
        # Lines are thinner than a pixel at the far end, so they are drawn large and scaled down.
        large = cv2.resize(hall, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST)
        for start_m, end_m in court.LINES_M:
            half_m = court.LINE_WIDTH_M / 2 * (start_m == end_m)
            self._floor_patch(large, start_m - half_m, end_m + half_m, WHITE, zoom=3)
        hall = cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA)
        for body_m in self.officials_m:
            self._body(hall, body_m, (35, 35, 50), (25, 25, 25), SKINS[0])
        return (hall + rng.normal(0, 1.5, (height, width, 1))).clip(0, 255).astype(np.uint8)

    def _net(self, picture: np.ndarray) -> None:
        top_m = court.net_top_m(9)
        for drop_m in np.linspace(0.15, 0.76, 5):
            self._stroke(picture, top_m[[0, -1]] - [0, 0, drop_m], 0.004, (55, 70, 60))
        for post_m in top_m[[0, -1]]:
            self._stroke(picture, [post_m, post_m * [1, 1, 0]], 0.05, (30, 50, 140))
        self._stroke(picture, top_m - [0, 0, 0.02], 0.03, WHITE)

    def _player(self, picture: np.ndarray, body_m: np.ndarray, *kit: Colour) -> None:
        self._body(picture, body_m, *kit)
        shaft_m = body_m[RACKET] - body_m[10]
        shaft_m /= np.linalg.norm(shaft_m)
        across_m = np.cross(shaft_m, [0.1, 1, 0])
        turn = np.linspace(0, 2 * np.pi, 13)[:, None]
        rim_m = body_m[RACKET] - 0.14 * np.cos(turn) * shaft_m + 0.11 * np.sin(turn) * across_m
        self._stroke(picture, [body_m[10], *rim_m], 0.01, (45, 45, 45))

    def _body(self, picture: np.ndarray, body_m: np.ndarray, shirt: Colour, shorts: Colour, skin: Colour) -> None:
        for first, second in BONES:
            self._stroke(picture, body_m[[first, second]], 0.09, (200, 170, 90) if second > 16 else skin)
        for hip, knee in ((11, 13), (12, 14)):
            self._stroke(picture, [body_m[hip], 0.3 * body_m[hip] + 0.7 * body_m[knee]], 0.17, shorts)
        self._polygon(picture, body_m[[5, 6, 12, 11]], shirt)
        self._stroke(picture, body_m[[5, 6, 12, 11, 5]], 0.11, shirt)
        head_m = body_m[[3, 4]].mean(0)
        self._stroke(picture, [head_m, np.add(head_m, [0, 0, 0.04])], 0.2, (30, 24, 20))
        self._stroke(picture, [body_m[0], np.subtract(head_m, [0, 0, 0.1])], 0.13, skin)

    def _floor_patch(self, picture: np.ndarray, low_m: Colour, high_m: Colour, rgb: Colour, zoom: int = 1) -> None:
        (left, far), (right, near) = low_m, high_m
        corners_m = np.array([(left, far, 0), (right, far, 0), (right, near, 0), (left, near, 0)])
        self._polygon(picture, corners_m, rgb, zoom)

    def _polygon(self, picture: np.ndarray, corners_m: np.ndarray, rgb: Colour, zoom: int = 1) -> None:
        """Fill the part of a convex polygon that is in front of the camera."""
        depths_m = corners_m @ self.matrix[2, :3] + self.matrix[2, 3] - NEAREST_M
        kept = []
        for index, (corner_m, depth_m) in enumerate(zip(corners_m, depths_m)):
            if depth_m * depths_m[index - 1] < 0:
                kept.append(corner_m + (corners_m[index - 1] - corner_m) * depth_m / (depth_m - depths_m[index - 1]))
            if depth_m >= 0:
                kept.append(corner_m)
        if kept:
            points = self._fixed_point(np.array(kept), zoom)
            cv2.fillConvexPoly(picture, points, tuple(map(float, rgb)), cv2.LINE_8, SUBPIXEL_BITS)

    def _stroke(
        self, picture: np.ndarray, path_m: Sequence[np.ndarray] | np.ndarray, width_m: float, rgb: Colour
    ) -> None:
        points_m = np.array(path_m)
        if (depth_m := self._depth_m(points_m)) > 3 * NEAREST_M:
            width_px = max(1, round(width_m * self.camera.focal_px / depth_m) - 1)
            points = self._fixed_point(points_m)
            cv2.polylines(picture, [points], False, tuple(map(float, rgb)), width_px, cv2.LINE_AA, SUBPIXEL_BITS)

    def _depth_m(self, points_m: np.ndarray) -> float:
        return float(points_m.mean(0) @ self.matrix[2, :3] + self.matrix[2, 3])

    def _fixed_point(self, points_m: np.ndarray, zoom: int = 1) -> np.ndarray:
        pixels = (project(self.matrix, points_m) + 0.5) * zoom - 0.5
        return (pixels * 2**SUBPIXEL_BITS).round().astype(np.int32)
