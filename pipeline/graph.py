"""The Ray Data graph: probe, then segments through the perception pool and the heads pool."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ray
import ray.data

from shotbook.models.weights import Weights
from shotbook.pipeline.segments import Segment, cut_segments
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.stages import Joining, Perception, Probed, VideoJob, from_row, probe_file, to_row
from shotbook.pipeline.store import Record

PERCEIVER_BYTES = 1.5 * 2**30
PERCEIVERS_PER_GPU = 8  # Decoding feeds a GPU, and one core decodes far slower than a GPU infers.
PERCEIVERS_PER_JOINER = 16


@dataclass(frozen=True)
class Pools:
    perceivers: int
    threads: int
    joiners: int
    gpu_share: float


def size_pools(resources: Mapping[str, float], segments: int, on_one_machine: bool) -> Pools:
    """A perceiver for each CPU, as far as segments, GPUs and memory go. Spare CPUs become threads."""
    cpus, gpus = max(1, int(resources.get("CPU", 1))), int(resources.get("GPU", 0))
    by_memory = resources.get("memory", math.inf) / PERCEIVER_BYTES
    perceivers = max(1, int(min(cpus, segments, by_memory, gpus * PERCEIVERS_PER_GPU or cpus)))
    joiners = math.ceil(perceivers / PERCEIVERS_PER_JOINER)
    # Rounded down to a share that fits each GPU a whole number of times.
    gpu_share = math.floor(1000 / math.ceil((perceivers + joiners) / gpus)) / 1000 if gpus else 0.0
    return Pools(perceivers, min(8, cpus // perceivers) if on_one_machine else 1, joiners, gpu_share)


def probe_files(paths: list[Path], scratch: Path) -> list[Probed]:
    rows = _dataset(paths, blocks=min(len(paths), 256)).map(partial(probe_file, scratch=scratch))
    return sorted(map(from_row, rows.iter_rows()), key=lambda probed: probed.path)


def analyse_videos(
    jobs: list[VideoJob], sport: Sport, weights: Mapping[str, Weights], scratch: Path
) -> Iterator[tuple[VideoJob, Segment, Record | None]]:
    """Each segment as it is finished, with the video's record when its tables have been staged."""
    work = [(job, segment) for job in jobs for segment in cut_segments(job.video)]
    pools = size_pools(ray.cluster_resources(), len(work), sum(node["Alive"] for node in ray.nodes()) == 1)
    # Pools that reserve every CPU leave Ray Data none for itself, and hang. So they reserve fractions.
    rows = (
        _dataset(work, blocks=len(work))
        .map(
            Perception,
            fn_constructor_args=(sport, weights, scratch, pools.threads),
            compute=ray.data.ActorPoolStrategy(size=pools.perceivers, max_tasks_in_flight_per_actor=1),
            num_cpus=0.8,
            num_gpus=pools.gpu_share,
        )
        .map(
            Joining,
            fn_constructor_args=(sport, weights, scratch),
            compute=ray.data.ActorPoolStrategy(size=pools.joiners),
            num_cpus=0.1,
            num_gpus=pools.gpu_share,
        )
    )
    return map(from_row, rows.iter_rows())


def _dataset(jobs: list[Any], blocks: int) -> ray.data.Dataset:
    dataset = ray.data.from_items([to_row(job) for job in jobs], override_num_blocks=blocks)
    dataset.context.enable_progress_bars = False
    dataset.context.print_on_execution_start = False
    return dataset
