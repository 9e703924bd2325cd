"""What a camera and our tracker would make of a simulated point."""

import numpy as np
from scipy.ndimage import binary_opening

from shotbook.pipeline.geometry import project, resample
from shotbook.pipeline.lens import position_m
from shotbook.pipeline.table_tennis import table
from shotbook.pipeline.table_tennis.flight import MAX_GAP_S, Flight
from shotbook.pipeline.table_tennis.rallies import RETURN, SERVICE
from shotbook.pipeline.tracks import RATE_HZ
from shotbook.tune.table_tennis.cameras import random_camera
from shotbook.tune.table_tennis.physics import TICK_S

SIZE_PX = (1280, 720)


def film(ball_m: np.ndarray, events: np.ndarray, rng: np.random.Generator) -> tuple[Flight, np.ndarray]:
    """`events` are rows of seconds, side and kind. They come back in steps, with the camera's sides."""
    camera = random_camera(rng, SIZE_PX, rng.uniform(110, 280))
    outline_px = project(camera[:, [0, 1, 3]], table.CORNERS_M[table.OUTLINE])
    to_pixels = table.from_outline(outline_px + rng.normal(0, 2.0, (4, 2)))
    turned = project(np.linalg.inv(to_pixels), outline_px[0])[1] > table.LENGTH_M / 2

    pace, frame_s = rng.uniform(0.92, 1.08), 1 / rng.choice([25, 25, 30, 50])
    times_s = np.arange(rng.random() * frame_s, (len(ball_m) - 1) * TICK_S / pace, frame_s)
    points_m = ball_m[(times_s * pace / TICK_S).round().astype(int)]
    points_px = project(camera, points_m) + rng.normal(0, rng.uniform(0.4, 1.8), (len(times_s), 2))
    points_px[
        ~(np.abs(points_px / SIZE_PX - 0.5) < 0.5).all(1) | _hidden(points_m, times_s * pace, events, camera, rng)
    ] = np.nan
    points_px = with_faults(points_px, to_pixels, rng, 1.0)
    seen = np.isfinite(points_px[:, 0])
    stamps_s = times_s + rng.normal(0, rng.choice([0, 0, 0.005]), len(times_s))
    clock_s = np.arange(int(times_s[-1] * RATE_HZ) + 1) / RATE_HZ
    flight = Flight(resample(np.sort(stamps_s)[seen], points_px[seen], clock_s, MAX_GAP_S), to_pixels)
    return flight, np.c_[events[:, 0] / pace * RATE_HZ, np.abs(events[:, 1] - turned), events[:, 2]]


def _hidden(
    points_m: np.ndarray, times_s: np.ndarray, events: np.ndarray, camera: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Behind a player, who stands beside each of the strokes, or lost among the arms at one."""
    hidden, points_px = np.zeros(len(times_s), bool), project(camera, points_m)
    for side in (0, 1):
        strokes_s = events[(events[:, 1] == side) & np.isin(events[:, 2], (SERVICE, RETURN)), 0]
        for stroke_s in strokes_s[rng.random(len(strokes_s)) < 0.5]:
            hidden |= np.abs(times_s - stroke_s - rng.normal(0, 0.03)) < rng.exponential(0.05)
        at_m = np.nan_to_num(points_m[np.searchsorted(times_s, strokes_s).clip(max=len(times_s) - 1), :2])
        at_m = at_m if len(at_m) else np.array([table.MIDDLE_M])
        x_m = at_m[:, 0] + rng.choice([-0.55, 0, 0, 0.55], len(at_m))
        from_net_m = (np.abs(at_m[:, 1] - table.LENGTH_M / 2) + 0.4).clip(1.6)
        x_m, from_net_m = (
            np.interp(times_s, strokes_s if len(strokes_s) else [0], values) for values in (x_m, from_net_m)
        )
        body_m = np.c_[x_m, table.LENGTH_M / 2 + (2 * side - 1) * from_net_m, np.full(len(times_s), 0.2)]
        distances_m = [np.linalg.norm(places_m - position_m(camera), axis=1) for places_m in (body_m, points_m)]
        body_px = project(camera, body_m)
        height_px = np.abs(project(camera, body_m + np.array([0, 0, 0.6])) - body_px)[:, 1:]
        within = np.linalg.norm((points_px - body_px) / height_px / (0.45, 1), axis=1) < 1
        hidden |= within & ((distances_m[0] < distances_m[1]) | (rng.random(len(times_s)) < 0.25))
    return hidden


def with_faults(points_px: np.ndarray, to_pixels: np.ndarray, rng: np.random.Generator, amount: float) -> np.ndarray:
    """Gaps, and spells in which the track is on something else."""
    points_px, count = points_px.copy(), len(points_px)
    points_px[rng.random(count) < amount * rng.uniform(0, 0.1)] = np.nan
    for start in rng.integers(count, size=rng.poisson(amount * count * rng.uniform(0, 0.035))):
        points_px[start : start + rng.geometric(0.25)] = np.nan
    points_px[~binary_opening(np.isfinite(points_px[:, 0]), np.ones(rng.integers(1, 3)))] = np.nan
    middle_px, scale = project(to_pixels, table.MIDDLE_M), table.pixels_per_m(to_pixels)
    for start in rng.integers(count, size=rng.poisson(amount * count * rng.uniform(0, 0.02))):
        span = points_px[start : start + rng.integers(2, 16)]
        walk_px = rng.normal(0, scale * 0.012, span.shape).cumsum(0).cumsum(0) + rng.normal(0, 1.5, span.shape)
        free = np.isnan(span[:, 0]) | (len(span) < 6)
        span[free] = (middle_px + scale * rng.normal(0, (1.6, 0.6)) + walk_px)[free]
    return points_px
