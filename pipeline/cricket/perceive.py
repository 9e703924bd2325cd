"""For some frames of a take, the person likeliest to be playing a stroke, and which stroke."""

from collections.abc import Mapping

import numpy as np
import torch

from shotbook.models.adapted import Adapted
from shotbook.models.device import Device, best_device
from shotbook.models.skeleton import MIRRORED
from shotbook.models.weights import Weights
from shotbook.pipeline.cricket.people import CLOSE_PX, WIDE_PX, PeopleFinder, look_of, pose_features
from shotbook.pipeline.cricket.seen import BATTER, EVEN_CHANCE
from shotbook.pipeline.sports import Seen
from shotbook.pipeline.takes import Take
from shotbook.pipeline.video import Frame

LOOK_EVERY_S = 0.11
CLEAR_LOG_ODDS = 2.5  # Of the likeliest type over the next.
SURE_CHANCE = 0.9  # Then nobody else in the picture is looked at.


def looked_at(take: Take) -> list[Frame]:
    frames = take.colours[:1]
    for frame in take.colours:
        frames += [frame] * (frame.time_s - frames[-1].time_s >= LOOK_EVERY_S)
    return frames


class Judge:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.hold(weights.load())
        for looker in list(self.network.modules()):
            if isinstance(looker, Adapted):
                device.for_every_frame(looker.merge()).to(device.dtype)  # Or every call would convert its weights anew.

    @torch.inference_mode()
    def __call__(self, look: np.ndarray, points_px: np.ndarray) -> tuple[float, np.ndarray]:
        """The chance that a stroke is being played, and the logits of its type."""
        frames, tracks = (
            torch.from_numpy(part.copy()).to(self.device.name) for part in (look, pose_features(points_px))
        )
        with self.device.autocast():
            logits = self.network(frames[None, None], tracks[None])
        return logits["playing"].softmax(-1)[0, 1].item(), logits["type"][0].cpu().numpy()


class Perceiver:
    def __init__(self, weights: Mapping[str, Weights]) -> None:
        device = best_device()
        self.finder = PeopleFinder(weights["detector"], weights["pose"], device)
        self.judge = Judge(weights["batting"], device)

    def __call__(self, take: Take) -> Seen:
        still, frames = take.times_s == [0] and not take.beside_cut, looked_at(take)
        rows = np.zeros(len(frames), BATTER)
        rows["time_s"] = [frame.time_s for frame in frames]
        for row, frame in zip(rows, frames):
            rgb = frame.rgb()
            for seen_px in (CLOSE_PX, WIDE_PX) if still else (WIDE_PX,):
                if row["playing"] < EVEN_CHANCE:
                    self._look(rgb, seen_px, row)
            # A video has other frames to settle a doubt. A picture has its mirror image, with the other hand.
            if still and row["playing"] >= EVEN_CHANCE and np.ptp(np.sort(row["type_logits"])[-2:]) < CLEAR_LOG_ODDS:
                mirrored = self.judge(look_of(rgb, row["box_px"])[:, ::-1], row["keypoints"][MIRRORED, :2] * (-1, 1))
                row["type_logits"] = (row["type_logits"] + mirrored[1]) / 2
        return {"batters": rows}

    def _look(self, rgb: np.ndarray, seen_px: int, row: np.void) -> None:
        for person in self.finder(rgb, seen_px):
            playing, type_logits = self.judge(look_of(rgb, person["box_px"]), person["keypoints"])
            if playing > row["playing"]:
                row["box_px"], row["keypoints"] = person
                row["playing"], row["type_logits"] = playing, type_logits
            if playing > SURE_CHANCE:
                return
