"""What a check of weights on the validation groups gives, and the tables and pictures that explain it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
import pandas as pd

TILES_ACROSS = 8
MOST_TILES = 32
FOUND_RGB, TRUE_RGB = (255, 60, 200), (60, 255, 60)


@dataclass(frozen=True)
class Validation:
    figures: dict[str, float]  # The recipe's metric is among them.
    files: dict[str, bytes] = field(default_factory=dict)


def _confusion(true: np.ndarray, found: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(true * classes + found, minlength=classes**2).reshape(classes, -1)


def confusion_csv(true: np.ndarray, found: np.ndarray, names: Sequence[str]) -> bytes:
    counts = _confusion(true, found, len(names))
    return pd.DataFrame(counts, list(names), list(names)).to_csv(index_label="true \\ found").encode()


def confusion_png(true: np.ndarray, found: np.ndarray, names: Sequence[str]) -> bytes:
    from matplotlib.figure import Figure

    counts = _confusion(true, found, len(names))
    axes = (figure := Figure((3 + 0.4 * len(names),) * 2, layout="constrained")).subplots()
    axes.imshow(shares := counts / counts.sum(1, keepdims=True).clip(1), cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        ink = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=ink)
    axes.set_xticks(range(len(names)), names, rotation=60, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="found", ylabel="true")
    figure.savefig(content := io.BytesIO(), format="png")
    return content.getvalue()


def examples_png(
    pictures: Sequence[np.ndarray], found_px: Sequence[np.ndarray], true_px: Sequence[np.ndarray]
) -> bytes:
    """RGB pictures of one size, with rows of x and y or of box corners: found in pink, and true in green."""
    height, width = pictures[0].shape[:2]
    sheet = np.zeros((-(-min(len(pictures), MOST_TILES) // TILES_ACROSS) * height, TILES_ACROSS * width, 3), np.uint8)
    for index, (rgb, *marks) in enumerate(zip(pictures[:MOST_TILES], true_px, found_px)):
        tile = np.array(rgb, order="C")
        for rows, colour, radius_px in zip(marks, (TRUE_RGB, FOUND_RGB), (4, 6)):
            for row in rows[np.isfinite(rows).all(1)].round().astype(int).tolist():
                if len(row) == 2:
                    cv2.circle(tile, row, radius_px, colour)
                else:
                    cv2.rectangle(tile, row[:2], row[2:4], colour)
        down, across = divmod(index, TILES_ACROSS)
        sheet[down * height :, across * width :][:height, :width] = tile
    return cv2.imencode(".png", sheet[..., ::-1])[1].tobytes()


def point_validation(pictures: np.ndarray, found_px: np.ndarray, true_px: np.ndarray) -> Validation:
    """For (pictures, points, 2) in the pixels of the network's crops."""
    errors_px = np.linalg.norm(found_px - true_px, axis=-1)
    picture = examples_png(list(pictures), list(found_px), list(true_px))
    return Validation({"error_px": float(np.nanmean(errors_px.clip(max=20)))}, {"examples.png": picture})
