"""Other ways to do badminton's work, or a part of it.

    python benchmarks/baselines.py NAME FOLDER_OF_CLIPS SECONDS

Each stops after that long, and prints its frames and the seconds that they took once it had warmed up.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched, pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np

from shotbook.pipeline.cluster import ray_session

TRACKNET_PX, TRACKNET_FRAMES = (512, 288), 8
TRACKNET_LEVELS = ((64, 2), (128, 2), (256, 3), (512, 3))  # Channels and convolutions.
RECIPE_FRAMES = 32
CORES = os.process_cpu_count()

Counts = Iterator[int]  # Of frames, as they are finished.


def decoded(clip: Path, threads: str = "AUTO") -> Iterator[av.VideoFrame]:
    with av.open(clip) as container:
        container.streams.video[0].cctx.thread_type = threads
        yield from container.decode(video=0)


def decoding(clips: list[Path]) -> Counts:
    with ThreadPoolExecutor(CORES) as pool:
        yield 0
        yield from pool.map(lambda clip: sum(1 for _ in decoded(clip, "NONE")), clips)


def tracknet(precision: str, clips: list[Path]) -> Counts:
    """A U-Net of TrackNetV3's published shape, from eight frames and a background to eight heatmaps."""
    import torch
    from torch import nn

    def block(channels_in: int, channels: int, count: int) -> nn.Sequential:
        """Its batch norms are taken as folded."""
        sizes = pairwise([channels_in, *[channels] * count])
        return nn.Sequential(*(layer for size in sizes for layer in (nn.Conv2d(*size, 3, padding=1), nn.ReLU(True))))

    widths = [3 * (TRACKNET_FRAMES + 1), *(channels for channels, _ in TRACKNET_LEVELS)]
    down = [block(above, *level) for above, level in zip(widths, TRACKNET_LEVELS)]
    up = [block(3 * channels, channels, count) for channels, count in TRACKNET_LEVELS[-2::-1]]
    head, dtype = nn.Conv2d(widths[1], TRACKNET_FRAMES, 1), getattr(torch, precision)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    nn.ModuleList([*down, *up, head]).to(device, dtype, memory_format=torch.channels_last).requires_grad_(False)
    small = (frame.reformat(*TRACKNET_PX, "rgb24").to_ndarray() for clip in clips for frame in decoded(clip))
    for window in (
        window for window in batched(small, TRACKNET_FRAMES, strict=False) if len(window) == TRACKNET_FRAMES
    ):
        features, skips = torch.from_numpy(np.dstack([*window, window[0]])[None]).permute(0, 3, 1, 2), []
        features = features.to(device, dtype) / 255
        for index, level in enumerate(down):
            skips.append(features := level(nn.functional.max_pool2d(features, 2) if index else features))
        for level, skip in zip(up, skips[-2::-1]):
            features = level(torch.cat([nn.functional.interpolate(features, scale_factor=2), skip], 1))
        yield len(head(features)[0].flatten(1).argmax(1).tolist())


def ultralytics(clips: list[Path]) -> Counts:
    """Its weights are random, so it finds nobody, and its tracker costs it nothing."""
    import torch

    import shotbook.models.yolo  # noqa: F401  It keeps Ultralytics offline.
    from shotbook.models.device import best_device

    # isort: split
    from ultralytics import YOLO

    model, device = YOLO("yolo11n-pose.yaml"), best_device()
    with device.autocast():
        for clip in clips:
            for _ in model.track(str(clip), stream=True, tracker="bytetrack.yaml", device=device.name, verbose=False):
                torch.set_num_threads(CORES)  # Its own choice is one fewer.
                yield 1


class EveryFrame:
    """Our three networks on each frame of a batch. There are no courts, hits or tables."""

    def __init__(self) -> None:
        import torch

        from shotbook.models.weights import choose_weights
        from shotbook.pipeline.badminton import PERCEPTION
        from shotbook.pipeline.badminton.perceive import Perceiver

        self.networks = Perceiver(choose_weights(PERCEPTION, []))
        torch.set_num_threads(1)

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        from shotbook.pipeline.badminton.players import MAX_DETECTOR_AREA_PX
        from shotbook.pipeline.takes import Take, median_picture

        rgbs, count = batch["frame"], len(batch["frame"])
        greys = [np.minimum(rgb[::2, ::2, 0], rgb[::2, ::2, 1]) for rgb in rgbs]
        sightings = self.networks.spotter(Take([*range(count)], [*range(count)], greys), median_picture(greys))
        size_px = np.array(rgbs.shape[2:0:-1])
        for rgb in rgbs:
            (found,) = self.networks.detector(
                [rgb], np.r_[0, 0, size_px], (MAX_DETECTOR_AREA_PX / size_px.prod()) ** 0.5
            )
            if len(found):
                self.networks.poser([(rgb, row[:4]) for row in found[:2]])
        return {"shuttle_px": sightings["candidates"][:, 0]}


def ray_recipe(clips: list[Path]) -> Counts:
    with tempfile.TemporaryDirectory() as folder, ray_session(Path(folder, "log"), object_store_bytes=2**31):
        import ray.data

        from shotbook.pipeline.datasets import stop

        frames = ray.data.read_videos([str(clip) for clip in clips], num_cpus=0.1, concurrency=1)
        pool = ray.data.ActorPoolStrategy(size=CORES)
        found = frames.map_batches(EveryFrame, batch_size=RECIPE_FRAMES, compute=pool, num_cpus=0.9)
        try:
            yield from (len(batch["shuttle_px"]) for batch in found.iter_batches(batch_size=None, prefetch_batches=0))
        finally:
            stop(found)


BASELINES = {
    "decoding": decoding,
    "tracknet-fp32": partial(tracknet, "float32"),
    "tracknet-bf16": partial(tracknet, "bfloat16"),
    "ultralytics": ultralytics,
    "ray-recipe": ray_recipe,
}


def warm_pace(counts: Iterable[int], limit_s: float) -> tuple[int, float]:
    next(counts := iter(counts))
    started_s, frames, elapsed_s = time.monotonic(), 0, 0.0
    for count in counts:
        frames, elapsed_s = frames + count, time.monotonic() - started_s
        if elapsed_s > limit_s:
            break
    return frames, elapsed_s


if __name__ == "__main__":
    name, folder, seconds = sys.argv[1:]
    print("warm:", *warm_pace(BASELINES[name](sorted(Path(folder).iterdir())), float(seconds)))
