"""Rallies with their hitters, as far as each view shows them."""

from dataclasses import dataclass, replace

import numpy as np

from shotbook.models.skeleton import COCO_POINTS, WRISTS
from shotbook.pipeline.geometry import resample
from shotbook.pipeline.table_tennis.flight import Flight
from shotbook.pipeline.table_tennis.rallies import Event, RallyFinder, Stroke, strokes_of
from shotbook.pipeline.table_tennis.swings import CONTACT, OFFSETS_S, Swing, swings_of
from shotbook.pipeline.tracks import RATE_HZ, bridged
from shotbook.pipeline.views import MAX_POSE_GAP_S, View

MAX_CUT_GAP_S = 1.5  # Between two strokes of one point, with a cut between them.


@dataclass(frozen=True)
class Rally:
    view: View
    events: list[Event]
    strokes: list[Stroke]
    tracks: list[int]  # The hitters', or 0.
    swings: list[Swing]

    @property
    def times_s(self) -> np.ndarray:
        return self.view.times_s[0] + np.array([stroke.step for stroke in self.strokes]) / RATE_HZ


def join_rallies(parts: list[Rally]) -> list[list[Rally]]:
    """A broadcast may cut to another camera during a point, most of all at the serve, which both then see."""
    joined: list[list[Rally]] = []
    for part in parts:
        last = joined[-1][-1] if joined else None
        if not (last and last.view is not part.view and part.times_s[0] - last.times_s[-1] < MAX_CUT_GAP_S):
            joined.append([part])
        elif not part.strokes[0].serve:
            joined[-1].append(part)
        else:
            joined[len(joined) - (len(last.strokes) == len(joined[-1]) == 1) :] = [[part]]
    return joined


def played_rallies(view: View, finder: RallyFinder) -> list[Rally]:
    flight, rallies = Flight.of(view), []
    ball_px = bridged(flight.ball_px)
    spans_s = np.reshape([rows["time_s"][[0, -1]] for rows in view.tracks.values()], (-1, 2)) - view.times_s[0]
    numbers = np.array(list(view.tracks), int)
    for events in finder(flight):
        if strokes := strokes_of(events):
            present = (spans_s[:, 0] < events[-1].step / RATE_HZ + 1) & (spans_s[:, 1] > events[0].step / RATE_HZ - 1)
            near = replace(view, tracks={number: view.tracks[number] for number in numbers[present].tolist()})
            tracks, poses_px = zip(*(_hitter_of(near, ball_px, stroke) for stroke in strokes))
            swings = swings_of(Flight(ball_px, view.to_pixels), strokes, list(poses_px))
            rallies.append(Rally(view, events, strokes, list(tracks), swings))
    return rallies


def _hitter_of(view: View, path_px: np.ndarray, stroke: Stroke) -> tuple[int, np.ndarray]:
    """The track, or 0, and its poses round the contact. Of partners, it is the one whose hand is nearer the ball."""
    times_s = view.times_s[0] + stroke.step / RATE_HZ + OFFSETS_S
    ball_px, options = path_px[min(round(stroke.step), len(path_px) - 1)], []
    for number, rows in view.tracks.items():
        if rows["side"][0] == stroke.side and rows["time_s"][0] - 0.05 < times_s[CONTACT] < rows["time_s"][-1] + 0.05:
            near = rows[slice(*np.searchsorted(rows["time_s"], times_s[[0, -1]] + [-1, 1]))]
            poses_px = resample(near["time_s"], near["keypoints"][:, :COCO_POINTS, :2], times_s, MAX_POSE_GAP_S)
            reaches_px = np.linalg.norm(poses_px[CONTACT - 1 : CONTACT + 2, WRISTS] - ball_px, axis=-1)
            if np.isfinite(reaches_px).any():
                options.append((np.nanmin(reaches_px), number, poses_px))
    return min(options)[1:] if options else (0, np.full((len(OFFSETS_S), COCO_POINTS, 2), np.nan))
