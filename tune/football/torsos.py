"""Draw upper bodies with a number, a sponsor's name or nothing, over pictures of real players."""

from collections.abc import Sequence
from string import ascii_uppercase

import cv2
import numpy as np

from shotbook.tune.football.typefaces import Typeface, set_text
from shotbook.tune.recipes.augment import rotation

SIDE_PX = 80
SIZE_PX = (SIDE_PX, SIDE_PX)
SKIN = np.array([215, 160, 130])


def _colour(rng: np.random.Generator, unlike: np.ndarray | None = None) -> np.ndarray:
    while True:
        colour = rng.integers(256, size=3) if rng.random() < 0.5 else rng.choice([25, 235]) + rng.integers(-20, 20, 3)
        if unlike is None or abs((colour - unlike) @ [0.3, 0.6, 0.1]) > 40:
            return colour


def _lay(rgb: np.ndarray, layer: np.ndarray, mask: np.ndarray) -> np.ndarray:
    layer = layer if layer.ndim == 3 else cv2.add(np.zeros_like(rgb), (*layer.tolist(), 0))
    return cv2.blendLinear(layer, rgb, alpha := mask.astype("f4") / 255, 1 - alpha)


def _placed(picture: np.ndarray, centre_px: np.ndarray, axes: np.ndarray, border: int = 0) -> np.ndarray:
    to_body = np.c_[axes, centre_px - 0.5 - axes @ (np.array(picture.shape[1::-1]) - 1) / 2]
    return cv2.warpAffine(picture, to_body, SIZE_PX, borderMode=border)


def _figure(
    rgb: np.ndarray, centre_px: np.ndarray, axes: np.ndarray, shirt: np.ndarray, rng: np.random.Generator
) -> None:
    def at(*points: tuple[float, float]) -> list[list[int]]:
        return (np.array(points) @ axes.T + centre_px).round().astype(int).tolist()

    skin = (SKIN * rng.uniform(0.3, 1.05)).tolist()
    cv2.fillConvexPoly(rgb, np.array(at((-17, 22), (17, 22), (20, 55), (-20, 55))), _colour(rng).tolist(), cv2.LINE_AA)
    for side in (-1, 1):
        shoulder, elbow, hand = at((17 * side, -17), *rng.normal([(25 * side, 2), (26 * side, 20)], 5))
        cv2.line(rgb, elbow, hand, skin, 7, cv2.LINE_AA)
        cv2.line(rgb, shoulder, elbow, shirt.tolist(), 10, cv2.LINE_AA)
    cv2.fillConvexPoly(rgb, np.array(at((-19, -22), (19, -22), (17, 25), (-17, 25))), shirt.tolist(), cv2.LINE_AA)
    for y, colour in ((-30, skin), (-35, [int(rng.integers(20, 110))] * 3)):
        cv2.circle(rgb, at((0, y))[0], 7, colour, -1, cv2.LINE_AA)
    if rng.random() < 0.25:  # Stripes or hoops.
        other, order = (shirt + (_colour(rng) - shirt) * rng.uniform(0.2, 0.6)).tolist(), rng.choice([1, 1, -1])
        for place in np.arange(-14, 15, rng.uniform(7, 14)):
            start, end = at(*(((place, y) if order > 0 else (y, place)) for y in (-18, 20)))
            cv2.line(rgb, start, end, other, 3, cv2.LINE_AA)


def draw_torso(
    body: np.ndarray, number: int, real: np.ndarray | None, faces: Sequence[Typeface], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """With a drawn number or a `real` crop of one, or with 0 a shirt's front. And the number's centre and size."""
    rgb, centre_px = body.copy(), rng.normal(SIDE_PX * np.array([0.5, 0.47]), (5, 3.5))
    axes = rotation(rng.normal(0, 0.13)) @ [[rng.uniform(0.6, 1.1), rng.normal(0, 0.08)], [rng.normal(0, 0.1), 1]]
    axes *= rng.uniform(0.85, 1.2)
    if real is None and rng.random() < 0.35:
        centre_px, shirt = (centre_px + SIDE_PX / 2) / 2, np.median(body[30:46:2, 34:46:2], (0, 1))
        patch = cv2.blur(_placed(np.full((30, 24), 255, np.uint8), centre_px, axes), (7, 7))
        rgb = _lay(rgb, shirt, patch) if number or rng.random() < 0.7 else rgb
    else:
        shirt = _colour(rng) if real is None else np.median(np.r_[real[0], real[-1], real[:, 0], real[:, -1]], 0)
        rgb = cv2.blur(np.roll(rgb, rng.integers(20, 60), 1), (5, 5))
        if rng.random() < 0.3:
            _figure(rgb, centre_px + rng.normal(0, (25, 10)), axes, _colour(rng), rng)
        _figure(rgb, centre_px, axes, shirt, rng)
    ink, lettered = _colour(rng, shirt), [face for face in faces[:: int(rng.integers(1, 9))] if "A" in face]

    def words(letters: int, y_px: float, width_px: float, height_px: float) -> np.ndarray:
        mask = set_text("".join(rng.choice(list(ascii_uppercase), letters)), lettered[rng.integers(len(lettered))], 4)
        mask = cv2.resize(mask, (int(width_px), int(height_px)), interpolation=cv2.INTER_AREA)
        return _lay(rgb, ink, _placed(mask, centre_px + axes @ (0, y_px), axes))

    size_px = np.array([rng.uniform(14, 28), rng.uniform(17, 28)])
    if real is not None:
        size_px = np.array(real.shape[1::-1]) * rng.uniform(22, 32) / len(real)
        real = cv2.resize(real, size_px.round().astype(int).tolist(), interpolation=cv2.INTER_LINEAR)
        mask = cv2.blur(_placed(np.full(np.add(real.shape[:2], 2), 255, np.uint8), centre_px, axes), (4, 4))
        rgb = _lay(rgb, _placed(real, centre_px, axes, cv2.BORDER_REPLICATE), mask)
    elif number:
        mask = set_text(str(number), faces[int(rng.integers(len(faces)))], int(rng.integers(1, 9)))
        mask = cv2.dilate(mask, np.ones((bold_px := rng.integers(1, 5), bold_px)))
        size_px[0] = max(3, min(32, size_px[1] * mask.shape[1] / len(mask) * rng.uniform(0.7, 1.15)))
        mask = _placed(cv2.resize(mask, size_px.astype(int).tolist(), interpolation=cv2.INTER_AREA), centre_px, axes)
        rgb = _lay(rgb, _colour(rng), cv2.dilate(mask, np.ones((3, 3)))) if rng.random() < 0.15 else rgb
        rgb = _lay(rgb, ink, mask)
        if rng.random() < 0.6:
            rgb = words(
                int(rng.integers(4, 10)), rng.choice([-1, -1, 1]) * (size_px[1] / 2 + 5), rng.uniform(16, 30), 4
            )
        size_px += 5  # The margin that the real crops have.
    elif rng.random() < 0.75:
        rgb = words(int(rng.integers(3, 9)), rng.normal(0, 4), rng.uniform(16, 32), rng.uniform(4, 12))
        for x_px in np.array([-9, 0, 9])[rng.random(3) < 0.5]:  # Badges.
            place = (centre_px + axes @ (x_px, rng.normal(-12, 3))).astype(int).tolist()
            cv2.circle(
                rgb, place, int(rng.integers(1, 5)), _colour(rng).tolist(), int(rng.choice([-1, 1])), cv2.LINE_AA
            )
    return _filmed(rgb, real is None, rng), np.r_[centre_px, np.abs(axes) @ size_px * 0.95]


def _filmed(rgb: np.ndarray, sharp: bool, rng: np.random.Generator) -> np.ndarray:
    """Creased, shaded, small and compressed."""
    light = cv2.resize(rng.normal(1, rng.uniform(0.02, 0.14), (7, 7)).astype("f4"), SIZE_PX)
    rgb = cv2.convertScaleAbs(rgb * light[..., None])
    creases = cv2.resize(rng.normal(0, 0.9, (7, 7, 2)).astype("f4"), SIZE_PX)
    rgb = cv2.remap(rgb, creases + _GRID, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    side_px = int(rng.integers(34 if sharp else 50, SIDE_PX))
    rgb = cv2.resize(rgb, (side_px, side_px), interpolation=cv2.INTER_LINEAR)
    rgb = cv2.GaussianBlur(rgb, (5, 5), rng.uniform(0.3, 1.2 if sharp else 0.6), sigmaY=rng.uniform(0.3, 0.9))
    packed = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 95))])[1]
    return cv2.resize(cv2.imdecode(packed, cv2.IMREAD_COLOR), SIZE_PX)


_GRID = np.dstack(np.meshgrid(np.arange(SIDE_PX), np.arange(SIDE_PX))).astype("f4")
