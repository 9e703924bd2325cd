"""Ray Data datasets that are quiet, and can be stopped."""

from typing import Any

import ray.data


def dataset_of(rows: list[dict[str, Any]], blocks: int) -> ray.data.Dataset:
    dataset = ray.data.from_items(rows, override_num_blocks=blocks)
    context = dataset.context
    context.enable_progress_bars = context.print_on_execution_start = False
    return dataset


def stop(dataset: ray.data.Dataset) -> None:
    if executor := dataset._current_executor:
        executor.shutdown(force=True)
