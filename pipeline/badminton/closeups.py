"""The optional heads that go back to the pixels. Each gives a second opinion on what the tracks said."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import islice

import cv2
import numpy as np
import torch

from shotbook.models.device import Device
from shotbook.models.weights import Weights
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.plays import Play, second_opinion
from shotbook.pipeline.crops import Crop, box_crop, cut_crops
from shotbook.pipeline.geometry import project
from shotbook.pipeline.tracks import RATE_HZ
from shotbook.pipeline.video import Video
from shotbook.pipeline.views import View

SWING_FRAMES = 9
SWING_PX = (80, 80)
FEET_PX = (96, 128)
FEET_EXTENT = (1.8, 1.4)  # Of the player's width and height.
STRIP_PX = (256, 32)
STRIP_REACH_M = 0.8  # On either side of a line.
LAST_MOMENTS_S = (-0.15, 0.0, 0.1, 0.3)  # From the touchdown.


def _box_px(view: View, track: int, time_s: float) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the size."""
    rows = view.tracks[track]
    low, high = np.reshape([np.interp(time_s, rows["time_s"], edge) for edge in rows["box_px"].T], (2, 2))
    return (low + high) / 2, high - low


def swing_crops(view: View, track: int, time_s: float, frames: int = SWING_FRAMES) -> list[Crop]:
    centre_px, size_px = _box_px(view, track, time_s)
    side_px = 1.8 * size_px.max()  # With room for the racket, above all overhead.
    times_s = time_s + (np.arange(frames) - frames // 2) / RATE_HZ
    return [box_crop(moment_s, centre_px - [0, side_px / 8], np.full(2, side_px), SWING_PX) for moment_s in times_s]


def feet_crop(view: View, track: int, time_s: float) -> Crop:
    centre_px, size_px = _box_px(view, track, time_s)
    return box_crop(time_s, centre_px, size_px * FEET_EXTENT, FEET_PX)


def line_crops(view: View, side: int, down_s: float) -> list[Crop]:
    """The net, then the last hitter's baseline, the other one and the sidelines, each with its outside at the top."""
    left, right, reach = court.TRAMLINE_M, court.WIDTH_M - court.TRAMLINE_M, STRIP_REACH_M
    strips_m = [[(0, court.NET_Y_M, 2), (court.WIDTH_M, court.NET_Y_M, 2), (0, court.NET_Y_M, -0.3)]]
    for y_m, out_m in [(0, -reach), (court.LENGTH_M, reach)][:: 1 - 2 * side]:
        strips_m.append([(0, y_m + out_m, 0), (court.WIDTH_M, y_m + out_m, 0), (0, y_m - out_m, 0)])
    first_m, last_m = court.NET_Y_M, court.LENGTH_M * (1 - side)
    for x_m, out_m in ((left, -reach), (right, reach)):
        strips_m.append([(x_m + out_m, first_m, 0), (x_m + out_m, last_m, 0), (x_m - out_m, first_m, 0)])
    corners_px = np.array([(0, 0), (STRIP_PX[0], 0), (0, STRIP_PX[1])], np.float32)
    to_crops = [
        cv2.getAffineTransform(strip.astype("f4"), corners_px) for strip in project(view.camera, np.array(strips_m))
    ]
    return [Crop(down_s + after_s, to_crop, STRIP_PX) for to_crop in to_crops for after_s in LAST_MOMENTS_S]


class Closeup(ABC):
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())

    @abstractmethod
    def crops(self, play: Play) -> list[Crop]: ...

    @abstractmethod
    def revise(self, play: Play, crops: list[Crop], pictures: torch.Tensor) -> None: ...


class Swing(Closeup):
    def _hits(self, play: Play) -> np.ndarray:
        return np.flatnonzero(play.hitter_tracks)

    def crops(self, play: Play) -> list[Crop]:
        clips = (swing_crops(play.view, play.hitter_tracks[hit], play.times_s[hit]) for hit in self._hits(play))
        return [crop for clip in clips for crop in clip]

    def revise(self, play: Play, crops: list[Crop], pictures: torch.Tensor) -> None:
        hits = self._hits(play)
        found = self.network(
            pictures.unflatten(0, (-1, SWING_FRAMES)), torch.tensor(play.sides[hits]).to(pictures.device)
        )
        chances = {name: logits.softmax(-1).cpu().numpy() for name, logits in found.items()}
        play.times_s[hits] += 0.5 * chances.pop("contact") @ (np.arange(SWING_FRAMES) - SWING_FRAMES // 2) / RATE_HZ
        for name, opinions in chances.items():
            play.chances[name][hits] = second_opinion(play.chances[name][hits], opinions)


class Feet(Closeup):
    def crops(self, play: Play) -> list[Crop]:
        return [
            feet_crop(play.view, play.tracks[hit, side], play.times_s[hit]) for hit, side in np.argwhere(play.tracks)
        ]

    def revise(self, play: Play, crops: list[Crop], pictures: torch.Tensor) -> None:
        seen, to_crops = play.tracks > 0, np.array([crop.to_crop for crop in crops])
        scales, shifts_px = to_crops.diagonal(0, 1, 2), to_crops[..., 2]
        guesses_px = torch.tensor(play.players_px[seen] * scales + shifts_px, dtype=torch.float32)
        log_chances, cells_px = self.network(pictures, guesses_px.to(pictures.device))
        play.players_px[seen] = (((2 * log_chances).softmax(1) @ cells_px).cpu().numpy() - shifts_px) / scales


class Lines(Closeup):
    def crops(self, play: Play) -> list[Crop]:
        return line_crops(play.view, play.sides[-1], play.down_s) if play.landed else []

    def revise(self, play: Play, crops: list[Crop], pictures: torch.Tensor) -> None:
        logits = self.network(pictures.unflatten(0, (1, -1, len(LAST_MOMENTS_S))))["ending"]
        play.chances["ending"] = second_opinion(play.chances["ending"], logits.softmax(-1).cpu().numpy())


CLOSEUPS: dict[str, Callable[[Weights, Device], Closeup]] = {"swing": Swing, "feet": Feet, "lines": Lines}


@torch.inference_mode()
def look_closer(video: Video, plays: list[Play], heads: list[Closeup]) -> None:
    for play in plays:
        wanted = [head.crops(play) for head in heads]
        pictures = iter(cut_crops(video, [crop for crops in wanted for crop in crops]))
        for head, crops in zip(heads, wanted):
            if crops:
                stack = np.stack(list(islice(pictures, len(crops))))
                head.revise(play, crops, torch.from_numpy(stack).to(head.device.name))
