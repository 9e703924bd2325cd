"""Find the court and the net in a picture taken from behind a baseline.

Any two lines across the picture and two up it could be any two cross lines and sidelines of the
court. Each such guess predicts all the other lines; the guesses that predict best are refined on
the paint, and the winner is accepted only if most of what it predicts is there.
"""

from itertools import combinations, product

import cv2
import numpy as np

from shotbook.pipeline.badminton import court
from shotbook.pipeline.geometry import project
from shotbook.pipeline.lens import MAX_STRETCH, possible_cameras
from shotbook.pipeline.ridges import Ridges
from shotbook.pipeline.seen import Calibration

MIN_SUPPORT = 0.6  # Share of each family of lines that must lie on paint. Lower takes close-ups for courts.
MAX_CLUTTER = 0.4
BESIDE_M = np.array([(0, 0.38), (0.23, 0)])
MIN_IN_PICTURE = 0.6
MIN_GIVEN_IN_PICTURE = 0.3
CLICK_SPREAD_PX = 3.0
MIN_NET_SUPPORT = 0.6
CROSS_LINES = len(court.CROSS_LINES_Y_M)


def find_court(rgb: np.ndarray) -> Calibration | None:
    paint = _paint(rgb)
    families = _families(paint)
    guesses = _guesses(families[0].straight_lines(14, 20), families[1].straight_lines(10, 62), paint.shape)
    for per_line, most in ((3, 400), (24, 4)):
        guesses = guesses[np.argsort(-_scores(guesses, families, per_line, 3.0))[:most]]
    if not len(guesses):
        return None
    refined = np.array([_refine(guess, families) for guess in guesses])
    best = refined[_scores(refined, families, 48, 2.0).argmax()]
    if not (_plausible(best[None], paint.shape)[0] and _supported(best, families)):
        return None
    return Calibration(best / best[2, 2], _find_net(best, families[0]))


def given_court(rgb: np.ndarray, corners_px: np.ndarray) -> Calibration:
    """The court with these corners, moved onto the paint if that is near. A hall's lines may be dark."""
    given = court.from_corners(corners_px)
    for paint in (_paint(rgb), 255 - _paint(rgb)):
        families = _families(paint)
        # Corners are clicked a few pixels out, which is further than the paint pulls.
        tries = corners_px + np.random.default_rng(0).normal(0, CLICK_SPREAD_PX, (400, 4, 2))
        guesses = np.array([given, *map(court.from_corners, tries)])
        refined = _refine(_refine(guesses[_scores(guesses, families, 24, 4.0).argmax()], families), families)
        if _supported(refined, families, MIN_GIVEN_IN_PICTURE):
            return Calibration(refined / refined[2, 2], _find_net(refined, families[0]))
    return Calibration(given, None, on_paint=False)


def _paint(rgb: np.ndarray) -> np.ndarray:
    return np.minimum(rgb[..., 0], rgb[..., 1])  # White and yellow are bright in both; no mat is.


def _families(paint: np.ndarray) -> tuple[Ridges, Ridges]:
    return Ridges.of(paint, 0, (2, 4)), Ridges.of(paint, 1, (3, 7))


def _samples_m(per_line: int) -> tuple[np.ndarray, np.ndarray]:
    """Points along the cross lines, and along the others, each (lines, per_line, 2)."""
    shares = (np.arange(per_line)[:, None] + 0.5) / per_line
    points = court.LINES_M[:, :1] + shares * (court.LINES_M[:, 1:] - court.LINES_M[:, :1])
    return points[:CROSS_LINES], points[CROSS_LINES:]


def _project_all(matrices: np.ndarray, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """x, y and depth of every point under every matrix."""
    flat = points_m.reshape(-1, 2)
    columns = np.c_[flat, np.ones(len(flat))].T.astype(np.float32)
    x, y, depth = (matrices[:, row].astype(np.float32) @ columns for row in range(3))
    depth[depth == 0] = 1e-9
    return x / depth, y / depth, depth


def _guesses(across: np.ndarray, up: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    fours = [(*first, *second) for first, second in product(combinations(across, 2), combinations(up, 2))]
    top, bottom, left, right = np.reshape(fours, (-1, 4, 3)).transpose(1, 0, 2)
    quads = np.stack([np.cross(a, b) for a in (top, bottom) for b in (left, right)], 1)
    quads = quads[(np.abs(quads[..., 2]) > 1e-6).all(1)]
    corners = (quads[..., :2] / quads[..., 2:]).astype(np.float32)
    unit = np.array([(0, 0), (1, 0), (0, 1), (1, 1)], np.float32)
    to_pixels = np.array([cv2.getPerspectiveTransform(unit, quad) for quad in corners]).reshape(-1, 3, 3)
    to_unit = [
        np.linalg.inv(np.array([[x1 - x0, 0, x0], [0, y1 - y0, y0], [0, 0, 1]]))
        for (y0, y1), (x0, x1) in product(combinations(court.CROSS_LINES_Y_M, 2), combinations(court.SIDELINES_X_M, 2))
        if y1 - y0 > 3 and x1 - x0 > 3
    ]
    guesses = (to_pixels[:, None] @ np.array(to_unit)).reshape(-1, 3, 3)
    return guesses[_plausible(guesses, shape)]


def _plausible(matrices: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Whether each court is in front of the camera, the right way round, and of a size that can be analysed."""
    x, y, depth = _project_all(matrices, court.CORNERS_M)
    far_px, near_px = x[:, 1] - x[:, 0], x[:, 3] - x[:, 2]
    long_px = (y[:, 2] + y[:, 3] - y[:, 0] - y[:, 1]) / 2
    return (
        (depth.min(1) * depth.max(1) > 0)
        & (far_px > 0.1 * shape[1])
        & (near_px > 1.1 * far_px)
        & (near_px < 2.5 * shape[1])
        & (long_px > 0.12 * near_px)
        & (long_px < 2.4 * near_px)
    )


def _scores(matrices: np.ndarray, families: tuple[Ridges, Ridges], per_line: int, reach_px: float) -> np.ndarray:
    """A predicted point scores up to 1 on paint, -0.4 off it, and 0 outside the picture."""
    total = np.zeros(len(matrices))
    for ridges, points_m in zip(families, _samples_m(per_line)):
        x, y, _ = _project_all(matrices, points_m)
        total += np.nansum(np.maximum(-0.4, 1 - (ridges.distance_px(x, y) / reach_px) ** 2), axis=1)
    return total


def _refine(matrix: np.ndarray, families: tuple[Ridges, Ridges]) -> np.ndarray:
    """Fit to the paint. A seen point p is on court line l where l' G p = 0, which is linear in the inverse G."""
    per_line = 40
    ends = np.pad(court.LINES_M, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    lines = np.cross(ends[:, 0], ends[:, 1]).repeat(per_line, axis=0)
    for reach_px in (4, 3, 2):
        snapped = [
            ridges.snap(project(matrix, points_m).reshape(-1, 2), reach_px)
            for ridges, points_m in zip(families, _samples_m(per_line))
        ]
        # G's last entry is held, to fix its scale. That entry vanishes on the horizon, so pixels count from the net.
        origin_px = project(matrix, court.MIDDLE_M)
        from_origin = np.c_[np.eye(3, 2), [*origin_px, 1]]
        seen = np.c_[np.concatenate(snapped) - origin_px, np.ones(len(lines))]
        found = np.isfinite(seen[:, 0])
        if found.sum() < 2 * per_line:
            break
        inverse = np.linalg.inv(matrix) @ from_origin
        equations = (lines[found, :, None] * seen[found, None]).reshape(-1, 9)
        equations /= np.linalg.norm((lines[found] @ inverse)[:, :2], axis=1, keepdims=True)  # Now in pixels.
        misses_px = equations @ inverse.ravel()
        weights = (1 + (2 * misses_px / reach_px) ** 2) ** -0.5
        units = np.linalg.norm(equations, axis=0) + 1e-12
        step = np.linalg.lstsq((equations / units * weights[:, None])[:, :8], -misses_px * weights, rcond=1e-6)[0]
        matrix = from_origin @ np.linalg.inv(inverse + (np.r_[step, 0] / units).reshape(3, 3))
    return matrix


def _supported(matrix: np.ndarray, families: tuple[Ridges, Ridges], min_in_picture: float = MIN_IN_PICTURE) -> bool:
    for ridges, points_m in zip(families, _samples_m(48)):
        distances_px = ridges.distance_px(*project(matrix, points_m).reshape(-1, 2).T)
        visible = np.isfinite(distances_px)
        if visible.mean() < min_in_picture or (distances_px[visible] < 2).mean() < MIN_SUPPORT:
            return False
        # In a dense texture, any line at all lies on paint. The floor just beside a court's lines is bare.
        beside_px = ridges.distance_px(*project(matrix, points_m + BESIDE_M[ridges.axis]).reshape(-1, 2).T)
        if (beside_px < 2).mean() > MAX_CLUTTER:
            return False
    return True


def _find_net(matrix: np.ndarray, ridges: Ridges) -> np.ndarray | None:
    """Of the cameras that the floor allows, take the one that puts the net's top on a tape."""
    height, width = ridges.strength.shape
    top_m = court.net_top_m(48)
    lines_px = project(matrix, court.LINES_M[:CROSS_LINES].mean(1))[:, 1]
    options = []
    for camera, stretch in zip(*possible_cameras(matrix, (width, height))):
        if stretch > MAX_STRETCH:
            continue
        tape_px = project(camera, top_m)
        support = (ridges.distance_px(*tape_px.T) < 2.5).mean()
        on_a_floor_line = np.abs(lines_px - tape_px[24, 1]).min() < 2.5
        if support >= MIN_NET_SUPPORT:
            options.append((support - 0.3 * on_a_floor_line - stretch, tape_px[[0, -1]]))
    return max(options, key=lambda option: option[0])[1] if options else None
