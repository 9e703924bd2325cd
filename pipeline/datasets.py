"""Ray Data datasets that are quiet, and can be stopped."""

from typing import Any

import pyarrow as pa
import ray.data


def dataset_of(blocks: list[list[dict[str, Any]]]) -> ray.data.Dataset:
    # Not from_arrow, which waits for a free CPU, and a training worker leaves none.
    dataset = ray.data.from_blocks([pa.Table.from_pylist(rows) for rows in blocks])
    context = dataset.context
    context.enable_progress_bars = context.print_on_execution_start = False
    return dataset


def stop(dataset: ray.data.Dataset) -> None:
    if executor := dataset._current_executor:
        executor.shutdown(force=True)
