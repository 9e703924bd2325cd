"""What the page lists for each sport, and what can be filtered and corrected there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shotbook.pipeline import cricket
from shotbook.pipeline.badminton import court, names
from shotbook.pipeline.football import pitch
from shotbook.pipeline.table_tennis import names as table_tennis
from shotbook.pipeline.table_tennis import table

FLAG = (True, False)
OUTCOMES = ("continued", "winner", "error")
CERTAINTY = "least(confidence, type_confidence, outcome_confidence)"


@dataclass(frozen=True)
class Subject:
    table: str
    listed: Sequence[str]
    filters: Sequence[str]
    detailed: Sequence[str]
    labels: Mapping[str, Sequence[object] | type] = field(default_factory=dict)  # Each one's choices, or its type.
    certainty: str = CERTAINTY
    example: str = "type_confidence < 0.6"
    mix: str = "type"
    histograms: Sequence[str] = ()
    ground_m: tuple[float, float] | None = None
    places: Sequence[str] = ()  # The starts of the names of columns in metres.

    @property
    def time(self) -> str:
        return "time_s" if self.table == "shots" else "start_s"


SUBJECTS = {
    "badminton": Subject(
        "shots",
        listed=("score", "player", "type", "outcome", "speed_kmh"),
        filters=("player", "type", "outcome"),
        detailed=(
            "game",
            "rally",
            "shot",
            "subtype",
            "direction",
            "hitter_zone",
            "landing_zone",
            "speed_kmh",
            "apex_m",
        ),
        labels={"type": names.TYPES, "outcome": OUTCOMES, "hitter": court.SIDES} | dict.fromkeys(names.FLAGS, FLAG),
        example="direction = 'cross' and speed_kmh > 200",
        histograms=("speed_kmh", "rally_shots"),
        ground_m=(court.WIDTH_M, court.LENGTH_M),
        places=("landing_", "hitter_"),
    ),
    "table-tennis": Subject(
        "shots",
        listed=("rally", "hitter", "type", "backhand", "outcome"),
        filters=("hitter", "type", "outcome"),
        detailed=("rally", "shot", "subtype"),
        labels={
            "type": table_tennis.TYPES,
            "outcome": OUTCOMES,
            "hitter": (*court.SIDES, "left", "right"),
            "backhand": FLAG,
        },
        histograms=("rally_shots",),
        ground_m=(table.WIDTH_M, table.LENGTH_M),
        places=("landing_",),
    ),
    "cricket": Subject("shots", ("shot", "type"), ("type",), ("shot",), {"type": cricket.TYPES}),
    "diving": Subject(
        "dives",
        listed=("code", "difficulty", "execution", "score"),
        filters=("code",),
        detailed=("direction", "position", "somersaults", "twists", "take_off_s", "entry_s"),
        labels={"code": str, "difficulty": float, "execution": float},
        certainty="least(confidence, code_confidence)",
        example="execution > 8",
        mix="code",
        histograms=("score",),
    ),
    "football": Subject(
        "runs",
        listed=("track", "role", "team", "number", "distance_m", "top_speed_kmh"),
        filters=("team", "role", "number"),
        detailed=("role", "team", "number", "measured_s", "distance_m", "mean_speed_kmh", "top_speed_kmh"),
        certainty="null",
        example="distance_m > 20",
        mix="role",
        histograms=("top_speed_kmh",),
        ground_m=(pitch.SIZE_M[0], pitch.SIZE_M[1]),
        places=("",),
    ),
}
