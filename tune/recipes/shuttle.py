"""Train the shuttle network on small crops: round the shuttle, and round whatever else moves."""

import os
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import cv2
import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from shotbook import ShotbookError
from shotbook.models.device import Device
from shotbook.models.shuttle import FRAMES_IN, STRIDE, to_inputs
from shotbook.models.weights import Weights
from shotbook.pipeline.ball import follow_ball
from shotbook.pipeline.spotting import BallSpotter
from shotbook.pipeline.takes import Take, evenly, median_picture
from shotbook.tune.badminton.rallies import Clip, find_clips
from shotbook.tune.metrics import Counts, point_counts
from shotbook.tune.recipes.augment import rotation
from shotbook.tune.recipes.base import Batch, Recipe, Sources, balanced_chances, heatmap_loss
from shotbook.tune.space import Range, Space
from shotbook.tune.stretches import Chunk, cache_stretches
from shotbook.tune.validation import MOST_TILES, Validation, examples_png

CROP_PX = 128
MIN_PASTED_TRAVEL_PX = 8
MATTE_PX = 21
MATTE_FADE = ((MATTE_PX // 2 - np.hypot(*np.indices((MATTE_PX,) * 2) - MATTE_PX // 2)) / 4).clip(0, 1).astype("f4")
# Decoding a window for each example would cost ten times the example. So examples are drawn from a store of decoded
# chunks, which is renewed bit by bit, and whose size does not depend on the data's.
FIRST_CHUNKS, KEPT_CHUNKS, EXAMPLES_A_CHUNK = 16, 72, 40
VALIDATION_FRAMES = 3000
TILE_PX = 96


def _random_map(
    rng: np.random.Generator, from_px: np.ndarray, to_px: np.ndarray | float, tilt_rad: float, most_zoom: float
) -> np.ndarray:
    """A 2x3 map that zooms, tilts and perhaps mirrors, and takes one point to another."""
    angle, zoom = rng.normal(0, tilt_rad), most_zoom ** rng.uniform(-0.6, 1)
    axes = zoom * rotation(angle)
    axes[0] *= 1 if rng.random() < 0.5 else -1
    return np.c_[axes, to_px - axes @ from_px]


class ShuttleRecipe(Recipe):
    learns_from = "videos with a NAME_ball.csv"
    metric, maximises = "f1", True
    steps = 12000
    batch_size = 16
    learning_rate = 4e-3
    settings: ClassVar[dict[str, Any]] = {"symmetric": False}
    space: ClassVar[Space] = {
        "pasted_share": Range(0.2, 1.0),
        "blended_share": Range(0.0, 0.5),
        "most_zoom": Range(1.1, 1.8),
        "peak_cells": Range(0.9, 2.0),
    }
    pasted_share = 1.0
    blended_share = 0.25
    most_zoom = 1.5
    peak_cells = 1.2  # The deviation of the target's bell.

    @staticmethod
    def find(sources: Sources) -> list[Clip]:
        return [clip for clip in find_clips(sources.roots) if clip.shuttle_px is not None]

    def __init__(self, items: list[Clip], sources: Sources) -> None:
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            cached = pool.map(lambda clip: cache_stretches(clip, sources), items)
            self.stretches = [
                stretch
                for clip in track(cached, "Decoding", len(items), console=Console(stderr=True))
                for stretch in clip
            ]
        if not self.stretches:
            raise ShotbookError(f"{items[0].video.file}: no frame of it has a label")
        # Fast cameras add few new looks with each frame, so size is counted in seconds, and discounted.
        sizes = [stretch.labelled.sum() / stretch.fps / max(1, stretch.fps / 60) for stretch in self.stretches]
        self.totals = balanced_chances(self.stretches, sizes).cumsum()
        self.chunks: deque[Chunk] = deque(maxlen=KEPT_CHUNKS)

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        renewed = rng.random() < (1 if len(self.chunks) == KEPT_CHUNKS else 5) / EXAMPLES_A_CHUNK
        for _ in range(max(renewed, FIRST_CHUNKS - len(self.chunks))):
            self.chunks.append(self.stretches[self.draw(rng)].random_chunk(rng))
        chunk, frames, background = self._window(rng)
        centre_px = self._centre(rng, chunk, frames[2], background) + rng.uniform(-0.4, 0.4, 2) * CROP_PX
        to_crop = _random_map(rng, centre_px, CROP_PX / 2, 0.1, self.most_zoom)
        pictures = [*(chunk.greys[frame] for frame in frames), background]
        stack = cv2.merge([cv2.warpAffine(picture, to_crop, (CROP_PX, CROP_PX)) for picture in pictures])
        points_px = chunk.points_px[frames] @ to_crop[:, :2].T + to_crop[:, 2]

        tones = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3)) * rng.uniform(0.75, 1.2)
        no_shuttle = not (np.abs(points_px - CROP_PX / 2) < CROP_PX / 2 + 8).all(1).any()
        if no_shuttle and rng.random() < 0.25:  # Shuffled tones make kits, skin and floors that no venue had.
            tones = np.interp(np.linspace(0, 3, 256), range(4), rng.uniform(0, 0.9, 4))
        lit = cv2.LUT(stack, (255 * tones).clip(0, 255).astype(np.float32))
        if rng.random() < self.blended_share:  # Show another hall through this one: new venues have new boards.
            other = self.chunks[rng.integers(len(self.chunks))].greys[0]
            top, left = rng.integers(np.maximum(1, np.subtract(other.shape, CROP_PX)))
            patch = cv2.resize(other[top : top + CROP_PX, left : left + CROP_PX], (CROP_PX, CROP_PX))
            lit += (255 - lit) * (patch[..., None] * np.float32(rng.uniform(0.2, 0.7) / 255))
        pasted_px = self.paste(lit, rng)
        all_px = np.stack([points_px, pasted_px], 1)[1:-1].astype(np.float32)
        return {"stack": cv2.convertScaleAbs(lit), "points_px": all_px, "labelled": chunk.labelled[frames[1:-1]]}

    def _window(self, rng: np.random.Generator) -> tuple[Chunk, np.ndarray, np.ndarray]:
        chunk = self.chunks[rng.integers(len(self.chunks))]
        middles = np.flatnonzero(chunk.labelled[2 : 3 - FRAMES_IN]) + 2
        frames = middles[rng.integers(len(middles))] + np.arange(-2, FRAMES_IN - 2)
        return chunk, frames, chunk.backgrounds[rng.integers(len(chunk.backgrounds))]

    def paste(self, lit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Lift a real shuttle off its background and lay it on this crop. Returns where it is in each frame."""
        chunk, frames, background = self._window(rng)
        source_px, nowhere = chunk.points_px[frames], np.full((FRAMES_IN, 2), np.nan)
        # Only shuttles in flight: a still one laid on a strange floor teaches that any speck is a shuttle.
        if not np.ptp(source_px, axis=0).max() > MIN_PASTED_TRAVEL_PX or rng.random() > self.pasted_share:
            return nowhere
        mattes = []
        for frame, (x, y) in zip(frames, source_px):
            here, behind = (
                cv2.getRectSubPix(picture, (MATTE_PX,) * 2, (x, y), patchType=cv2.CV_32F)
                for picture in (chunk.greys[frame], background)
            )
            matte = (here - behind - 3) / (260 - behind)
            if matte.min() < -0.25 or matte[MATTE_FADE > 0.99].max() < 0.12 or (matte > 0.15).mean() > 0.3:
                return nowhere  # A player is in the patch, or the shuttle is part of the background.
            mattes.append(matte.clip(0, 1) * MATTE_FADE)
        to_crop = _random_map(rng, source_px[2], self.hard_place(lit, rng), 0.4, self.most_zoom)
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
    def hard_place(lit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Mostly in front of a player, where a shuttle is hardest to see."""
        moving = np.argwhere(np.abs(lit[::4, ::4, 2] - lit[::4, ::4, -1]) > 25)
        if len(moving) > 8 and rng.random() < 0.7:
            return moving[rng.integers(len(moving))][::-1] * 4 + rng.normal(0, 3, 2)
        return rng.uniform(0.1, 0.9, 2) * CROP_PX

    @staticmethod
    def _centre(rng: np.random.Generator, chunk: Chunk, frame: int, background: np.ndarray) -> np.ndarray:
        choice = rng.random()
        if choice < 0.5 and np.isfinite(chunk.points_px[frame, 0]):
            return chunk.points_px[frame]
        moving = np.argwhere(cv2.absdiff(chunk.greys[frame][::4, ::4], background[::4, ::4]) > 25)
        if choice < 0.92 and len(moving):
            return moving[rng.integers(len(moving))][::-1] * 4.0
        return rng.random(2) * background.shape[::-1]

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        with torch.autocast(batch["stack"].device.type, enabled=False):
            inputs = to_inputs(batch["stack"])
        cells = torch.arange(CROP_PX // STRIDE, device=inputs.device)
        offsets = cells - ((batch["points_px"].nan_to_num(-1e3) + 0.5) / STRIDE - 0.5)[..., None]
        across, down = (-offsets.square() / (2 * self.peak_cells**2)).clamp(min=-30).exp().unbind(3)
        target = (down.transpose(2, 3) @ across).float().clamp(max=1)
        total = torch.zeros((), device=inputs.device)
        for level, logits in enumerate(reversed(network(inputs))):
            losses = heatmap_loss(logits, torch.nn.functional.max_pool2d(target, 2**level)).sum((2, 3))
            total = total + (losses * batch["labelled"]).mean() * (0.5 if level else 1)
        return total

    def validate(self, weights: Weights, device: Device) -> Validation:
        """Through the tracker that analysis uses, on distinct frames. The pictures are of its misses."""
        spotter, counts, misses = BallSpotter(weights, device), Counts(), []
        frames = sum(len(stretch.labelled) for stretch in self.stretches)
        for index in evenly(len(self.stretches), -(-len(self.stretches) * VALIDATION_FRAMES // frames)):
            stretch = self.stretches[index]
            greys = list(stretch.greys(np.arange(len(stretch.labelled))))
            take = Take(stretch.times_s.tolist(), list(range(len(greys))), greys)
            path_px, observed = follow_ball(spotter(take, median_picture(greys)))
            found_px = np.where(observed[:, None], path_px / 2 - 0.25, np.nan)
            for frame in np.flatnonzero(stretch.labelled):
                points_px = found_px[[frame]], stretch.points_px[[frame]]
                counts += (one := point_counts(2 * points_px[0], 2 * points_px[1]))
                if one.f1 == 0:
                    centre_px = points_px[one.true][0]
                    tile = cv2.getRectSubPix(greys[frame], (TILE_PX, TILE_PX), centre_px.tolist())
                    misses.append((np.dstack([tile] * 3), *(np.array(points_px) - centre_px + TILE_PX / 2)))
        shown = [misses[index] for index in evenly(len(misses), MOST_TILES)]
        return Validation(counts.figures(), {"misses.png": examples_png(*zip(*shown))} if shown else {})
