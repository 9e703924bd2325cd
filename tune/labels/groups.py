"""Groups are what a hold-out names. For badminton they are venues, as matches at one venue share a camera."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from shotbook import ShotbookError
from shotbook.models.weights import Weights
from shotbook.pipeline.sheets import read_sheet, refuse_rows

SIMULATED = "simulated"
# These say nothing of where the footage is from. A set's own train and val folders often share matches.
PLAIN_FOLDERS = frozenset(("video", "videos", "rally_video", "images", "train", "val", "valid", "test", "annotations"))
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


def _venues(folder: Path) -> dict[str, str]:
    path = folder / "clips.csv"
    return _read_venues(path, path.stat().st_mtime_ns) if path.exists() else {}


@cache
def _read_venues(path: Path, _modified_ns: int) -> dict[str, str]:
    sheet = read_sheet(path, text=["clip", "venue"])
    for name in sheet:
        refuse_rows(path, sheet[name], sheet[name].isna(), "and each line needs both a clip and its venue")
    spellings: dict[str, str] = {}
    return {clip.casefold(): spellings.setdefault(venue.casefold(), venue) for clip, venue in sheet.to_numpy()}


def group_of_file(path: Path) -> str:
    """The file's venue in a `clips.csv` beside it, or else its set: the folder, or its parent, with a README."""
    depth = next((depth for depth, folder in enumerate(path.parents) if folder.name.casefold() not in PLAIN_FOLDERS), 0)
    for venues in map(_venues, path.parents[: depth + 1]):
        if venue := venues.get(path.stem.casefold()) or venues.get(path.name.casefold()):
            return venue
    folders = path.parents[depth : depth + 2]
    return next((folder for folder in folders if (folder / "README.md").exists()), folders[0]).name


def in_groups(group: str, names: Iterable[str]) -> bool:
    """`Jakarta` and `Jakarta-red` overlap, as a venue and one of its floors. Two floors do not."""
    parts = group.casefold().split("-")
    return any(all(ours == theirs for ours, theirs in zip(parts, name.casefold().split("-"))) for name in names)


def refuse_leak(weights: Weights, hold_out: Sequence[str]) -> None:
    if seen := [group for group in weights.groups if in_groups(group, hold_out)]:
        raise ShotbookError(
            f"{weights.origin}: trained on {', '.join(seen)}, which is held out; "
            "train with --scratch, or give --weights that have not seen it"
        )
