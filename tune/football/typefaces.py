"""Digits and letters in many typefaces: those of font files, and the block digits of football shirts."""

from pathlib import Path
from string import ascii_uppercase, digits

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shotbook import ShotbookError

HEIGHT_PX = 40
FONT_SUFFIXES = (".ttf", ".otf")
OWN_FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono-Bold.ttf", "DejaVuSerif-Bold.ttf", "cmss10.ttf")
# Ways to write each digit. A stroke is a run of points, each as x from 0 to 4 and y from 0 to 8.
STROKES = (
    ("02 08 48 40 00 02",),
    ("20 28", "01 20 28", "01 20 28, 08 48", "00 20 28"),
    ("02 00 40 44 04 08 48", "02 00 40 43 07 08 48", "00 40 44 04 08 48"),
    ("01 00 40 44 24, 24 44 48 08 07", "00 40 44 14, 14 44 48 08", "00 40 13, 13 43 48 08 07"),
    ("00 05 45, 30 38", "38 30, 30 06, 06 46", "20 06, 06 46, 33 38"),
    ("40 00, 00 04, 04 44 48 08 07", "40 00, 00 03, 03 43 48 08"),
    ("41 40 00 08 48 44 04", "30 04 08 48 44 04"),
    ("00 40, 40 18", "02 00, 00 40, 40 28", "00 40, 40 42 25 28"),
    ("24 04 00 40 44 24, 24 04 08 48 44 24",),
    ("07 08 48 40 00 04 44", "18 44 40 00 04 44"),
)

Typeface = dict[str, np.ndarray]  # Masks, all of one height.


def _trimmed(mask: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(mask)
    size_px = max(1, round(width * HEIGHT_PX / max(1, height))), HEIGHT_PX
    return cv2.resize(mask[top : top + height + 1, left : left + width + 1], size_px, interpolation=cv2.INTER_AREA)


def font_typefaces(files: list[Path]) -> list[Typeface]:
    """Matplotlib's, and those among the files."""
    own, faces = Path(matplotlib.get_data_path(), "fonts", "ttf"), []
    for path in [*(own / name for name in OWN_FONTS), *(file for file in files if file.suffix in FONT_SUFFIXES)]:
        try:
            font = ImageFont.truetype(path, 64)
        except OSError as error:
            raise ShotbookError(f"{path}: not a font ({error})") from error
        face = {}
        for letter in digits + ascii_uppercase:
            ImageDraw.Draw(image := Image.new("L", (128, 128))).text((24, 16), letter, 255, font)
            face[letter] = _trimmed(np.array(image))
        if len({face[letter].tobytes() for letter in digits}) == 10 and face["8"].mean() > 70:  # Not too thin.
            faces.append(face)
    return faces


def block_typeface(rng: np.random.Generator) -> Typeface:
    """Its corners are square, cut off or round."""
    unit_px, width_px, cut_px = np.array([rng.uniform(7, 13), 10]), int(rng.integers(10, 23)), rng.uniform(0, 14)
    rounds, face = rng.integers(1, 3), {}
    for digit, ways in zip(digits, STROKES):
        mask = np.zeros((140, 120), np.uint8)
        for stroke in rng.choice(ways).split(", "):
            points = np.array([[int(place) for place in point] for point in stroke.split()]) * unit_px + 30
            for size_px in (cut_px, cut_px / 3)[:rounds]:
                steps = np.diff(points, axis=0)
                steps *= np.minimum(0.45, size_px / np.linalg.norm(steps, axis=1, keepdims=True).clip(1e-6))
                cuts = np.stack([points[1:-1] - steps[:-1], points[1:-1] + steps[1:]], 1).reshape(-1, 2)
                points = np.r_[points[:1], cuts, points[-1:]]
            cv2.polylines(mask, [points.round().astype(np.int32)], False, 255, 2)
        pen = cv2.getStructuringElement(cv2.MORPH_RECT if cut_px < 7 else cv2.MORPH_ELLIPSE, (width_px, width_px - 3))
        face[digit] = _trimmed(cv2.dilate(mask, pen))
    return face


def set_text(text: str, face: Typeface, gap_px: int) -> np.ndarray:
    gap = np.zeros((HEIGHT_PX, gap_px), np.uint8)
    return np.hstack([part for letter in text for part in (gap, face[letter])][1:])
