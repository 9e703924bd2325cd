"""Rallies as columns of the tables, in the source's pixels."""

import numpy as np

from shotbook.pipeline.columns import class_columns, span_columns
from shotbook.pipeline.geometry import project
from shotbook.pipeline.rows import ball_columns
from shotbook.pipeline.sports import Columns, Timeline
from shotbook.pipeline.table_tennis import table
from shotbook.pipeline.table_tennis.bounces import bounce_px
from shotbook.pipeline.table_tennis.names import TTSTROKE, TYPES, subtype_of, type_of
from shotbook.pipeline.table_tennis.plays import Rally
from shotbook.pipeline.tracks import RATE_HZ
from shotbook.pipeline.views import View

UNBOUNDED_S = 0.5  # How far a stroke reaches where no bounce bounds it.
END_SEEN_S = 0.6  # The view must last this long after a rally for its end to be known.
END_UNSEEN = "the view ends before the point is decided"
HITTER_UNSEEN = "the hitter was not seen"


def _places(view: View, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of bounces, in working pixels and in the tables' metres. NaN where the ball was not seen near it."""
    points_px = np.reshape([bounce_px(view, view.times_s[0] + step / RATE_HZ) for step in steps], (-1, 2))
    return points_px, project(np.linalg.inv(table.as_shown(view.to_pixels)), points_px)


def bouncing_ball_columns(view: View, rallies: list[Rally], timeline: Timeline, to_source: np.ndarray) -> Columns:
    """A bounce has a row even if the ball was hidden then."""
    steps = np.array([event.step for rally in rallies for event in rally.events if not event.is_stroke])
    frames = Timeline(view.times_s, np.arange(len(view.times_s))).nearest(view.times_s[0] + steps / RATE_HZ)
    bounce, places_m = np.zeros(len(view.times_s), bool), np.full((len(view.times_s), 2), np.nan)
    bounce[frames], places_m[frames] = True, _places(view, steps)[1]
    kept = bounce | np.isfinite(view.ball_px[:, 0])
    x_m, y_m = places_m[kept].T
    return ball_columns(view, timeline, to_source, kept) | {"bounce": bounce[kept], "x_m": x_m, "y_m": y_m}


def _spans_s(rally: Rally) -> np.ndarray:
    """Each stroke's start and end: the bounce before it, and its own on the other half."""
    steps = np.array([(stroke.from_step, stroke.to_step) for stroke in rally.strokes])
    unbounded_s = rally.times_s[:, None] + [-UNBOUNDED_S, UNBOUNDED_S]
    spans_s = np.where(np.isnan(steps), unbounded_s, rally.view.times_s[0] + steps / RATE_HZ)
    return spans_s.clip(*rally.view.times_s[[0, -1]])


def _ended(rally: Rally) -> bool:
    return bool(rally.view.times_s[-1] - rally.view.times_s[0] - rally.events[-1].step / RATE_HZ > END_SEEN_S)


def rally_columns(parts: list[Rally], timeline: Timeline) -> Columns:
    rally = parts[-1]
    start_s, end_s = timeline.columns(np.array([parts[0].times_s[0], _spans_s(rally)[-1, 1]]))["time_s"]
    columns = {
        "start_s": [start_s],
        "end_s": end_s,
        "shots": sum(len(part.strokes) for part in parts),
        "complete": len(parts) == 1 and rally.strokes[0].serve and _ended(rally),
    }
    if not _ended(rally):
        return columns | {"reason": END_UNSEEN}
    last = rally.strokes[-1]
    return columns | {"winner": table.side_names(rally.view.to_pixels)[last.side ^ int(np.isnan(last.to_step))]}


def shot_columns(rally: Rally, chances: dict[str, np.ndarray], timeline: Timeline, to_source: np.ndarray) -> Columns:
    names, strokes = table.side_names(rally.view.to_pixels), rally.strokes
    points_px, places_m = _places(rally.view, np.array([stroke.to_step for stroke in strokes]))
    landing = (f"landing_{axis}_{unit}" for unit in ("px", "m") for axis in "xy")
    last = ("error" if np.isnan(strokes[-1].to_step) else "winner") if _ended(rally) else None
    return {
        **timeline.columns(rally.times_s),
        **span_columns(_spans_s(rally), timeline),
        "hitter": [names[stroke.side] for stroke in strokes],
        "track": [track or None for track in rally.tracks],
        "confidence": [stroke.confidence for stroke in strokes],
        **class_columns("type", chances["type"], TYPES),
        **class_columns("backhand", chances["backhand"], (False, True)),
        **dict(zip(landing, np.c_[points_px * to_source, places_m].T)),
        "outcome": ["continued"] * (len(strokes) - 1) + [last],
        "reason": [None if swing.posed else HITTER_UNSEEN for swing in rally.swings],
    }


def ttstroke_columns(spans_s: np.ndarray, chances: np.ndarray, timeline: Timeline) -> Columns:
    """Strokes that the `ttstroke` head found. It knows no contact, so `frame` is the middle of each."""
    found = [TTSTROKE[index] for index in chances[:, 1:].argmax(1) + 1]
    return {
        **timeline.columns(spans_s.mean(1)),
        **span_columns(spans_s, timeline),
        "confidence": 1 - chances[:, 0].astype(float),
        "subtype": list(map(subtype_of, found)),
        "subtype_confidence": chances[:, 1:].max(1),
        "type": list(map(type_of, found)),
        "backhand": ["Backhand" in name for name in found],
    }
