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
from shotbook.tune.recipes.augment import rotation
from shotbook.tune.recipes.base import Batch, Recipe, Sources, balanced_chances, heatmap_loss

CROP_PX = 128
MIN_PASTED_TRAVEL_PX = 8
MATTE_PX = 21
MATTE_FADE = ((MATTE_PX // 2 - np.hypot(*np.indices((MATTE_PX,) * 2) - MATTE_PX // 2)) / 4).clip(0, 1).astype("f4")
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
    path = cache / f"{fingerprint(clip.video.file)}.grey"
    index_path = path.with_suffix(".npy")
    if not index_path.exists():
        firsts: list[bool] = []
        with path.open("wb") as file:
            for take in split_takes(read_frames(clip.video)):
                file.writelines(grey.tobytes() for grey in take.greys)
                firsts.extend(~take.repeats)
        np.save(index_path, np.flatnonzero(firsts))
    frames = np.load(index_path)
    width, height = clip.video.working_size_px
    points_px = clip.shuttle_px.reindex(frames).to_numpy() / clip.video.to_source / 2 - 0.25
    labelled = np.isin(frames, clip.shuttle_px.index)
    return CachedClip(clip.group, path, (height // 2, width // 2), points_px, labelled, clip.video.header_fps)


def _random_map(
    rng: np.random.Generator, from_px: np.ndarray, to_px: np.ndarray | float, tilt_rad: float
) -> np.ndarray:
    """A 2x3 map that zooms, tilts and perhaps mirrors, and takes one point to another."""
    angle, zoom = rng.normal(0, tilt_rad), np.exp(rng.uniform(-0.25, 0.42))
    axes = zoom * rotation(angle)
    axes[0] *= 1 if rng.random() < 0.5 else -1
    return np.c_[axes, to_px - axes @ from_px]


class ShuttleRecipe(Recipe):
    steps = 12000
    batch_size = 16
    learning_rate = 4e-3
    settings: ClassVar[dict[str, Any]] = {"symmetric": False}

    def __init__(self, sources: Sources) -> None:
        found = [clip for clip in find_clips(sources.roots) if clip.shuttle_px is not None]
        kept = self.select(sources, found, "videos with a NAME_ball.csv")
        self.clips = [cache_clip(clip, sources.cache) for clip in track(kept, "Decoding")]
        # Fast cameras add few new looks with each frame, so size is counted in seconds, and discounted.
        sizes = [clip.labelled.sum() / clip.fps / max(1, clip.fps / 60) for clip in self.clips]
        self.chances = balanced_chances(self.clips, sizes).cumsum()

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        clip, frames, background = self._window(rng)
        centre_px = self._centre(rng, clip, frames[2], background) + rng.uniform(-0.4, 0.4, 2) * CROP_PX
        to_crop = _random_map(rng, centre_px, CROP_PX / 2, tilt_rad=0.1)
        pictures = [*(clip.greys[frame] for frame in frames), background]
        stack = cv2.merge([cv2.warpAffine(picture, to_crop, (CROP_PX, CROP_PX)) for picture in pictures])
        points_px = clip.points_px[frames] @ to_crop[:, :2].T + to_crop[:, 2]

        tones = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3)) * rng.uniform(0.75, 1.2)
        no_shuttle = not (np.abs(points_px - CROP_PX / 2) < CROP_PX / 2 + 8).all(1).any()
        if no_shuttle and rng.random() < 0.25:  # Shuffled tones make kits, skin and floors that no venue had.
            tones = np.interp(np.linspace(0, 3, 256), range(4), rng.uniform(0, 0.9, 4))
        lit = cv2.LUT(stack, (255 * tones).clip(0, 255).astype(np.float32))
        if rng.random() < 0.25:  # Show another hall through this one, as new venues have new boards and floors.
            other = self.clips[rng.integers(len(self.clips))].greys[0]
            top, left = rng.integers(np.maximum(1, np.subtract(other.shape, CROP_PX)))
            patch = cv2.resize(other[top : top + CROP_PX, left : left + CROP_PX], (CROP_PX, CROP_PX))
            lit += (255 - lit) * (patch[..., None] * np.float32(rng.uniform(0.2, 0.7) / 255))
        pasted_px = self._paste_shuttle(lit, rng)
        all_px = np.stack([points_px, pasted_px], 1)[1:-1].astype(np.float32)
        return {"stack": lit, "points_px": all_px, "labelled": clip.labelled[frames[1:-1]]}

    def _window(self, rng: np.random.Generator) -> tuple[CachedClip, np.ndarray, np.ndarray]:
        clip = self.clips[self.chances[:-1].searchsorted(rng.random())]
        step = rng.integers(1, max(2, round(clip.fps / 24)) + 1) if clip.fps > 40 or rng.random() < 0.08 else 1
        middle = rng.integers(len(clip.greys))
        frames = (middle + step * np.arange(-2, FRAMES_IN - 2)).clip(0, len(clip.greys) - 1)
        length = BACKGROUND_FRAMES[rng.integers(len(BACKGROUND_FRAMES))]
        return clip, frames, clip.backgrounds[length][middle // length]

    def _paste_shuttle(self, lit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Lift a real shuttle off its background and lay it on this crop. Returns where it is in each frame."""
        clip, frames, background = self._window(rng)
        source_px, nowhere = clip.points_px[frames], np.full((FRAMES_IN, 2), np.nan)
        # Only shuttles in flight: a still one laid on a strange floor teaches that any speck is a shuttle.
        if not np.ptp(source_px, axis=0).max() > MIN_PASTED_TRAVEL_PX:
            return nowhere
        mattes = []
        for frame, (x, y) in zip(frames, source_px):
            here, behind = (
                cv2.getRectSubPix(picture, (MATTE_PX,) * 2, (x, y), patchType=cv2.CV_32F)
                for picture in (clip.greys[frame], background)
            )
            matte = (here - behind - 3) / (260 - behind)
            if matte.min() < -0.25 or matte[MATTE_FADE > 0.99].max() < 0.12 or (matte > 0.15).mean() > 0.3:
                return nowhere  # A player is in the patch, or the shuttle is part of the background.
            mattes.append(matte.clip(0, 1) * MATTE_FADE)
        # In front of a player is where a shuttle is hardest to see, so it is mostly put there.
        moving = np.argwhere(np.abs(lit[::4, ::4, 2] - lit[::4, ::4, -1]) > 25)
        place_px = rng.uniform(0.1, 0.9, 2) * CROP_PX
        if len(moving) > 8 and rng.random() < 0.7:
            place_px = moving[rng.integers(len(moving))][::-1] * 4 + rng.normal(0, 3, 2)
        to_crop = _random_map(rng, source_px[2], place_px, tilt_rad=0.4)
        axes, points_px = to_crop[:, :2], source_px @ to_crop[:, :2].T + to_crop[:, 2]
        strength = rng.uniform(0.85, 1.3)
        for index, (matte, point_px) in enumerate(zip(mattes, points_px)):
            left, top = (point_px - MATTE_PX).clip(0, CROP_PX - 2 * MATTE_PX).astype(int)
            place = np.c_[axes, point_px - (left, top) - axes @ np.full(2, MATTE_PX // 2)]
            cover = cv2.warpAffine(matte * strength, place, (2 * MATTE_PX,) * 2).clip(0, 1)
            region = lit[top : top + 2 * MATTE_PX, left : left + 2 * MATTE_PX, index]
            region += cover * (255 - region)
        return points_px

    @staticmethod
    def _centre(rng: np.random.Generator, clip: CachedClip, frame: int, background: np.ndarray) -> np.ndarray:
        choice = rng.random()
        if choice < 0.5 and np.isfinite(clip.points_px[frame, 0]):
            return clip.points_px[frame]
        moving = np.argwhere(cv2.absdiff(clip.greys[frame][::4, ::4], background[::4, ::4]) > 25)
        if choice < 0.92 and len(moving):
            return moving[rng.integers(len(moving))][::-1] * 4.0
        return rng.random(2) * clip.shape[::-1]

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        with torch.autocast(batch["stack"].device.type, enabled=False):
            inputs = to_inputs(batch["stack"])
        cells = torch.arange(CROP_PX // STRIDE, device=inputs.device)
        offsets = cells - ((batch["points_px"].nan_to_num(-1e3) + 0.5) / STRIDE - 0.5)[..., None]
        across, down = (-offsets.square() / (2 * 1.2**2)).clamp(min=-30).exp().unbind(3)
        target = (down.transpose(2, 3) @ across).float().clamp(max=1)
        total = torch.zeros((), device=inputs.device)
        for level, logits in enumerate(reversed(network(inputs))):
            losses = heatmap_loss(logits, torch.nn.functional.max_pool2d(target, 2**level)).sum((2, 3))
            total = total + (losses * batch["labelled"]).mean() * (0.5 if level else 1)
        return total
