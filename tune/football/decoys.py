"""Draw what broadcasts have and the labelled pictures lack: logos, painted spots, and balls of any colour."""

from collections.abc import Sequence
from string import ascii_uppercase, digits

import cv2
import numpy as np

from shotbook.tune.football.crowding import paste
from shotbook.tune.football.typefaces import Typeface, set_text

SIDE_PX = 64  # Each is drawn this large, and then shrunk.
BALL_COLOURS = np.array([(240, 240, 235), (240, 240, 235), (245, 220, 60), (215, 235, 70), (245, 130, 50)])
BALL_HEIGHTS = 0.11, 0.19  # Its width, in a person's heights.


def _stamp(rgb: np.ndarray, colours: np.ndarray, alpha: np.ndarray, centre_px: np.ndarray, size_px: np.ndarray) -> None:
    rgba = np.dstack([np.broadcast_to(colours, (*alpha.shape, 3)), alpha]).clip(0, 255).astype(np.uint8)
    size_px, corner_px = size_px.round().clip(1).astype(int), (centre_px - size_px / 2).round()
    paste(rgb, cv2.resize(rgba, size_px, interpolation=cv2.INTER_AREA), np.r_[corner_px, corner_px + size_px])


def _blot(rng: np.random.Generator, cells: int) -> np.ndarray:
    return cv2.resize(rng.standard_normal((cells, cells), "f4"), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC)


def _disc(radius_share: float) -> np.ndarray:
    return np.hypot(*(np.indices((SIDE_PX, SIDE_PX)) + 0.5 - SIDE_PX / 2)) < radius_share * SIDE_PX


def stamp_logo(rgb: np.ndarray, faces: Sequence[Typeface], rng: np.random.Generator) -> None:
    """An emblem, lines of text or both, on a plate or none, as often see-through as solid."""
    face, parts = faces[rng.integers(len(faces))], []
    if rng.random() < 0.6:
        emblem = cv2.morphologyEx(_disc(0.5).astype("u1"), cv2.MORPH_GRADIENT, np.ones((3, 3))) * rng.integers(2)
        parts.append(255 * (emblem | (_blot(rng, int(rng.integers(3, 10))) > 0) & _disc(0.45)).astype("u1"))
    for _ in range(rng.integers(not parts, 3)):
        line = set_text("".join(rng.choice(list(ascii_uppercase + digits), rng.integers(1, 7))), face, 5)
        parts.append(np.pad(cv2.resize(line, (SIDE_PX, int(rng.integers(10, 30)))), ((2, 2), (0, 0))))
    ink = np.pad(np.vstack(parts), 4) / 255
    light, dark = rng.integers(256, size=(2, 3)) if rng.random() < 0.4 else np.outer([240, 30], [1, 1, 1])
    light, dark = (light, dark) if rng.random() < 0.7 else (dark, light)
    alpha = np.maximum(ink, rng.choice([0, 0, 0.6, 1])) * min(1, rng.uniform(0.15, 1.5))
    size_px = np.array(ink.shape[::-1]) * rng.uniform(0.35, 1.5) * (rng.uniform(0.7, 1.4), 1)
    _stamp(rgb, dark + ink[..., None] * (light - dark), 255 * alpha, rng.random(2) * len(rgb), size_px)


def paint_spot(rgb: np.ndarray, centre_px: np.ndarray, person_px: float, rng: np.random.Generator) -> None:
    """It lies flat, so a camera in the stands sees it far wider than high."""
    size_px = person_px * rng.uniform(0.11, 0.26) * np.array([1, rng.uniform(0.15, 0.4)])
    _stamp(rgb, rng.uniform(205, 245, 3), _disc(0.5) * rng.uniform(110, 255), centre_px, size_px)


def draw_ball(rgb: np.ndarray, centre_px: np.ndarray, person_px: float, rng: np.random.Generator) -> np.ndarray:
    """Lit from above, and sometimes smeared by its speed. Returns its box."""
    width_px = person_px * rng.uniform(*BALL_HEIGHTS)
    panels = (_blot(rng, 5) > rng.uniform(0.3, 2))[..., None] * rng.uniform(0.3, 0.8, 3)
    light = np.linspace(1.08, rng.uniform(0.5, 0.9), SIDE_PX)[:, None, None]
    colours = BALL_COLOURS[rng.integers(len(BALL_COLOURS))] * rng.uniform(0.85, 1.05, 3) * light * (1 - panels)
    stretch = 1.0 if rng.random() < 0.6 else rng.uniform(1, 2.6)
    smear = np.zeros((SIDE_PX, SIDE_PX), "f4")
    reach_px = SIDE_PX / 6 * (stretch - 1) * np.array([np.cos(angle := rng.normal(0, 0.5)), np.sin(angle)])
    cv2.line(smear, (SIDE_PX / 2 - reach_px).astype(int), (SIDE_PX / 2 + reach_px).astype(int), 1)
    alpha = cv2.filter2D(_disc(1 / 6).astype("f4"), -1, smear / smear.sum())
    if stretch == 1 and rng.random() < 0.6:
        shadow_px = centre_px + width_px * np.array([rng.normal(0, 0.25), 0.45])
        _stamp(rgb, np.zeros(3), _disc(0.5) * rng.uniform(30, 120), shadow_px, width_px * np.array([1.2, 0.4]))
    colours = np.pad(colours[::3, ::3], ((SIDE_PX // 3,) * 2,) * 2 + ((0, 0),), "edge")
    _stamp(rgb, colours, 255 * alpha, centre_px, np.full(2, 3 * width_px))
    return np.r_[centre_px - width_px / 2, centre_px + width_px / 2]
