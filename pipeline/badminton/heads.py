"""From a whole video's perception to its rows."""

from collections.abc import Mapping

import numpy as np
import torch

from shotbook.models.device import Device, best_device
from shotbook.models.skeleton import FEET
from shotbook.models.weights import Weights
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.motion import MAX_POSE_GAP_S, RATE_HZ, features, motion_of
from shotbook.pipeline.badminton.rallies import Rally, decode_rallies
from shotbook.pipeline.badminton.views import View, join_views
from shotbook.pipeline.geometry import project, resample
from shotbook.pipeline.sports import Columns, Findings, Seen, Timeline
from shotbook.pipeline.video import Video

NO_COURT = (
    "no badminton court was found, so there are no positions, players or shots: "
    "the camera must be fixed, raised and behind a baseline, with most of the lines in view"
)


class Heads:
    def __init__(self, weights: Mapping[str, Weights]) -> None:
        self.device = Device(best_device().name, torch.float32)  # Too small a network to gain from less.
        self.network = self.device.for_inference(weights["hits"].load())

    def __call__(self, video: Video, timeline: Timeline, seen: Seen) -> Findings:
        findings = Findings()
        views = join_views(seen)
        if not views:
            findings.notes.append(NO_COURT)
        number = 0
        for view in views:
            findings.add("courts", _court_columns(view, timeline, video.to_source))
            findings.add("ball", _ball_columns(view, timeline, video.to_source))
            for track, rows in view.tracks.items():
                findings.add("people", _player_columns(rows, view, timeline, video.to_source) | {"track": track})
            for rally in self.rallies(view):
                number += 1
                shots = _shot_columns(rally, view, timeline)
                findings.add("shots", shots | {"rally": number})
                start_s = shots["time_s"][0]
                end_s = max(shots["time_s"][-1], view.times_s[0] + rally.end_step / RATE_HZ)
                findings.add(
                    "rallies",
                    {"rally": [number], "start_s": start_s, "end_s": end_s, "shots": len(rally.hits)},
                )
        return findings

    @torch.inference_mode()
    def rallies(self, view: View) -> list[Rally]:
        motion = motion_of(view)
        logits = self.network(torch.from_numpy(features(motion))[None].to(self.device.name))
        return decode_rallies(logits[0].sigmoid().cpu().numpy(), motion)


def _court_columns(view: View, timeline: Timeline, to_source: np.ndarray) -> Columns:
    first, last = (timeline.columns(view.times_s[[index]]) for index in (0, -1))
    return first | {
        "last_frame": last["frame"],
        "to_pixels": (np.diag([*to_source, 1]) @ view.to_pixels).reshape(1, 9),
        "net_px": (view.net_px * to_source).reshape(1, 4),
    }


def _ball_columns(view: View, timeline: Timeline, to_source: np.ndarray) -> Columns:
    known = np.isfinite(view.shuttle_px[:, 0])
    x_px, y_px = (view.shuttle_px[known] * to_source).T
    return timeline.columns(view.times_s[known]) | {
        "x_px": x_px,
        "y_px": y_px,
        "observed": view.observed[known],
    }


def _player_columns(rows: np.ndarray, view: View, timeline: Timeline, to_source: np.ndarray) -> Columns:
    """Poses are estimated about 15 times a second, and interpolated to the frames between."""
    times_s = view.times_s[slice(*np.searchsorted(view.times_s, rows["time_s"][[0, -1]] + [0, 1e-6]))]
    times_s = times_s[np.isfinite(resample(rows["time_s"], rows["time_s"], times_s, MAX_POSE_GAP_S))]
    boxes_px, points = (
        resample(rows["time_s"], rows[name], times_s, MAX_POSE_GAP_S) for name in ("box_px", "keypoints")
    )
    x_m, y_m = project(np.linalg.inv(view.to_pixels), points[:, FEET, :2].mean(1)).T
    edges = dict(zip(("left_px", "top_px", "right_px", "bottom_px"), (boxes_px * np.tile(to_source, 2)).T))
    return {
        **timeline.columns(times_s),
        **edges,
        "role": "player",
        "side": court.SIDES[rows["side"][0]],
        "keypoints": points * [*to_source, 1],
        "racket_px": resample(rows["time_s"], rows["racket_px"], times_s, 0) * np.tile(to_source, 2),
        "x_m": x_m,
        "y_m": y_m,
    }


def _shot_columns(rally: Rally, view: View, timeline: Timeline) -> Columns:
    return timeline.columns(view.times_s[0] + np.array([hit.step for hit in rally.hits]) / RATE_HZ) | {
        "shot": np.arange(len(rally.hits)) + 1,
        "hitter": [court.SIDES[hit.side] for hit in rally.hits],
        "confidence": [hit.confidence for hit in rally.hits],
    }
