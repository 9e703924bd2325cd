"""Views and plays as columns of the tables, in the source's pixels."""

import numpy as np

from shotbook.models.skeleton import FEET
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.calls import DIRECTIONS, ZONES, direction_chances, zone_chances
from shotbook.pipeline.badminton.names import ENDINGS, FLAGS, PLACES, SUBTYPE_IS, SUBTYPES, TYPES
from shotbook.pipeline.badminton.plays import Play
from shotbook.pipeline.badminton.support import limit_of
from shotbook.pipeline.columns import class_columns
from shotbook.pipeline.geometry import project
from shotbook.pipeline.rows import player_columns
from shotbook.pipeline.sports import Columns, Timeline
from shotbook.pipeline.tables import FLIGHT_COLUMNS
from shotbook.pipeline.views import View

HANDS = ("right", "left")
END_UNSEEN = "the shuttle was not seen to come down"


def placed_player_columns(
    view: View, track: int, left_handed: float, timeline: Timeline, to_source: np.ndarray
) -> Columns:
    columns = player_columns(view, track, court.SIDES, timeline, to_source)
    x_m, y_m = project(np.linalg.inv(view.to_pixels), columns["keypoints"][:, FEET, :2].mean(1) / to_source).T
    columns["racket_hand"] = None if np.isnan(left_handed) else HANDS[round(left_handed)]
    return columns | ({"x_m": x_m, "y_m": y_m} if view.on_paint else {})


def rally_columns(plays: list[Play], timeline: Timeline) -> Columns:
    first, last = plays[0], plays[-1]
    start_s, last_hit_s = timeline.columns(np.array([first.times_s[0], last.times_s[-1]]))["time_s"]
    columns = {
        "start_s": [start_s],
        "end_s": max(last_hit_s, last.end_s),
        "shots": sum(len(play.sides) for play in plays),
        "complete": None if limit_of(last.view) else len(plays) == 1 and first.served and bool(first.ends_seen.all()),
        "discipline": max(plays, key=lambda play: len(play.sides)).discipline,
        "reason": last.reason or (None if last.landed else END_UNSEEN),
    }
    if columns["reason"]:
        return columns
    ending, won = _verdict(last)
    winner = class_columns("winner", np.array([[won, 1 - won]]), court.SIDES[:: 1 - 2 * last.sides[-1]])
    return columns | winner | class_columns("ending", ending[None], ENDINGS)


def shot_columns(play: Play, hands: dict[int, float], timeline: Timeline, to_source: np.ndarray) -> Columns:
    hits, tracks = np.arange(len(play.sides)), play.hitter_tracks
    columns = timeline.columns(play.times_s) | {
        "hitter": [court.SIDES[side] for side in play.sides],
        "track": [int(track) or None for track in tracks],
        "confidence": play.confidences,
        "reason": play.reason,
    }
    if play.reason:
        return columns
    subtypes, left_handed = play.subtype_chances(), np.array([hands.get(track, np.nan) for track in tracks])
    types = subtypes @ SUBTYPE_IS
    columns |= class_columns("type", types, TYPES)
    columns |= class_columns("subtype", subtypes * SUBTYPE_IS.T[types.argmax(1)], list(SUBTYPES))
    columns |= class_columns("racket_hand", np.c_[1 - left_handed, left_handed], HANDS)
    for name in FLAGS:  # A hitter who is out of sight shows no grip.
        unseen = (tracks == 0) & (name != "above_net")
        columns |= class_columns(name, np.where(unseen[:, None], np.nan, play.chances[name]), (False, True))
    for name, points_m in zip(PLACES, play.places_m.swapaxes(0, 1)):
        values = np.c_[project(play.view.to_pixels, points_m) * to_source, points_m].T
        columns |= dict(zip((f"{name}_{axis}_{unit}" for unit in ("px", "m") for axis in "xy"), values))

    seen = np.where(play.ends_seen, 1, np.nan)[:, None]
    floor_m, spreads_m = play.floor_m, play.floor_spreads_m
    columns |= class_columns("direction", seen * direction_chances(floor_m, spreads_m), DIRECTIONS)
    columns |= class_columns("hitter_zone", zone_chances(floor_m[:-1], spreads_m[:-1], play.sides, left_handed), ZONES)
    columns |= class_columns(
        "landing_zone", seen * zone_chances(floor_m[1:], spreads_m[1:], play.sides, left_handed), ZONES
    )

    # A shot was played first as surely as the next hit is a hit.
    followed = np.r_[play.confidences[1:], play.down_confidence][:, None]
    columns |= class_columns("landed", seen * followed * np.eye(2)[(hits == hits[-1]) * 1], (False, True))
    outcomes = followed * [0, 0, 1]
    if play.landed:
        outcomes[-1] = (won := _verdict(play)[1]), 1 - won, 0
    columns |= class_columns("outcome", seen * outcomes, ("winner", "error", "continued"))
    measures = [play.flights[hit].measures() if hit in play.flights else {} for hit in range(len(hits))]
    return columns | {name: [measured.get(name) for measured in measures] for name in FLIGHT_COLUMNS}


def _verdict(play: Play) -> tuple[np.ndarray, float]:
    """The chances of each ending, and that the last hitter won. The likelier winner rules the other endings out."""
    chances = play.chances["ending"][0]
    won = chances[ENDINGS.index("in")]
    return chances * [(name == "in") == (won >= 0.5) for name in ENDINGS], won
