"""How many workers a run gets, from what was asked for and what the cluster has or can start."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from shotbook import ShotbookError

PERCEIVER_BYTES = 1.5e9
PERCEIVERS_PER_GPU = 8  # Decoding feeds a GPU, and one core decodes far slower than a GPU infers.
PERCEIVERS_PER_JOINER = 8
# Pools that reserve every CPU leave Ray Data none for itself, and hang. So they reserve fractions.
PERCEIVER_CPUS = 0.9
JOINER_CPUS = 0.05

Node = Mapping[str, float]  # Its resources, by Ray's names.
PERCEIVER = {"CPU": 1.0, "memory": PERCEIVER_BYTES}


def describe(node: Node) -> str:
    gpus = f" and {node['GPU']:g} GPU" if "GPU" in node else ""
    return f"{node.get('CPU', 0):g} CPU, {node.get('memory', 0) / 1e9:.1f} GB{gpus}"


@dataclass(frozen=True)
class Request:
    cpus: int | None = None  # None is all that there are.
    gpus: int | None = None
    wait_s: float = 20 * 60  # For a worker, while there is none.

    def __post_init__(self) -> None:
        for option, value, least in (
            ("--cpus", self.cpus, 1),
            ("--gpus", self.gpus, 0),
            ("--wait-minutes", self.wait_s, 0),
        ):
            if value is not None and not value >= least:
                raise ShotbookError(f"{option} must be {least} or more")


@dataclass(frozen=True)
class Pools:
    first: int  # Perceivers, at the start.
    most: float  # Infinite where only the cluster's growth limits them.
    on_gpus: bool


def size_pools(request: Request, nodes: Sequence[Node], possible: Sequence[tuple[Node, float]], grows: bool) -> Pools:
    """`nodes` are up now. `possible` are the kinds of node that an autoscaler may start, and how many of each."""
    present = [(node, 1.0) for node in nodes]

    def limit(amount: Callable[[Node], float]) -> float:
        return max(sum(amount(node) * count for node, count in group if amount(node)) for group in (present, possible))

    for name, asked in (("CPU", request.cpus), ("GPU", request.gpus)):
        if asked and asked > (has := limit(lambda node, name=name: node.get(name, 0))):  # type: ignore[misc]
            raise ShotbookError(
                f"--{name.lower()}s {asked}: {asked - has:g} short, as Ray has or can start only {has:g} {name}s"
            )
    on_gpus = bool(limit(lambda node: node.get("GPU", 0)) if request.gpus is None else request.gpus)

    def perceivers(node: Node) -> int:
        by_gpus = node.get("GPU", 0) * PERCEIVERS_PER_GPU if on_gpus else math.inf
        return int(min(node.get("CPU", 0), node.get("memory", math.inf) / PERCEIVER_BYTES, by_gpus))

    if not limit(perceivers):
        best = max([*nodes, *(node for node, _ in possible)], key=lambda node: node.get("CPU", 0))
        needed = describe(PERCEIVER | ({"GPU": 1 / PERCEIVERS_PER_GPU} if on_gpus else {}))
        raise ShotbookError(f"a worker needs {needed} on one node, and the largest has {describe(best)}")
    now = sum(map(perceivers, nodes))
    most = min(math.inf if grows else now, request.cpus or math.inf, (request.gpus or math.inf) * PERCEIVERS_PER_GPU)
    return Pools(max(1, int(min(now, most))), most, on_gpus)
