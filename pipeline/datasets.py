"""Ray Data datasets that are quiet, leave the CPU to the work, and can be stopped."""

import time
from typing import Any

import ray.data
from ray.data._internal.execution.execution_callback import ExecutionCallback

MIN_STEP_S = 0.04


class _Pacing(ExecutionCallback):
    """While it waits for its consumer or for actors, Ray Data's scheduler spins, and holds the GIL as it does."""

    stepped_s = 0.0

    def on_execution_step(self, executor: Any) -> None:
        time.sleep(max(0, self.stepped_s + MIN_STEP_S - time.monotonic()))
        self.stepped_s = time.monotonic()


def dataset_of(rows: list[dict[str, Any]], blocks: int) -> ray.data.Dataset:
    dataset = ray.data.from_items(rows, override_num_blocks=blocks)
    context = dataset.context
    context.enable_progress_bars = context.print_on_execution_start = False
    context.custom_execution_callback_classes = [*context.custom_execution_callback_classes, _Pacing]
    return dataset


def stop(dataset: ray.data.Dataset) -> None:
    if executor := dataset._current_executor:
        executor.shutdown(force=True)
