"""Train the shuttle network on a table tennis ball: model-labelled tracks, and faint balls painted in."""

from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track
from scipy.ndimage import binary_opening

from shotbook.models.device import best_device
from shotbook.models.shuttle import FRAMES_IN
from shotbook.models.weights import choose_weights
from shotbook.pipeline.ball import follow_ball
from shotbook.pipeline.spotting import BallSpotter
from shotbook.pipeline.video import Video
from shotbook.tune.badminton.rallies import Clip
from shotbook.tune.perceived import spot_video
from shotbook.tune.recipes.base import Sources
from shotbook.tune.recipes.shuttle import CROP_PX, ShuttleRecipe
from shotbook.tune.table_tennis.labels import find_points

PAINTED_SHARE = 0.6
MIN_STEP_PX = 3
MAX_BEND_PX = 9  # With a fifth of the speed, for stamps that are not the true times.


class BallRecipe(ShuttleRecipe):
    learns_from = "table tennis videos"
    uses = ("shuttle",)
    steps = 5000
    learning_rate = 2e-3
    most_zoom = 1.3

    @staticmethod
    def find(sources: Sources) -> list[Clip]:
        clips = {clip.video.file: clip for clip in ShuttleRecipe.find(sources)}
        others = [point for point in find_points(sources.roots) if point.video.file not in clips]
        return [*clips.values(), *(Clip(point.video, point.group, None, None, None) for point in others)]

    def __init__(self, items: list[Clip], sources: Sources) -> None:
        self.teacher = choose_weights(("shuttle",), sources.weights)["shuttle"]
        spotter, clips = BallSpotter(self.teacher, best_device()), []
        for clip in track(items, "Labelling", console=Console(stderr=True)):
            if clip.shuttle_px is None:
                labels = sources.array(clip.video.file.address, "ball", self.teacher.digest)
                rows = np.load(labels.made(partial(_model_labels, clip.video, spotter)))
                clip = replace(clip, shuttle_px=pd.DataFrame(rows[:, 1:], rows[:, 0].astype(int), ["x", "y"]))
            clips.append(clip)
        super().__init__(clips, sources)

    def initialise(self, network: Any) -> None:
        if network.symmetric == self.teacher.settings["symmetric"]:
            network.load_state_dict(self.teacher.load().state_dict())

    def paste(self, lit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A ball, blurred along its path, that may bounce or be hit."""
        if rng.random() > PAINTED_SHARE:
            return super().paste(lit, rng)
        speeds_px = rng.normal(0, (1, 0.45), (2, 2)) * 2.5 * 9 ** rng.random()
        speeds_px[1] = speeds_px[0] if rng.random() < 0.6 else speeds_px[1]
        exposure, radius_px = rng.uniform(0.05, 0.55), 1.0 * 2.6 ** rng.random()
        steps = np.arange(FRAMES_IN)[:, None, None] + np.linspace(-0.5, 0.5, 9)[:, None] * exposure - rng.uniform(1, 4)
        paths_px = self.hard_place(lit, rng) + steps * np.where(steps < 0, *speeds_px) + steps**2 * [0, radius_px / 7]
        strength, shade = rng.uniform(0.45, 1.1), rng.uniform(190, 255)
        for index, path_px in enumerate(paths_px):
            low = (path_px.min(0) - 5).clip(0, CROP_PX).astype(int)
            region = lit[
                low[1] : int(max(0, path_px[:, 1].max() + 6)), low[0] : int(max(0, path_px[:, 0].max() + 6)), index
            ]
            if region.size:
                places_px = np.indices(region.shape)[::-1].transpose(1, 2, 0)[:, :, None] + low
                cover = (radius_px + 0.5 - np.linalg.norm(places_px - path_px, axis=-1)).clip(0, 1).mean(-1)
                region += (
                    cv2.GaussianBlur(cover, (3, 3), 0.6) * strength * rng.uniform(0.75, 1) * (shade - region).clip(0)
                )
        return paths_px.mean(1)


def _model_labels(video: Video, spotter: BallSpotter) -> np.ndarray:
    """Rows of frame, x and y, where the track flies smoothly. Elsewhere it may be on a shoe, or have lost the ball."""
    timeline, sightings = spot_video(video, spotter)
    path_px, distinct = follow_ball(sightings)[0], ~sightings["repeat"]
    path_px = np.pad(path_px[distinct].astype(float), ((1, 1), (0, 0)), constant_values=np.nan)
    speeds_px = np.linalg.norm(path_px[2:] - path_px[:-2], axis=1) / 2
    bends_px = np.linalg.norm(np.diff(path_px, 2, axis=0), axis=1)
    smooth = binary_opening((speeds_px > MIN_STEP_PX) & (bends_px < MAX_BEND_PX + speeds_px / 5), np.ones(2))
    kept = np.convolve(smooth, np.ones(3))[1:-1] > 0
    return np.c_[timeline.frames[distinct], path_px[1:-1] * video.to_source][kept]
