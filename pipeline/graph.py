"""The Ray Data graph: the probing pool; then segments through the perception pool and the heads pool."""

import math
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import ray
import ray.data

from shotbook.models.weights import Weights
from shotbook.pipeline.cluster import is_embedded, worker_environment
from shotbook.pipeline.datasets import dataset_of
from shotbook.pipeline.inputs import is_picture
from shotbook.pipeline.nodes import live_nodes, possible_nodes, refusing_to_starve, require_reach
from shotbook.pipeline.places import Place
from shotbook.pipeline.pools import (
    JOINER_CPUS,
    PERCEIVER_BYTES,
    PERCEIVER_CPUS,
    PERCEIVERS_PER_GPU,
    PERCEIVERS_PER_JOINER,
    Pools,
    Request,
    size_pools,
)
from shotbook.pipeline.segments import Segment, cut_segments
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.stages import Joining, Perception, Probed, Probing, Stage, VideoJob, from_row, to_row
from shotbook.pipeline.workspace import Workspace

MAX_PROBING_BLOCKS = 256
PICTURES_A_BLOCK = 16
WAVE_SEGMENTS = 10_000  # Each is an object in Ray's store, so a large archive goes through in waves of whole videos.


@dataclass(frozen=True)
class Graph:
    workspace: Workspace
    request: Request

    def require_workers(self, inputs: list[Place]) -> None:
        """Refuse a request that cannot be met, and places that a node cannot reach."""
        self._pools()
        if not is_embedded():
            require_reach(self.workspace, inputs, self.request.wait_s)

    def probe_files(self, files: list[Probed]) -> Iterator[Probed]:
        size = math.ceil(len(files) / MAX_PROBING_BLOCKS)
        blocks = _blocks(files, [is_picture(probed.entry.file) for probed in files], size)
        return self._run(self._map(_dataset(blocks), Probing, (), len(blocks), num_cpus=PERCEIVER_CPUS))

    def analyse_videos(
        self, jobs: list[VideoJob], sport: Sport, weights: Mapping[str, Weights]
    ) -> Generator[tuple[VideoJob, Segment]]:
        """Each segment in order, once it is finished. With a video's last one, its tables have been staged."""
        work: list[tuple[VideoJob, Segment]] = []
        for job in jobs:
            work += [(job, segment) for segment in cut_segments(job.video, job.segment_s)]
            if len(work) >= WAVE_SEGMENTS or job is jobs[-1]:
                gpus = self._pools().on_gpus / PERCEIVERS_PER_GPU
                needs: dict[str, Any] = {"num_cpus": PERCEIVER_CPUS, "num_gpus": gpus, "memory": PERCEIVER_BYTES}
                blocks = _blocks(work, [is_picture(job.video.file) for job, _ in work], 1)
                seen = self._map(_dataset(blocks), Perception, (sport, weights), len(blocks), **needs)
                videos = sum(segment.is_last for _, segment in work)
                joined = self._map(seen, Joining, (sport, weights), videos, PERCEIVERS_PER_JOINER, num_cpus=JOINER_CPUS)
                yield from self._run(joined)
                work = []

    def _pools(self) -> Pools:
        return size_pools(self.request, list(live_nodes().values()), possible_nodes(), grows=not is_embedded())

    def _map(
        self, rows: ray.data.Dataset, stage: type[Stage], setup: tuple, tasks: int, one_in: int = 1, **needs: Any
    ) -> ray.data.Dataset:
        """A pool with an actor for every `one_in` perceivers, and no more than it has tasks for."""
        pools = self._pools()
        first, most = (math.ceil(min(tasks, count / one_in)) for count in (pools.first, pools.most))
        actors = ray.data.ActorPoolStrategy(
            min_size=first if is_embedded() else 1, initial_size=first, max_size=most, max_tasks_in_flight_per_actor=1
        )
        environment = {"env_vars": worker_environment()}
        return rows.map(
            stage, fn_constructor_args=(self.workspace, *setup), compute=actors, runtime_env=environment, **needs
        )

    def _run(self, dataset: ray.data.Dataset) -> Iterator[Any]:
        with refusing_to_starve(dataset, self.request.wait_s):
            batch: Any
            for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for job in map(from_row, batch.to_pylist()):
                    if isinstance(job, Exception):
                        raise job
                    yield job


def _blocks(jobs: list[Any], are_pictures: list[bool], size: int) -> list[list[Any]]:
    """Runs of jobs, in order. Ray spends longer on a block than a worker does on a picture, so those go many to one."""
    blocks: list[list[Any]] = []
    for picture, run in groupby(zip(jobs, are_pictures), key=lambda pair: pair[1]):
        alike, step = [job for job, _ in run], max(size, PICTURES_A_BLOCK * picture)
        blocks += [alike[start : start + step] for start in range(0, len(alike), step)]
    return blocks


def _dataset(blocks: list[list[Any]]) -> ray.data.Dataset:
    context = (dataset := dataset_of([list(map(to_row, jobs)) for jobs in blocks])).context
    context.execution_options.preserve_order = True
    context.max_consecutive_actor_init_deaths = 5  # A node can die while an actor starts on it.
    # By default a pool grows only when tasks queue on its actors, and here none ever does.
    context.autoscaling_config.actor_pool_util_upscaling_threshold = 1.0
    context.autoscaling_config.actor_pool_util_downscaling_threshold = 0.1
    return dataset
