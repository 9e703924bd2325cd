"""Score the football analysis, through the code that `analyze` runs."""

import contextlib
import io
from collections.abc import Iterator
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from shotbook import ShotbookError
from shotbook.models.device import best_device
from shotbook.pipeline.columns import EDGES
from shotbook.pipeline.football import BALL, ROLES
from shotbook.pipeline.football.calibrate import Calibrator
from shotbook.pipeline.football.detect import Detector
from shotbook.pipeline.football.seen import FRESH_SCORE
from shotbook.pipeline.football.shirts import NumberReader
from shotbook.pipeline.geometry import box_iou
from shotbook.tune.figures import Figure, groups_of
from shotbook.tune.football.labels import TrackedClip, find_boxes, find_numbers, find_pitches, find_tracked
from shotbook.tune.labels.groups import in_groups
from shotbook.tune.labels.videos import probe_labelled
from shotbook.tune.metrics import Counts, box_counts, box_pairs
from shotbook.tune.recipes.pitch import landmark_errors_m
from shotbook.tune.scoring import Scorer, accuracy_figures, f1_figures, share_figure

BALL_TOLERANCE_SHARE = 0.008  # Of the picture's width.


class FootballScorer(Scorer):
    @cached_property
    def _sets(self) -> list[list[Any]]:
        found: list[list[Any]] = [find(self.roots) for find in (find_boxes, find_pitches, find_numbers, find_tracked)]
        self.chosen([item for items in found for item in items], "football labels")
        return [[item for item in items if not self.groups or in_groups(item.group, self.groups)] for items in found]

    def _needed(self, kind: int, what: str) -> list[Any]:
        if not self._sets[kind]:
            raise ShotbookError(f"{', '.join(map(str, self.roots))}: no {what} found in these groups")
        return self._sets[kind]

    def football(self) -> Iterator[Figure]:
        (pictures, pitches, numbers, clips), analyse = self._sets, self.analyser("football")
        counts, roles = [], list[tuple[Any, tuple[int, int]]]()
        for picture in pictures:
            found, true = (
                analyse(probe_labelled(picture.path))("people"),
                picture.boxes_px[picture.boxes_px[:, 4] != BALL],
            )
            ours, theirs = box_pairs(found[EDGES].to_numpy(), true)
            counts.append((picture, Counts(len(ours), len(found), len(true))))
            roles += [
                (picture, (int(kind), ROLES.index(role))) for kind, role in zip(true[theirs, 4], found.role[ours])
            ]
        yield from f1_figures("people", counts, "people", "pictures")
        yield from accuracy_figures("role", roles, ROLES, "people")
        yield from self.pitch() if pitches else ()
        yield from self.numbers() if numbers else ()
        for clip in clips:
            tables = analyse(probe_labelled(clip.path))
            yield from clip_figures(clip, tables("people"), tables("ball"), probe_labelled(clip.path).width_px)

    def footballers(self) -> Iterator[Figure]:
        detect, counts = Detector(self.weights["footballers"], best_device()), []
        for picture in self._needed(0, "pictures with boxes"):
            found, true = detect(picture.rgb())[0], picture.boxes_px
            counts.append((picture, box_counts(found[found[:, 4] > FRESH_SCORE], true[true[:, 4] != BALL])))
        return f1_figures("people", counts, "people", "pictures")

    def pitch(self) -> Iterator[Figure]:
        calibrator = Calibrator(self.weights["pitch"], best_device())
        results = [(view, landmark_errors_m(calibrator, view)) for view in self._needed(1, "pitch landmarks")]
        known = [errors_m for _, errors_m in results if np.isfinite(errors_m).all()]
        groups, errors_m = groups_of(results), np.concatenate([[], *known])
        yield Figure("calibrated_share", len(known) / len(results), f"{len(known)} of {len(results)} pictures", groups)
        for name, share in {"median": 0.5, "90th_percentile": 0.9}.items() if known else ():
            yield Figure(f"{name}_error_m", float(np.quantile(errors_m, share)), f"{len(errors_m)} landmarks", groups)

    def numbers(self) -> Iterator[Figure]:
        crops = self._needed(2, "crops of shirt numbers")
        found = NumberReader(self.weights["numbers"], best_device()).read([crop.rgb for crop in crops])[0]
        yield share_figure(
            "crop_accuracy", found == [crop.number for crop in crops], "crops", {crop.group for crop in crops}
        )


def clip_figures(clip: TrackedClip, people: pd.DataFrame, ball: pd.DataFrame, width_px: int) -> Iterator[Figure]:
    labelled, groups = pd.DataFrame(clip.boxes, columns=["frame", "true_track", *EDGES]), {clip.group}
    labelled = labelled.join(clip.tracks.add_prefix("true_"), on="true_track")
    true, true_ball = (labelled[(labelled["true_role"].str.lower() == "ball") == kind] for kind in (False, True))
    frames = [(true[true["frame"] == frame], people[people["frame"] == frame]) for frame in true["frame"].unique()]
    pairs = []
    for theirs, ours in frames:
        found_at, true_at = box_pairs(ours[EDGES].to_numpy(), theirs[EDGES].to_numpy())
        pairs.append(
            ours.iloc[found_at].reset_index().join(theirs.iloc[true_at].filter(like="true_").reset_index(drop=True))
        )
    matched, found = pd.concat(pairs), sum(len(ours) for _, ours in frames)
    yield from f1_figures("tracked_people", [(clip, Counts(len(matched), found, len(true)))], "boxes", "clip")
    yield from _hota_figures(frames, frozenset(groups))
    yield share_figure("tracked_role_accuracy", matched["role"] == matched["true_role"].str.lower(), "boxes", groups)

    sided = matched.dropna(subset="true_team")
    ours, theirs = pd.factorize(sided["team"])[0], pd.factorize(sided["true_team"])[0]
    yield share_figure("team_accuracy", max(ours == theirs, ours == 1 - theirs, key=sum), "boxes", groups)

    # A track stands for the person whom it covers most.
    owners = matched.groupby("track").agg({"true_track": lambda tracks: tracks.mode()[0], "number": "first"})
    numbered = owners.join(clip.tracks["jersey"], on="true_track").dropna()
    yield share_figure("track_number_accuracy", numbered["number"] == numbered["jersey"], "tracks", groups)
    wearers = clip.tracks["jersey"].dropna().index
    yield share_figure("numbered_share", wearers.isin(numbered["true_track"]), "numbered players", groups)

    both = true_ball.merge(ball, on="frame")
    errors_px = np.hypot(*(both[EDGES].to_numpy().reshape(-1, 2, 2).mean(1) - both[["x_px", "y_px"]].to_numpy()).T)
    counts = Counts(int(np.sum(errors_px < BALL_TOLERANCE_SHARE * width_px)), len(ball), len(true_ball))
    yield from f1_figures("ball", [(clip, counts)] * bool(len(true_ball)), "positions", "clip")


def _hota_figures(frames: list[tuple[pd.DataFrame, pd.DataFrame]], groups: frozenset[str]) -> Iterator[Figure]:
    if not find_spec("trackeval"):
        yield Figure("hota", None, "needs `pip install --no-deps trackeval`", groups)
        return
    with contextlib.redirect_stdout(io.StringIO()):  # It lists the data sets that it cannot read.
        from trackeval.metrics import HOTA
    data: dict[str, Any] = {
        "similarity_scores": [box_iou(*(rows[EDGES].to_numpy(float) for rows in frame)) for frame in frames]
    }
    for side, column, parts in zip(("gt", "tracker"), ("true_track", "track"), zip(*frames)):
        ids = np.unique(everything := np.concatenate([rows[column] for rows in parts]))
        data[f"{side}_ids"] = [np.searchsorted(ids, rows[column]) for rows in parts]
        data |= {f"num_{side}_ids": len(ids), f"num_{side}_dets": len(everything)}
    scores = HOTA().eval_sequence(data)
    for name, key in {"hota": "HOTA", "hota_detection": "DetA", "hota_association": "AssA"}.items():
        yield Figure(name, float(scores[key].mean()), f"{data['num_gt_ids']} people, {len(frames)} frames", groups)
