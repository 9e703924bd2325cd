"""How a cluster is divided among training workers, or among a sweep's trials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from shotbook import ShotbookError
from shotbook.pipeline.pools import Node, Request, size_pools

RESERVED_SHARE = 0.8  # Ray Train and Ray Data hang when every CPU is reserved.
MOST_CPUS = 16  # These networks are too small to use more in one process.


@dataclass(frozen=True)
class Slots:
    count: int
    cpus: int
    on_gpus: bool

    @property
    def samplers(self) -> int:
        return max(1, self.cpus - 1 if self.on_gpus else self.cpus // 3)

    @property
    def threads(self) -> int:
        return max(1, self.cpus - self.samplers)

    @property
    def resources(self) -> dict[str, float]:
        return {"CPU": RESERVED_SHARE * self.cpus} | ({"GPU": 1} if self.on_gpus else {})


def size_slots(
    request: Request, nodes: Sequence[Node], possible: Sequence[tuple[Node, float]], wanted: int | None, at_most: bool
) -> Slots:
    """`wanted` slots, or with `at_most` as many of them as fit. By default, one for each GPU or node that is up."""
    on_gpus = size_pools(request, nodes, possible, grows=True).on_gpus
    present = [(node, 1.0) for node in nodes]

    def room(cpus: int, *groups: Sequence[tuple[Node, float]]) -> float:
        def on(node: Node) -> float:
            return min(node.get("CPU", 0) // cpus, node.get("GPU", 0) if on_gpus else math.inf)

        fitting = max(sum(on(node) * count for node, count in group if on(node)) for group in groups)
        return min(fitting, request.cpus // cpus if request.cpus else math.inf, request.gpus or math.inf)

    most = room(1, present, possible)
    if wanted is None:
        wanted = max(1, int(min(room(1, present), math.inf if on_gpus else sum("CPU" in node for node in nodes))))
    if wanted > most and not at_most:
        unit = "GPU" if on_gpus else "CPU"
        raise ShotbookError(
            f"--workers {wanted}: {wanted - most:g} short, as each needs a {unit}, of which there are {most:g}"
        )
    count = int(min(wanted, most))
    return Slots(
        count, max(cpus for cpus in range(1, MOST_CPUS + 1) if room(cpus, present, possible) >= count), on_gpus
    )
