"""Name each stroke's wing and type."""

import numpy as np
import torch

from shotbook.models.clips import reads_frames
from shotbook.models.device import Device
from shotbook.models.technique import CLASSES
from shotbook.models.weights import Weights
from shotbook.pipeline.crops import cut_crops
from shotbook.pipeline.table_tennis.names import TYPES
from shotbook.pipeline.table_tennis.swings import Swing, swing_crops
from shotbook.pipeline.video import Video

IS_SERVE = np.array(TYPES) == "serve"


def swing_frames(video: Video, swings: list[Swing], times_s: np.ndarray) -> np.ndarray:
    crops = [crop for swing, time_s in zip(swings, times_s) for crop in swing_crops(swing, time_s)]
    frames = np.stack(cut_crops(video, crops))
    return frames.reshape(len(swings), -1, *frames.shape[1:])


class Namer:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.hold(weights.load())
        self.reads_frames = reads_frames(weights.settings["backbone"])

    @torch.inference_mode()
    def chances(self, swings: list[Swing], frames: np.ndarray | None) -> dict[str, np.ndarray]:
        """Averaged with the mirror image's, so a left-hander gets exactly a right-hander's answer."""
        tracks = torch.from_numpy(np.stack([swing.features() for swing in (*swings, *map(Swing.mirrored, swings))]))
        both = None if frames is None else torch.from_numpy(np.r_[frames, frames[:, :, :, ::-1]]).to(self.device.name)
        found = {
            name: logits.unflatten(0, (2, -1)).mean(0).softmax(-1).cpu().numpy()
            for name, logits in self.network(both, tracks.to(self.device.name)).items()
        }
        # The rules say which stroke is the serve.
        types = np.where(np.array([[swing.is_serve] for swing in swings]), IS_SERVE, (found["type"] + 1e-9) * ~IS_SERVE)
        return found | {"type": types / types.sum(1, keepdims=True)}

    def __call__(self, video: Video, swings: list[Swing], times_s: np.ndarray) -> dict[str, np.ndarray]:
        """NaN where the hitter was not seen, except that a serve is known from the ball."""
        found = {name: np.full((len(swings), count), np.nan) for name, count in CLASSES.items()}
        found["type"][[swing.is_serve for swing in swings]] = IS_SERVE
        for batch in self.device.batches(np.flatnonzero([swing.posed for swing in swings]), on_cpu=16):
            chosen = [swings[index] for index in batch]
            frames = swing_frames(video, chosen, times_s[batch]) if self.reads_frames else None
            for name, chances in self.chances(chosen, frames).items():
                found[name][batch] = chances
        return found
