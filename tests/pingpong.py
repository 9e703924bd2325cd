"""Simulated table tennis on video: a drawn table and a ball, with no players."""

import cv2
import numpy as np

from shotbook.pipeline.encode import write_video
from shotbook.pipeline.geometry import project
from shotbook.pipeline.lens import aimed_camera
from shotbook.pipeline.table_tennis import table
from shotbook.tune.table_tennis.drawing import Canvas, draw_table
from shotbook.tune.table_tennis.physics import TICK_S, script_point

FPS = 30
SIZE_PX = (1280, 720)
# The first sees the simulator's side 0 as far, and the second as left.
EYES_M = {"end": (2.4, 9.5, 3.2), "side": (-7.0, 1.37, 3.0)}


def camera(view):
    return aimed_camera(EYES_M[view], [*table.MIDDLE_M, 0], 1600, SIZE_PX)


def point(seed=11):
    """The first of five to seven strokes."""
    rng = np.random.default_rng(seed)
    while not (10 <= len((script := script_point(rng)).events) <= 14 and len(script.ball_m) * TICK_S < 7):
        pass
    return script


def film_point(path, script, view):
    hall = np.full((*SIZE_PX[::-1], 3), (130, 45, 55), np.uint8)
    draw_table(canvas := Canvas(hall.copy(), camera(view), lambda: hall, np.random.default_rng(3)))

    def pictures():
        for index, ball_m in enumerate(script.ball_m[:: round(1 / FPS / TICK_S)]):
            rgb = canvas.rgb.copy()
            if np.isfinite(ball_m[0]):
                cv2.circle(rgb, project(canvas.camera, ball_m).round().astype(int), 4, (245,) * 3, -1, cv2.LINE_AA)
            yield index / FPS, rgb

    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, pictures(), FPS, preset="ultrafast")
    return path
