"""Cut players out of the grass and paste them in huddles, which open play seldom shows and every corner does."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from shotbook.pipeline.football import BALL
from shotbook.pipeline.football.pitch import grassy
from shotbook.pipeline.geometry import box_iou

MIN_SPRITE_PX = 30
GRASS_DISTANCE = 9, 20  # In Lab, with lightness counted little: from all grass to none.


def cut_sprites(rgb: np.ndarray, boxes_px: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """RGBA pictures, with their classes, of the people who stand alone on plain grass."""
    sprites = []
    for (left, top, right, bottom, kind), overlaps in zip(boxes_px.round().astype(int), box_iou(boxes_px, boxes_px)):
        if kind == BALL or (overlaps > 0).sum() > 1 or bottom - top < MIN_SPRITE_PX or min(left, top) < 3:
            continue
        around = rgb[top - 3 : bottom + 3, left - 3 : right + 3]
        lab = cv2.cvtColor(around, cv2.COLOR_RGB2LAB) * np.array([0.4, 1, 1], "f4")
        distances = np.linalg.norm(lab - np.median(lab[:, [0, -1]], (0, 1)), axis=2)
        alpha = np.interp(distances, GRASS_DISTANCE, (0, 255)).astype(np.uint8)
        if alpha[:, [0, -1]].mean() < 12 and 70 < alpha[3:-3, 3:-3].mean() < 190:
            sprites.append((np.dstack([around, alpha])[3:-3, 3:-3], int(kind)))
    return sprites


def paste(rgb: np.ndarray, rgba: np.ndarray, box_px: np.ndarray) -> None:
    """Stretched to the box, which may reach outside the picture."""
    left, top, right, bottom = box_px.round().astype(int)
    part = rgb[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    if part.size:
        rgba = cv2.resize(rgba, (right - left, bottom - top))[max(-top, 0) :, max(-left, 0) :]
        rgba = rgba[: part.shape[0], : part.shape[1]]
        alpha = rgba[..., 3].astype("f4") / 255
        part[:] = cv2.blendLinear(np.ascontiguousarray(rgba[..., :3]), part.copy(), alpha, 1 - alpha)


def far_edge_px(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """A point where the grass meets the boards. The labelled cameras are high, so few of their people stand there."""
    x_px = int(rng.integers(rgb.shape[1]))
    y_px = int(np.cumsum(0.6 - grassy(rgb[:, max(0, x_px - 8) : x_px + 8]).mean(1)).argmax())
    return np.array([x_px, y_px], float) if MIN_SPRITE_PX / 2 < y_px < len(rgb) / 2 else None


def huddle(
    rgb: np.ndarray, beside_px: np.ndarray, sprites: Sequence[tuple[np.ndarray, int]], rng: np.random.Generator
) -> np.ndarray:
    """Paste people in front of a box and of each other, and return their rows of box and class."""
    height_px, count, rows = beside_px[3] - beside_px[1], rng.integers(1, 8), list[Any]()
    kits = [np.eye(4)[[*rng.permutation(3), 3]] * [*[rng.uniform(0.6, 1.25)] * 3, 1] for _ in range(2)]
    for down in np.sort(rng.uniform(0, 0.25 + 0.1 * count, count)):
        rgba, kind = sprites[int(rng.integers(len(sprites)))]
        width_px, tall_px = np.array(rgba.shape[1::-1]) / len(rgba) * height_px * rng.uniform(0.9, 1.12)
        x_px = beside_px[[0, 2]].mean() + rng.uniform(-1, 1) * (0.3 + 0.12 * count) * height_px
        y_px = beside_px[3] + down * height_px
        box_px = np.array([x_px - width_px / 2, y_px - tall_px, x_px + width_px / 2, y_px])
        if box_iou(box_px[None], np.array([beside_px[:4], *(row[:4] for row in rows)])).max() < 0.55:
            rgba = cv2.transform(rgba, kits[rng.integers(2)]) if rng.random() < 0.4 else rgba
            paste(rgb, rgba[:, :: rng.choice([-1, 1])], box_px)
            rows.append(np.r_[box_px, kind])
    return np.reshape(rows, (-1, 5))
