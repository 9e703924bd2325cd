"""Ask a Ray cluster what nodes it has, whether they reach the files, and whether a run is left without workers.

Ray has public calls for little of this that work without its dashboard, which is why its minor version is pinned.
"""

import math
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import ray
import ray.data
from ray._private import state
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from shotbook import ShotbookError
from shotbook.pipeline.cluster import worker_environment
from shotbook.pipeline.datasets import stop
from shotbook.pipeline.places import Place, cause_of
from shotbook.pipeline.pools import PERCEIVER, Node, describe
from shotbook.pipeline.workspace import Workspace

WATCH_EVERY_S = 2.0


def live_nodes() -> dict[str, Node]:
    return {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}


def possible_nodes() -> list[tuple[Node, float]]:
    """The kinds of node that the autoscaler may start, and how many of each."""
    groups = config.node_group_configs if (config := state.state.get_cluster_config()) else []
    return [(dict(group.resources), math.inf if group.max_count < 0 else group.max_count) for group in groups]


def require_reach(workspace: Workspace, inputs: list[Place], wait_s: float) -> None:
    check = ray.remote(num_cpus=0, runtime_env={"env_vars": worker_environment()})(_unreached)
    answers = [
        check.options(scheduling_strategy=NodeAffinitySchedulingStrategy(name, soft=False)).remote(workspace, inputs)
        for name, node in live_nodes().items()
        if node.get("CPU")
    ]
    answered, silent = ray.wait(answers, num_returns=len(answers), timeout=wait_s) if answers else ([], [])
    for answer in answered:
        try:
            if problem := ray.get(answer):
                raise ShotbookError(problem)
        except ray.exceptions.TaskUnschedulableError, ray.exceptions.NodeDiedError:  # The node has gone.
            continue
    if silent:
        raise ShotbookError(f"{len(silent)} of {len(answers)} nodes started no worker in {wait_s / 60:g} minutes")


def _unreached(workspace: Workspace, inputs: list[Place]) -> str | None:
    try:
        workspace.require_reach()
    except ShotbookError as error:
        return str(error)
    for place in inputs:
        try:
            cause = None if place.exists() else "no such file or folder"
        except OSError as error:
            cause = cause_of(error)
        if cause:
            return f"{place}: the worker on {socket.gethostname()} cannot reach this input ({cause})"
    return None


@contextmanager
def refusing_to_starve(dataset: ray.data.Dataset, wait_s: float) -> Iterator[None]:
    """Stop the dataset with the shortfall if a pool has only waiting actors for wait_s. Ray would wait for ever."""
    job, ended, starved = ray.get_runtime_context().job_id, threading.Event(), threading.Event()

    def watch() -> None:
        fed_s = time.monotonic()
        while not ended.wait(WATCH_EVERY_S):
            actors = [actor for actor in state.actors(job_id=job).values() if actor["State"] != "DEAD"]
            working = {actor["ActorClassName"] for actor in actors if actor["State"] == "ALIVE" or _starting(actor)}
            if all(actor["ActorClassName"] in working for actor in actors):
                fed_s = time.monotonic()
            elif time.monotonic() - fed_s > wait_s:
                starved.set()
                return stop(dataset)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
        stop(dataset)
        if starved.is_set():
            raise ShotbookError(
                f"no worker could start for {wait_s / 60:g} minutes: one needs {describe(PERCEIVER)}, and free are "
                f"{describe(ray.available_resources())}; the same command goes on from here"
            )


def _starting(actor: dict) -> bool:
    """It has a place on a node, and is loading its networks."""
    node = actor["Address"]["NodeID"]
    return actor["State"] == "PENDING_CREATION" and bool(node) and not ray.NodeID.from_hex(node).is_nil()
