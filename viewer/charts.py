"""The numbers behind the page's pictures."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from shotbook.pipeline.markings import markings_m
from shotbook.pipeline.table_tennis import table
from shotbook.viewer.listing import Listing
from shotbook.viewer.mirror import Row

MOST_POINTS = 600
MOST_BARS = 24
PLACE_TITLES = {"landing_": "Landings", "hitter_": "Hitter's position", "": "Mean positions"}


@dataclass(frozen=True)
class Ground:
    """Drawn to scale, with its length across the page."""

    lines: str  # An SVG path, in metres.
    length_m: float
    width_m: float
    turned: bool

    @classmethod
    def of(cls, sport: str, size_m: tuple[float, float]) -> Ground:
        turned = size_m[1] > size_m[0]
        pieces_m = markings_m(sport, size_m)
        pieces_m = np.dstack([pieces_m[..., 1], size_m[0] - pieces_m[..., 0]]) if turned else pieces_m
        lines = "".join("M{:.2f} {:.2f}L{:.2f} {:.2f}".format(*piece.ravel()) for piece in pieces_m)
        return cls(lines, max(size_m), min(size_m), turned)

    def place(self, x_m: float, y_m: float) -> tuple[float, float]:
        return (y_m, self.width_m - x_m) if self.turned else (x_m, y_m)


def histogram(listing: Listing, column: str) -> list[Row]:
    """A rally's length counts once, however many of its shots are chosen."""
    each = f"distinct video, rally, {column}" if column == "rally_shots" else column
    values = f"(select {each} from {listing.source} and {column} is not null)"
    if (most := listing.select(f"max({column}) as most")[0]["most"]) is None:
        return []
    step = next(step for power in count() for unit in (1, 2, 5) if most < MOST_BARS * (step := unit * 10**power))
    rows = listing.mirror.rows(
        f"select ({column} / {step}).floor()::int as bin, count(*) as n from {values} group by 1", *listing.values
    )
    counts = {row["bin"]: row["n"] for row in rows}
    return [
        {"low": at * step, "high": (at + 1) * step, "n": counts.get(at, 0)}
        for at in range(min(counts), max(counts) + 1)
    ]


def charts_of(listing: Listing) -> dict[str, object]:
    subject, total = listing.subject, listing.count()
    shots = subject.table == "shots"
    kind = "outcome" if shots else "team" if subject.table == "runs" else "null"
    ended = ", ".join(f"count(*) filter ({kind} = '{name}') as {name}s" for name in ("winner", "error"))
    mix = listing.select(f"{subject.mix} as name, count(*) as n, {ended}", "group by 1 order by n desc, 1 limit 20")
    every = -(-total // MOST_POINTS) or 1
    ground = subject.ground_m and Ground.of(listing.sport, subject.ground_m)

    def points(place: str) -> list[Row]:
        x_m, y_m = f"{place}x_m", f"{place}y_m"
        if listing.sport == "table-tennis":  # In a side view, x runs along the table.
            x_m, y_m = (
                f"if(hitter in ('left', 'right'), {side}, {end})"
                for side, end in ((f"{table.WIDTH_M} - {y_m}", x_m), (x_m, y_m))
            )
        columns = f"{listing.playable}, {x_m} as x_m, {y_m} as y_m, {kind} as kind, {subject.mix} as name"
        return listing.select(columns, f"and {place}x_m is not null and hash(rowid) % {every} = 0")

    return {
        "total": total,
        "mix": mix,
        "ground": ground,
        "sampled": every > 1,
        "places": {PLACE_TITLES[place]: points(place) for place in subject.places},
        "histograms": {column: histogram(listing, column) for column in subject.histograms},
    }
