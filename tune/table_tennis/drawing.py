"""Draw a table of any make into real scenery."""

import string
from collections.abc import Callable, Sequence
from itertools import product

import cv2
import numpy as np

from shotbook.pipeline.geometry import project
from shotbook.pipeline.lens import position_m
from shotbook.pipeline.pictures import SUBPIXEL_BITS
from shotbook.pipeline.table_tennis.table import HEIGHT_M, LENGTH_M, NET_HEIGHT_M, WIDTH_M

TOPS_RGB = ((45, 85, 165), (95, 135, 185), (125, 120, 215), (35, 105, 75), (55, 55, 62), (80, 72, 90), (28, 28, 32))
LINE_M = 0.02
OVERHANG_M = 0.1525

Scenery = Callable[[], np.ndarray]  # A new crop of a real picture, of the canvas's size.


class Canvas:
    def __init__(self, rgb: np.ndarray, camera: np.ndarray, scenery: Scenery, rng: np.random.Generator) -> None:
        self.rgb, self.camera, self.scenery, self.rng = rgb, camera, scenery, rng

    def colour(self, dark_share: float = 0.0) -> np.ndarray:
        grey, dark = self.rng.random() < 0.4, self.rng.random() < dark_share
        return (self.rng.uniform(0, 255, 1 if grey else 3) + self.rng.normal(0, 6, 3)) * (0.2 if dark else 1)

    def fill_px(self, points_px: np.ndarray, paint: np.ndarray, opacity: float = 1.0) -> None:
        """`paint` is a colour or a picture."""
        points_px = points_px.clip(-2000, 2000)
        left, top = np.floor(points_px.min(0)).astype(int).clip(0)
        box = np.s_[top : max(0, int(points_px[:, 1].max()) + 2), left : max(0, int(points_px[:, 0].max()) + 2)]
        if not (region := self.rgb[box]).size:
            return
        cover = np.zeros(region.shape[:2], np.uint8)
        fine = ((points_px - (left, top)) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(cover, [fine], round(255 * opacity), cv2.LINE_8, SUBPIXEL_BITS)
        layer = paint[box] if paint.ndim == 3 else cv2.add(np.zeros_like(region), (*paint.tolist(), 0))
        share = cover * np.float32(1 / 255)
        region[:] = cv2.blendLinear(layer, region, share, 1 - share)

    def fill(self, points_m: Sequence[tuple[float, ...]], paint: np.ndarray, opacity: float = 1.0) -> None:
        self.fill_px(project(self.camera, np.array(points_m)), paint, opacity)

    def flat(self, low_m: tuple[float, float], high_m: tuple[float, float], z_m: float, paint: np.ndarray) -> None:
        (x0, y0), (x1, y1) = low_m, high_m
        self.fill([(x0, y0, z_m), (x1, y0, z_m), (x1, y1, z_m), (x0, y1, z_m)], paint)

    def wall(self, ends_m: np.ndarray, low_m: float, high_m: float, paint: np.ndarray, opacity: float = 1.0) -> None:
        (x0, y0), (x1, y1) = ends_m
        self.fill([(x0, y0, low_m), (x1, y1, low_m), (x1, y1, high_m), (x0, y0, high_m)], paint, opacity)

    def write(self, at_px: np.ndarray, height_px: float) -> None:
        word = "".join(self.rng.choice(list(string.ascii_uppercase), self.rng.integers(3, 9)))
        ink = (235, 235, 235) if self.rng.random() < 0.7 else self.colour().tolist()
        cv2.putText(self.rgb, word, at_px.astype(int).tolist(), 0, height_px / 22, ink, 1 + int(height_px / 9))

    def faces(self, inset_m: np.ndarray) -> list[np.ndarray]:
        """The ends of those upright faces of a box under the top that the camera sees."""
        (x0, y0), (x1, y1), (x, y, _) = inset_m, (WIDTH_M, LENGTH_M) - inset_m, position_m(self.camera)
        edges = [((x0, y0), (x1, y0)), ((x0, y1), (x1, y1)), ((x0, y0), (x0, y1)), ((x1, y0), (x1, y1))]
        return [np.array(edge) for edge, seen in zip(edges, (y < y0, y > y1, x < x0, x > x1)) if seen]


def draw_hall(canvas: Canvas) -> None:
    """A plain floor in front of the scenery, with banners, lettering and barriers that are no table."""
    rng, (height, width) = canvas.rng, canvas.rgb.shape[:2]
    left_px, right_px = rng.uniform(-0.3, 0.6) * height + rng.normal(0, 0.1 * height, 2)
    colour = canvas.colour(0.15) if rng.random() < 0.65 else _top_colour(rng)
    floor = cv2.resize((colour + rng.normal(0, 6, (2, 3, 1))).clip(0, 255).astype("u1"), (width, height))
    canvas.fill_px(np.array([(0, left_px), (width, right_px), (width, height), (0, height)]), floor)
    for _ in range(rng.integers(3)):
        low_m = rng.uniform(-3, 3, 2)
        canvas.flat(tuple(low_m), tuple(low_m + rng.uniform(0.6, 3, 2)), -HEIGHT_M, canvas.colour())
    for _ in range(rng.integers(6)):
        canvas.write(rng.random(2) * (width, height), rng.uniform(0.03, 0.1) * height)


def draw_table(canvas: Canvas) -> None:
    rng = canvas.rng
    _draw_base(canvas)
    thickness_m, band = rng.uniform(0.02, 0.11), canvas.colour(0.5)
    for ends_m in canvas.faces(np.zeros(2)):
        canvas.wall(ends_m, -thickness_m, 0, band * rng.uniform(0.8, 1.2))
        for share in rng.random(rng.integers(4)) * 0.85:
            logo_m = ends_m[0] + np.outer([share, share + 0.1], ends_m[1] - ends_m[0])
            canvas.wall(logo_m, -0.8 * thickness_m, -0.25 * thickness_m, np.full(3, 230), rng.uniform(0.3, 0.8))
    top = _top_colour(rng)
    line = np.full(3, rng.uniform(170, 255)) if rng.random() < 0.7 else rng.permutation([230, 60, rng.uniform(40, 240)])
    gloss = cv2.resize((top + rng.normal(0, 9, (4, 5, 1))).clip(0, 255).astype("u1"), canvas.rgb.shape[1::-1])
    canvas.flat((0, 0), (WIDTH_M, LENGTH_M), 0, gloss)
    outline_px = project(
        canvas.camera, np.array([(0, 0, 0), (WIDTH_M, 0, 0), (WIDTH_M, LENGTH_M, 0), (0, LENGTH_M, 0)])
    )
    for x_m in (0, WIDTH_M - LINE_M):
        canvas.fill_px(_strip(canvas, (x_m, 0), (x_m + LINE_M, LENGTH_M)), line, rng.uniform(0.45, 1))
    for y_m in (0, LENGTH_M - LINE_M):
        canvas.fill_px(_strip(canvas, (0, y_m), (WIDTH_M, y_m + LINE_M)), line, rng.uniform(0.45, 1))
    canvas.fill_px(_strip(canvas, (WIDTH_M / 2, 0), (WIDTH_M / 2, LENGTH_M)), line, rng.uniform(0.05, 0.6))
    _draw_net(canvas, line)
    for _ in range(rng.integers(3)):  # A player who stands still is in the median picture, or is a ghost in it.
        edge = rng.integers(4)
        at_px = outline_px[edge] + rng.random() * (outline_px[edge - 1] - outline_px[edge])
        draw_ghost(canvas, at_px, np.ptp(outline_px[:, 0]) * rng.uniform(0.04, 0.12))


def draw_ghost(canvas: Canvas, at_px: np.ndarray, half_width_px: float) -> None:
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    blob = np.c_[np.cos(turns), 2.5 * np.sin(turns)] * canvas.rng.uniform(0.6, 1.2, (12, 1))
    paint = canvas.scenery() if canvas.rng.random() < 0.6 else canvas.colour(0.3)
    canvas.fill_px(at_px + half_width_px * blob, paint, min(1.0, canvas.rng.uniform(0.4, 1.6)))


def _top_colour(rng: np.random.Generator) -> np.ndarray:
    return np.array(TOPS_RGB[rng.integers(len(TOPS_RGB))]) * rng.uniform(0.7, 1.35) + rng.normal(0, 7, 3)


def _strip(canvas: Canvas, low_m: tuple[float, float], high_m: tuple[float, float]) -> np.ndarray:
    return project(canvas.camera, np.array([(*point, 0) for point in product(*zip(low_m, high_m))]))[[0, 1, 3, 2]]


def _draw_base(canvas: Canvas) -> None:
    rng, paint = canvas.rng, canvas.colour(0.3)
    shadow_m = [(x, y, -HEIGHT_M) for x, y in ((0, 0), (WIDTH_M, 0), (WIDTH_M, LENGTH_M), (0, LENGTH_M))]
    canvas.fill(shadow_m, np.zeros(3), rng.uniform(0.05, 0.8))
    if rng.random() < 0.4:
        for x_m, y_m in product((0.15, WIDTH_M - 0.15), (0.25, 1.0, LENGTH_M - 1.0, LENGTH_M - 0.25)):
            for size_m in 0.03 * np.eye(2):
                canvas.wall(np.array([x_m, y_m]) + np.outer([-1, 1], size_m), -HEIGHT_M, 0, paint)
        for ends_m in canvas.faces(np.array([0.15, 0.6])):
            canvas.wall(ends_m, -0.62, -0.56, paint)
        return
    waist, arch_m = rng.uniform(-0.1, 0.25), rng.choice([0, 0.3]) * rng.uniform(0.5, 1.5)
    for ends_m in canvas.faces(rng.uniform(0.02, (0.3, 0.6))):
        shape = [(0, 0), (1, 0), (1 - waist, -0.3), (1, -HEIGHT_M), (0.75, arch_m - HEIGHT_M)]
        shape += [(0.25, arch_m - HEIGHT_M), (0, -HEIGHT_M), (waist, -0.3)]
        face_m = [(*(ends_m[0] + share * (ends_m[1] - ends_m[0])), z_m) for share, z_m in shape]
        canvas.fill(face_m, paint * rng.uniform(0.6, 1.3))
        canvas.fill(face_m, canvas.scenery(), rng.uniform(0, 0.9))


def _draw_net(canvas: Canvas, line: np.ndarray) -> None:
    rng, ends_m = canvas.rng, np.array([(-OVERHANG_M, LENGTH_M / 2), (WIDTH_M + OVERHANG_M, LENGTH_M / 2)])
    canvas.wall(ends_m, 0, NET_HEIGHT_M, np.full(3, rng.choice([15, 30, 220])), rng.uniform(0.1, 0.55))
    canvas.wall(ends_m, NET_HEIGHT_M - 0.012, NET_HEIGHT_M, line if rng.random() < 0.5 else np.full(3, 230), 0.9)
    canvas.wall(ends_m, 0, 0.006, canvas.colour(0.5), rng.uniform(0.2, 1))
    paint = canvas.colour(0.7)
    for end_m, size_m in product(ends_m, 0.014 * np.eye(2)):
        canvas.wall(end_m + np.outer([-1, 1], size_m), -0.06, NET_HEIGHT_M + 0.01, paint)
