"""From a video's looks to its rows of `people`, `ball` and `courts`."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.ndimage import gaussian_filter1d

from shotbook.models.weights import Weights
from shotbook.pipeline.columns import box_columns
from shotbook.pipeline.football import ROLES
from shotbook.pipeline.football.ball import EVEN_SCORE, MAX_GAP_S, ball_path
from shotbook.pipeline.football.linking import linked_tracks
from shotbook.pipeline.football.mending import is_pinned, without_twins
from shotbook.pipeline.football.pitch import SIZE_M, beyond_m
from shotbook.pipeline.football.seen import BALL_SEEN, LOOK, PERSON, SURE_SCORE, feet_of
from shotbook.pipeline.football.shots import MAX_STEP_S, filled_px, on_pitch_m, split_shots, to_metres_at
from shotbook.pipeline.football.teams import (
    TEAMS,
    Track,
    identities,
    name_numbers,
    name_teams,
    split_at_swaps,
    takes_part,
    team_kits,
)
from shotbook.pipeline.football.tracking import MAX_LOST_S, MIN_LOOKS
from shotbook.pipeline.geometry import centres_px, resample, runs
from shotbook.pipeline.sports import Columns, Findings, Seen, Timeline
from shotbook.pipeline.video import Video

NOBODY = "no footballers were seen"
NO_PITCH = "too little of the pitch shows, so there are no positions in metres"
FLAGS_WITHIN_M = 1.5  # Of the lines, where the corner flags and the assistants' flags show.
SMOOTHED_S = 0.15
STEADIED_S = 0.07  # Of boxes.


class Heads:
    def __init__(self, weights: Mapping[str, Weights]) -> None:
        """All the networks have run in perception."""

    def __call__(self, video: Video, timeline: Timeline, seen: Seen) -> Findings:
        findings, still = Findings(), len(timeline.times_s) == 1
        people, balls = seen.get("people", np.zeros(0, PERSON)), seen.get("balls", np.zeros(0, BALL_SEEN))
        shots = [Shot(looks, video, timeline) for looks in split_shots(seen.get("looks", np.zeros(0, LOOK)), people)]
        tracks = [list(shot.tracks(shot.during(people))) for shot in shots]
        kits = team_kits([track for each in tracks for track in each])
        tracks = [
            [part for track in each if takes_part(track, kits) for part in split_at_swaps(track, kits)]
            for each in tracks
        ]
        name_teams([track for each in tracks for track in each], kits)
        count = 0
        for shot, its_tracks in zip(shots, tracks):
            name_numbers(its_tracks, still)
            people_ids = count + 1 + identities(its_tracks)
            for track, person_id in zip(its_tracks, people_ids):
                findings.add("people", shot.person_columns(track) | {"track": person_id})
            count = people_ids.max(initial=count)
            for stretch in ball_path(shot.looks, shot.balls(shot.during(balls)), people) if its_tracks else ():
                findings.add("ball", shot.ball_columns(stretch))
            if shot.calibrated.any():
                findings.add("courts", shot.court_columns())
        findings.notes += [NOBODY] if not count else [] if "courts" in findings.batches else [NO_PITCH]
        return findings


class Shot:
    def __init__(self, looks: np.ndarray, video: Video, timeline: Timeline) -> None:
        self.looks, self.looked_s, self.video, self.timeline = looks, looks["time_s"].copy(), video, timeline
        self.times_s = timeline.times_s[_span(timeline.times_s, looks["time_s"])]
        at_looks = to_metres_at(looks, video.working_size_px)
        self.to_metres = resample(looks["time_s"], at_looks, self.times_s, MAX_STEP_S).astype(float)
        self.calibrated = np.isfinite(self.to_metres[:, 0, 0])

    def during(self, rows: np.ndarray) -> np.ndarray:
        return rows[_span(rows["time_s"], self.looks["time_s"])]

    def _metres(self, times_s: np.ndarray, boxes_px: np.ndarray) -> np.ndarray:
        """Null where the feet are below the picture."""
        places_m = on_pitch_m(self.to_metres[np.searchsorted(self.times_s, times_s)], feet_of(boxes_px))
        return np.where(boxes_px[:, 3:] < self.video.working_size_px[1] - 2, places_m, np.nan)

    def tracks(self, people: np.ndarray) -> Iterator[Track]:
        for rows in without_twins(self.looks, linked_tracks(self.looks, people)):
            sure = len(rows) >= min(MIN_LOOKS, len(self.looks)) and rows["score"].mean() > SURE_SCORE
            if sure and not is_pinned(self.looks, rows):
                track = Track(rows, self._metres(rows["time_s"], rows["box_px"]))
                if takes_part(track, None):
                    yield track

    def balls(self, rows: np.ndarray) -> np.ndarray:
        """What shows at the lines or beyond may be a flag, or a ball in the air. It can bridge a path, not make one."""
        outside, rows = beyond_m(self._metres(rows["time_s"], rows["box_px"])) > -FLAGS_WITHIN_M, rows.copy()
        rows["score"][outside] = rows["score"][outside].clip(max=EVEN_SCORE)
        return rows

    def _filled(self, rows: np.ndarray, max_gap_s: float) -> tuple[np.ndarray, np.ndarray]:
        """The times of every frame from the first row to the last, and the box in each."""
        times_s, looked_s = (each[_span(each, rows["time_s"])] for each in (self.times_s, self.looked_s))
        return times_s, resample(looked_s, filled_px(self.looks, rows), times_s, max_gap_s)

    def person_columns(self, track: Track) -> Columns:
        times_s, boxes_px = self._filled(track.rows, MAX_LOST_S)
        boxes_px = _smoothed(boxes_px, STEADIED_S * self.video.header_fps)
        inside_px = boxes_px.clip(0, np.tile(self.video.working_size_px, 2))
        areas = [(each[:, 2:] - each[:, :2]).prod(1) for each in (inside_px, boxes_px)]
        times_s, boxes_px = (values[areas[0] > areas[1] / 2] for values in (times_s, inside_px))
        places_m = self._metres(times_s, boxes_px)
        for run in runs(np.isfinite(places_m[:, 0])):
            places_m[run] = _smoothed(places_m[run], SMOOTHED_S * self.video.header_fps)
        return {
            **self.timeline.columns(times_s),
            **box_columns(boxes_px, self.video.to_source),
            "role": ROLES[track.role],
            "team": None if track.team is None else TEAMS[track.team],
            "number": track.number,
            **dict(zip(("x_m", "y_m"), places_m.T)),
        }

    def ball_columns(self, rows: np.ndarray) -> Columns:
        times_s, boxes_px = self._filled(rows, MAX_GAP_S + 0.01)
        x_px, y_px = (centres_px(boxes_px) * self.video.to_source).T
        return self.timeline.columns(times_s) | {
            "x_px": x_px,
            "y_px": y_px,
            "observed": np.isin(times_s, rows["time_s"]),
        }

    def court_columns(self) -> Columns:
        to_pixels = np.diag([*self.video.to_source, 1]) @ np.linalg.inv(self.to_metres[self.calibrated])
        moments = self.timeline.columns(self.times_s[self.calibrated])
        return moments | {
            "last_frame": moments["frame"],
            "to_pixels": to_pixels.reshape(-1, 9),
            "size_m": np.tile(SIZE_M, (len(to_pixels), 1)),
        }


def _span(times_s: np.ndarray, within_s: np.ndarray) -> slice:
    return slice(np.searchsorted(times_s, within_s[0]), np.searchsorted(times_s, within_s[-1], "right"))


def _smoothed(places: np.ndarray, frames: float) -> np.ndarray:
    """Continued in a straight line at each end, so that a runner's first and last places stay where they are."""
    reach = int(4 * frames) + 1
    padded = np.pad(places, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[reach:-reach]
