"""Draw a pitch as a camera anywhere along its side would see it."""

import cv2
import numpy as np

from shotbook.pipeline.football.pitch import GOAL_M, PIECES_M, SIZE_M
from shotbook.pipeline.geometry import project
from shotbook.pipeline.lens import aimed_camera
from shotbook.pipeline.pictures import SUBPIXEL_BITS

_POSTS = np.array([(0, -0.5, 0), (0, -0.5, 1), (0, 0.5, 1), (0, 0.5, 0)]) * (1, *GOAL_M) + (0, SIZE_M[1] / 2, 0)
GOALS_M = np.array([_POSTS, _POSTS + np.array([SIZE_M[0], 0, 0])])


def random_camera(rng: np.random.Generator, size_px: tuple[int, int]) -> np.ndarray:
    """3x4, from metres with z upwards."""
    back_m = np.exp(rng.uniform(np.log(7), np.log(65)))
    aside_m = rng.normal(0, 2) if rng.random() < 0.75 else rng.uniform(-42, 42)
    eye_m = np.array([SIZE_M[0] / 2 + aside_m, SIZE_M[1] + back_m, (back_m + 34) * rng.uniform(0.12, 0.45)])
    target_m = np.r_[rng.uniform((0.02, 0.15), (0.98, 0.85)) * SIZE_M, 0]
    focal_px = size_px[0] * np.linalg.norm(target_m - eye_m) / np.exp(rng.uniform(np.log(22), np.log(75)))
    return aimed_camera(eye_m, target_m, focal_px, size_px, rng.normal(0, 0.01))


def _noise(rng: np.random.Generator, cells: int, size_px: tuple[int, int]) -> np.ndarray:
    return cv2.resize(rng.standard_normal((cells, 2 * cells), "f4"), size_px)


def draw_stadium(camera: np.ndarray, stands: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Over a picture of stands."""
    size_px, to_pixels, margin_m = stands.shape[1::-1], camera[:, [0, 1, 3]], rng.uniform(2.5, 8, 2)
    # The grass is made from above, at two pixels a metre.
    x_m, y_m = (np.arange(-edge, side + edge, 0.5) for edge, side in zip(margin_m, SIZE_M))
    across, along = (np.sign(np.sin(at_m * np.pi / rng.uniform(3, 9) + rng.uniform(0, 6))) for at_m in (x_m, y_m))
    light = 1 + rng.uniform(0, 0.09) * across + rng.normal(0, 0.02) * along[:, None]
    light = light + rng.uniform(0, 0.06) * _noise(rng, 20, light.shape[::-1])
    if rng.random() < 0.25:
        light *= np.where(_noise(rng, 2, light.shape[::-1]) > 0, rng.uniform(0.45, 0.8), 1.15)
    green = rng.uniform(85, 160) * np.array([rng.uniform(0.45, 0.95), 1, rng.uniform(0.25, 0.65)])
    from_above = np.array([[0.5, 0, -margin_m[0]], [0, 0.5, -margin_m[1]], [0, 0, 1]])
    grass = (light[..., None] * green).clip(0, 255).astype(np.uint8)
    rgb = cv2.warpPerspective(grass, to_pixels @ from_above, size_px, stands.copy(), 1, cv2.BORDER_TRANSPARENT)

    def lines(points_m: np.ndarray, lens: np.ndarray) -> list[np.ndarray]:
        ahead = (points_m @ lens[2, :-1] + lens[2, -1] > 1).all(1)
        return list(((project(lens, points_m[ahead]) - 0.5) * 2**SUBPIXEL_BITS).round().astype(np.int32))

    paint = np.zeros(rgb.shape[:2], np.uint8)
    cv2.polylines(paint, lines(PIECES_M, to_pixels), False, 255, 1, cv2.LINE_AA, SUBPIXEL_BITS)
    alpha = (paint * (rng.uniform(0.15, 0.7) / 255) * (1 + 0.25 * _noise(rng, 5, size_px))).astype("f4").clip(0, 1)
    rgb = cv2.blendLinear(np.full_like(rgb, 235), rgb, alpha, 1 - alpha)
    cv2.polylines(rgb, lines(GOALS_M, camera), False, (235, 235, 235), 1, cv2.LINE_AA, SUBPIXEL_BITS)
    kits = rng.integers(256, size=(4, 3)).tolist()
    for index, (feet, head) in enumerate(
        lines(np.c_[rng.random((40, 2)) * SIZE_M, np.zeros(40)][:, None] + np.outer([0, 1.7], [0, 0, 1]), camera)
    ):
        width_px = int(np.clip((feet[1] - head[1]) / 2**SUBPIXEL_BITS / 5, 1, 12))
        cv2.line(rgb, feet, head, kits[index % 2], width_px, cv2.LINE_AA, SUBPIXEL_BITS)
    return rgb
