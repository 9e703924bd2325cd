"""`DIR/corrections/`: one small file for each entry, never changed and never deleted."""

import datetime
import json
import uuid
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any

from shotbook import ShotbookError
from shotbook.pipeline.places import Place

FOLDER = "corrections"
FORMAT = 1
KINDS = ("label", "move", "add", "delete", "name", "corners", "undo")


@dataclass(frozen=True)
class Correction:
    """It knows its row by the time, and by the hitter where there is one, as numbers change with the weights."""

    video: str
    fingerprint: str | None
    time_s: float
    kind: str
    values: dict[str, Any] = field(default_factory=dict)
    table: str = "shots"
    side: str | None = None
    id: str = ""  # It starts with when it was made, so ids sort in that order.


def append(root: Place, correction: Correction) -> str:
    name = f"{datetime.datetime.now(datetime.UTC):%Y%m%dT%H%M%S.%f}-{uuid.uuid4().hex[:6]}"
    (root / FOLDER / f"{name}.json").write(json.dumps(asdict(correction) | {"id": name, "format": FORMAT}).encode())
    return name


def read_entry(file: Place) -> Correction:
    try:
        fields = json.loads(file.read())
        if (version := fields.pop("format")) > FORMAT:
            raise ShotbookError(f"{file}: written by a newer shotbook (format {version})")
        if (entry := Correction(**fields)).kind not in KINDS:
            raise ValueError(f"no such kind as {entry.kind!r}")
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise ShotbookError(f"{file}: not a correction; mend it or move it away ({error})") from error
    return entry


class Log:
    """It reads each entry once, however often it is asked."""

    def __init__(self, root: Place) -> None:
        self.folder, self.known = root / FOLDER, dict[str, Correction]()

    def standing(self) -> dict[str, list[Correction]]:
        """Each video's that are not undone, oldest first."""
        files = {entry.file.name: entry.file for entry in self.folder.children() if entry.file.name.endswith(".json")}
        self.known = {name: self.known.get(name) or read_entry(files[name]) for name in sorted(files)}
        undone = {entry.values["id"] for entry in self.known.values() if entry.kind == "undo"}
        by_video = defaultdict(list)
        for entry in self.known.values():
            if entry.kind != "undo" and entry.id not in undone:
                by_video[entry.video].append(entry)
        return dict(by_video)

    def clicked_corners(self) -> list[tuple[Correction, bool]]:
        """Those that hold for a whole video, each with whether it still stands. The undone come first."""
        standing = {entry.id for entries in self.standing().values() for entry in entries}
        clicked = [entry for entry in self.known.values() if entry.kind == "corners" and entry.values["whole"]]
        return sorted(((entry, entry.id in standing) for entry in clicked), key=lambda pair: pair[1])
