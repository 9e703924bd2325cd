"""A worker's stream of augmented batches, made by Ray Data tasks on the worker's own node."""

import pickle
import time
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyarrow as pa
import ray
import ray.data
import torch
from ray.data._internal.execution.execution_callback import ExecutionCallback
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from shotbook.pipeline.cluster import worker_environment
from shotbook.pipeline.datasets import dataset_of, stop
from shotbook.tune.recipes.base import Batch

BLOCK_BYTES = 4 * 2**20
AHEAD_BLOCKS = 6  # For each sampler. More would be work wasted when a trial is stopped.
MIN_STEP_S = 0.04


class _Pacing(ExecutionCallback):
    """While it waits for its consumer, Ray Data's scheduler spins, and holds the GIL as it does."""

    stepped_s = 0.0

    def on_execution_step(self, executor: Any) -> None:
        time.sleep(max(0, self.stepped_s + MIN_STEP_S - time.monotonic()))
        self.stepped_s = time.monotonic()


def feed(recipes: Path, knobs: dict[str, Any], seed: list[int], samplers: int) -> Generator[Batch]:
    """Endless. Each sampler is one long task, so it keeps its decoded pictures from batch to batch."""
    context = (lanes := dataset_of([[{"lane": lane}] for lane in range(samplers)])).context
    context.custom_execution_callback_classes = [*context.custom_execution_callback_classes, _Pacing]
    context.target_max_block_size = BLOCK_BYTES
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(
        object_store_memory=samplers * AHEAD_BLOCKS * BLOCK_BYTES
    )
    dataset = lanes.map_batches(
        partial(_sample, recipes, knobs, seed),
        batch_size=None,
        num_cpus=0,  # Their worker has reserved them.
        scheduling_strategy=NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False),
        runtime_env={"env_vars": worker_environment()},
    )
    try:
        block: Any
        for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=1):
            for packed in block["batch"]:
                yield {name: torch.from_numpy(value) for name, value in pickle.loads(packed.as_buffer()).items()}
    finally:
        stop(dataset)


def _sample(recipes: Path, knobs: dict[str, Any], seed: list[int], lanes: Any) -> Iterator[Any]:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    recipe = pickle.loads(recipes.read_bytes())[0].tuned(knobs)
    rng = np.random.default_rng([*seed, *lanes["lane"]])
    while True:
        yield pa.table({"batch": [pickle.dumps({name: value.numpy() for name, value in recipe.batch(rng).items()})]})
