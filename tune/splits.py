"""Divide labelled items into training, validation and untouched ones: by group, and never by frame."""

from collections import Counter, defaultdict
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
    validating = {group: in_groups(group, named) for group in {item.group for item in items}}
    split = Split(*([item for item in items if validating[item.group] == wanted] for wanted in (False, True)))
    if not split.training or (named and not split.validation):
        raise ShotbookError(f"--hold-out and --validate-on leave nothing to train or validate on, out of {groups}")
    return split


def _choose(items: list[Any], seen: Sequence[str]) -> tuple[list[Any], list[str]]:
    groups = {item.group for item in items}
    real = {group for group in groups if not in_groups(group, [SIMULATED])} or groups
    known = [group for group in real if in_groups(group, seen)]
    new = {group for group in real if not in_groups(group, known)}
    for pool in (new, real - new):
        if names := _about_a_share(Counter(item.group for item in items if item.group in pool)):
            return items, names
        # A user's one venue is what they came to train on, so only some of its videos are set aside.
        finer = [_by_video(item) if item.group in pool else item for item in items]
        if names := _about_a_share(Counter(fine.group for fine, item in zip(finer, items) if item.group in pool)):
            return finer, names
    return items, []


def _by_video(item: Any) -> Any:
    return replace(item, group=f"{item.group}-{item.video.file.name}") if getattr(item, "video", None) else item


def _about_a_share(sizes: Counter[str]) -> list[str]:
    """Groups that hold near VALIDATION_SHARE of the items, and never all."""

    shares: dict[str, float] = defaultdict(float)
    total = sizes.total()
    for group, size in sizes.items():
        # Where a venue is there with no floor named, it cannot be told from any of its floors.
        wholes = (group[:end] for end, letter in enumerate(f"{group}-") if letter == "-")
        shares[next(whole for whole in wholes if whole in sizes)] += size / total
    chosen, share = list[str](), 0.0
    for group in sorted(shares, key=lambda group: (abs(shares[group] - VALIDATION_SHARE), short_hash(group))):
        closer = abs(share + shares[group] - VALIDATION_SHARE) < abs(share - VALIDATION_SHARE)
        if len(chosen) + 1 < len(shares) and (closer or not chosen):
            chosen, share = [*chosen, group], share + shares[group]
    return chosen
