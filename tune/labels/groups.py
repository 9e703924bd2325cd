"""Groups are what a hold-out names. For badminton they are venues, as matches at one venue share a camera."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from shotbook import ShotbookError
from shotbook.models.weights import Weights
from shotbook.tune.labels.sheets import read_sheet

SIMULATED = "simulated"
# ShuttleSet names its matches by event.
VENUE_OF_EVENT = {
    "thailand_open": "Bangkok",
    "thailand_masters": "Bangkok",
    "uber_cup_finals_2022": "Bangkok",
    "world_tour_finals_2020": "Bangkok",
    "world_tour_finals_2022": "Bangkok",
    "world_championships_2022": "Tokyo",
    "world_tour_finals_group": "Guangzhou",
    "indonesia_open": "Jakarta",
    "indonesia_masters": "Jakarta",
    "denmark_open": "Odense",
    "england_open": "Birmingham",
    "korea_open_2019": "Incheon",
    "korea_open": "Suncheon",
    "korea_masters": "Gwangju",
    "india_open": "Delhi",
    "malaysia_": "Kuala Lumpur",
    "fuzhou_open": "Fuzhou",
    "sudirman_cup_2019": "Nanning",
    "german_open": "Mülheim",
}


def venue_of_match(name: str) -> str:
    return next((venue for event, venue in VENUE_OF_EVENT.items() if event in name.lower()), name)


@cache
def _venues(folder: Path) -> dict[str, str]:
    if not (folder / "clips.csv").exists():
        return {}
    sheet = read_sheet(folder / "clips.csv", text=["clip", "venue"])
    return dict(zip(sheet["clip"], sheet["venue"]))


def group_of_file(path: Path) -> str:
    """The file's venue in the `clips.csv` beside it, or else its set: the folder, or its parent, with a README."""
    folder = next((folder for folder in path.parents[:2] if (folder / "README.md").exists()), path.parent)
    return _venues(path.parent).get(path.stem, folder.name)


def in_groups(group: str, names: Iterable[str]) -> bool:
    """`Jakarta` and `Jakarta-red` overlap, as a venue and one of its floors. Two floors do not."""
    parts = group.casefold().split("-")
    return any(all(ours == theirs for ours, theirs in zip(parts, name.casefold().split("-"))) for name in names)


def refuse_leak(weights: Weights, hold_out: Sequence[str]) -> None:
    if seen := [group for group in weights.groups if in_groups(group, hold_out)]:
        raise ShotbookError(
            f"{weights.path}: trained on {', '.join(seen)}, which is held out; "
            "train with --scratch, or give --weights that have not seen it"
        )
