"""Divide labelled items into training, validation and untouched ones: by group, and never by frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from shotbook import ShotbookError
from shotbook.pipeline.identity import short_hash
from shotbook.tune.labels.groups import SIMULATED, in_groups

VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    training: list[Any]
    validation: list[Any]


def split_items(
    items: list[Any], hold_out: Sequence[str], validate_on: Sequence[str] | None, seen: Sequence[str]
) -> Split:
    """With None for validate_on, groups are chosen, from among those that the starting weights have not `seen`."""
    named = [name for name in validate_on or () if name.casefold() != "none"]
    groups = sorted({item.group for item in items})
    for option, names in (("--hold-out", hold_out), ("--validate-on", named)):
        for name in names:
            if not any(in_groups(group, [name]) for group in groups):
                raise ShotbookError(f"{option} {name}: no such group in the data, which has {groups}")
    items = [item for item in items if not in_groups(item.group, hold_out)]
    if validate_on is None:
        items, named = _choose(items, seen)
    split = Split(
        *([item for item in items if in_groups(item.group, named) == validating] for validating in (False, True))
    )
    if not split.training or (named and not split.validation):
        raise ShotbookError(f"--hold-out and --validate-on leave nothing to train or validate on, out of {groups}")
    return split


def _choose(items: list[Any], seen: Sequence[str]) -> tuple[list[Any], list[str]]:
    groups = {item.group for item in items}
    real = {group for group in groups if not in_groups(group, [SIMULATED])} or groups
    new = {group for group in real if not in_groups(group, seen)}
    for pool in (new, real - new):
        if names := _about_a_share(Counter(item.group for item in items if item.group in pool)):
            return items, names
        # A user's one venue is what they came to train on, so only some of its videos are set aside.
        finer = [_by_video(item) if item.group in pool else item for item in items]
        if names := _about_a_share(Counter(fine.group for fine, item in zip(finer, items) if item.group in pool)):
            return finer, names
    return items, []


def _by_video(item: Any) -> Any:
    return replace(item, group=f"{item.group}-{item.video.file.name}") if hasattr(item, "video") else item


def _about_a_share(sizes: Counter[str]) -> list[str]:
    """Groups that hold near VALIDATION_SHARE of the items, and never all."""

    def share(names: list[str]) -> float:
        return sum(size for group, size in sizes.items() if in_groups(group, names)) / sizes.total()

    chosen: list[str] = []
    for group in sorted(sizes, key=lambda group: (abs(share([group]) - VALIDATION_SHARE), short_hash(group))):
        with_it = share([*chosen, group])
        if with_it < 1 and (not chosen or abs(with_it - VALIDATION_SHARE) < abs(share(chosen) - VALIDATION_SHARE)):
            chosen.append(group)
    return chosen
