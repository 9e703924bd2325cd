"""Train the shuttle network on small crops: round the shuttle, and round whatever else moves."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np
import torch
from rich.progress import track

from shotbook.models.shuttle import FRAMES_IN, STRIDE, to_inputs
from shotbook.pipeline.identity import fingerprint
from shotbook.pipeline.takes import median_picture, split_takes
from shotbook.pipeline.video import read_frames
from shotbook.tune.labels.rallies import Clip, find_clips
from shotbook.tune.recipes.base import Batch, Recipe, Sources, balanced_chances, heatmap_loss

CROP_PX = 96
BACKGROUND_FRAMES = (60, 150, 400)


@dataclass
class CachedClip:
    """A clip's distinct frames on disk, with the shuttle in their pixels."""

    group: str
    path: Path
    shape: tuple[int, ...]
    points_px: np.ndarray
    labelled: np.ndarray
    fps: float

    @cached_property
    def greys(self) -> np.ndarray:
        return np.asarray(np.memmap(self.path, np.uint8, "r", shape=(len(self.labelled), *self.shape)))

    @cached_property
    def backgrounds(self) -> dict[int, list[np.ndarray]]:
        """Backgrounds of stretches of several lengths, as takes have."""
        count = len(self.greys)
        return {
            length: [
                median_picture(self.greys[max(0, min(start, count - length)) :][:length])
                for start in range(0, count, length)
            ]
            for length in BACKGROUND_FRAMES
        }


def cache_clip(clip: Clip, cache: Path) -> CachedClip:
    assert clip.shuttle_px is not None
    path = cache / f"{fingerprint(clip.video.path)}.grey"
    index_path = path.with_suffix(".npy")
    if not index_path.exists():
        firsts: list[bool] = []
        with path.open("wb") as file:
            for take in split_takes(read_frames(clip.video)):
                file.writelines(grey.tobytes() for grey in take.greys)
                firsts.extend(np.diff(take.distinct_index, prepend=-1) > 0)
        np.save(index_path, np.flatnonzero(firsts))
    frames = np.load(index_path)
    width, height = clip.video.working_size_px
    points_px = clip.shuttle_px.reindex(frames).to_numpy() / clip.video.to_source / 2 - 0.25
    labelled = np.isin(frames, clip.shuttle_px.index)
    return CachedClip(clip.group, path, (height // 2, width // 2), points_px, labelled, clip.video.header_fps)


class ShuttleRecipe(Recipe):
    steps = 6000
    batch_size = 32
    learning_rate = 4e-3
    settings: ClassVar[dict[str, Any]] = {"symmetric": False}

    def __init__(self, sources: Sources) -> None:
        found = [clip for clip in find_clips(sources.roots) if clip.shuttle_px is not None]
        kept = self.select(sources, found, "videos with a NAME_ball.csv")
        self.clips = [cache_clip(clip, sources.cache) for clip in track(kept, "Decoding")]
        # Fast cameras add few new looks with each frame, so size is counted in seconds, and discounted.
        sizes = [clip.labelled.sum() / clip.fps / max(1, clip.fps / 60) for clip in self.clips]
        self.chances = balanced_chances(self.clips, sizes)

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        clip = self.clips[rng.choice(len(self.clips), p=self.chances)]
        step = rng.integers(1, max(2, round(clip.fps / 24)) + 1) if clip.fps > 40 or rng.random() < 0.08 else 1
        middle = rng.integers(len(clip.greys))
        frames = (middle + step * np.arange(-2, FRAMES_IN - 2)).clip(0, len(clip.greys) - 1)
        length = BACKGROUND_FRAMES[rng.integers(len(BACKGROUND_FRAMES))]
        background = clip.backgrounds[length][middle // length]

        centre_px = self._centre(rng, clip, middle, background) + rng.uniform(-0.4, 0.4, 2) * CROP_PX
        angle, zoom = rng.normal(0, 0.1), np.exp(rng.uniform(-0.25, 0.3))
        axes = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        axes[0] *= rng.choice([-1, 1])
        to_crop = np.c_[axes, CROP_PX / 2 - axes @ centre_px]
        pictures = [*(clip.greys[frame] for frame in frames), background]
        stack = np.dstack([cv2.warpAffine(picture, to_crop, (CROP_PX, CROP_PX)) for picture in pictures])

        tones = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25)) * rng.uniform(0.7, 1.2)
        stack = tones.clip(0, 255).astype(np.float32)[stack]
        if rng.random() < 0.3:  # Show another hall through this one, as new venues have new boards and floors.
            other = self.clips[rng.integers(len(self.clips))].greys[0]
            top, left = rng.integers(np.maximum(1, np.subtract(other.shape, CROP_PX)))
            patch = cv2.resize(other[top : top + CROP_PX, left : left + CROP_PX], (CROP_PX, CROP_PX))
            stack += (255 - stack) * (patch[..., None] * np.float32(rng.uniform(0.2, 0.7) / 255))
        points_px = clip.points_px[frames[1:-1]] @ axes.T + to_crop[:, 2]
        return {"stack": stack, "points_px": points_px.astype(np.float32), "labelled": clip.labelled[frames[1:-1]]}

    @staticmethod
    def _centre(rng: np.random.Generator, clip: CachedClip, frame: int, background: np.ndarray) -> np.ndarray:
        choice = rng.random()
        if choice < 0.6 and np.isfinite(clip.points_px[frame, 0]):
            return clip.points_px[frame]
        moving = np.argwhere(cv2.absdiff(clip.greys[frame][::4, ::4], background[::4, ::4]) > 25)
        if choice < 0.9 and len(moving):
            return moving[rng.integers(len(moving))][::-1] * 4.0
        return rng.random(2) * clip.shape[::-1]

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        with torch.autocast(batch["stack"].device.type, enabled=False):
            inputs = to_inputs(batch["stack"])
        cells = torch.arange(CROP_PX // STRIDE, device=inputs.device)
        offsets = cells - ((batch["points_px"].nan_to_num(-1e3) + 0.5) / STRIDE - 0.5)[..., None]
        across, down = (-offsets.square() / (2 * 1.2**2)).clamp(min=-30).exp().unbind(2)
        target = down[..., :, None] * across[..., None, :]
        total = torch.zeros((), device=inputs.device)
        for level, logits in enumerate(reversed(network(inputs))):
            losses = heatmap_loss(logits, torch.nn.functional.max_pool2d(target, 2**level)).sum((2, 3))
            total = total + (losses * batch["labelled"]).mean() * (0.5 if level else 1)
        return total
