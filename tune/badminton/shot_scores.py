"""Score what is said of each shot: from video as the CoachAI challenge does, and from tracks at labelled hits."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from shotbook.pipeline.badminton.coachai import FLAG_COLUMNS, to_sheet
from shotbook.pipeline.badminton.finding import hand_log_odds
from shotbook.pipeline.badminton.heads import Heads
from shotbook.pipeline.badminton.names import FLAGS, SUBTYPE_IS
from shotbook.pipeline.badminton.plays import by_role, second_opinion
from shotbook.pipeline.badminton.sequence import SHARE
from shotbook.pipeline.geometry import project
from shotbook.pipeline.tracks import RATE_HZ
from shotbook.tune.badminton.rallies import Clip
from shotbook.tune.badminton.shots import hit_rows, places_px
from shotbook.tune.badminton.tracks import TrackedRally
from shotbook.tune.figures import Figure, groups_of
from shotbook.tune.metrics import HIT_TOLERANCE_FRAMES, calibration_error, hit_pairs

CLASS_COLUMNS = {"type": "BallType", **FLAG_COLUMNS}
# The challenge's rules give the 0.1 for a right count and for a right frame. These weights are as its entrants
# report them, with no written source.
POINTS = {"Hitter": 0.1, "BallHeight": 0.1, "Backhand": 0.05, "RoundHead": 0.05, "BallType": 0.2, "Winner": 0.1}
PLACE_POINTS, PLACE_TOLERANCES_PX = np.array([0.05, 0.05, 0.1]), np.array([10, 10, 6])
MAX_RALLY_END_APART_S = 3.0


def _same(found: pd.Series, true: pd.Series) -> np.ndarray:
    """No answer is a wrong one."""
    return found.to_numpy(object, na_value=np.nan) == true.to_numpy(object, na_value=np.nan)


def _misses_px(found: pd.DataFrame, true: pd.DataFrame, height_px: int) -> np.ndarray:
    """(shots, PLACES) at 720p: infinite with no answer, and NaN with no label."""
    found_px = np.nan_to_num(places_px(found), nan=np.inf, posinf=np.inf)
    return np.linalg.norm(found_px - places_px(true), axis=-1) * 720 / height_px


def challenge_score(found: pd.DataFrame, true: pd.DataFrame, height_px: int = 720) -> float:
    """Of one clip, from two sheets in the challenge's columns."""
    if len(found) != len(true):
        return 0.0
    points = 0.1 + sum(worth * _same(found[name], true[name]) for name, worth in POINTS.items())
    points = points + (_misses_px(found, true, height_px) < PLACE_TOLERANCES_PX) @ PLACE_POINTS
    on_time = np.abs(found["HitFrame"].to_numpy() - true["HitFrame"].to_numpy()) <= HIT_TOLERANCE_FRAMES
    return 0.1 + float(np.mean(points * on_time))


def video_figures(results: Sequence[tuple[Clip, pd.DataFrame]]) -> Iterator[Figure]:
    """From each clip's `shots`. A target is scored on the labelled hits that were found in time."""
    classes: dict[str, list[np.ndarray]] = {name: [] for name in CLASS_COLUMNS}
    misses_px, winners, scores = [], [], []
    for clip, shots in results:
        assert clip.shots is not None
        sheet, true = to_sheet(shots), clip.shots
        ours, theirs = hit_pairs(np.c_[shots["frame"], shots["hitter"] == "near"], hit_rows(true))
        for name, column in CLASS_COLUMNS.items():
            right = _same(sheet[column].iloc[ours], true[column].iloc[theirs])
            confidences = shots[f"{name}_confidence"].iloc[ours].fillna(0)
            classes[name].append(np.c_[right, confidences][true[column].iloc[theirs].notna()])
        misses_px.append(_misses_px(sheet.iloc[ours], true.iloc[theirs], clip.video.height_px))
        ends = sheet[shots["rally"] != shots["rally"].shift(-1)]
        for frame, winner in true[true["Winner"].isin(["A", "B"])][["HitFrame", "Winner"]].to_numpy():
            apart_s = (ends["HitFrame"] - frame).abs() / clip.video.header_fps
            winners.append(apart_s.min() < MAX_RALLY_END_APART_S and ends["Winner"][apart_s.idxmin()] == winner)
        if len(true) and true["BallType"].notna().any():
            scores.append(challenge_score(sheet, true, clip.video.height_px))
    groups = groups_of(results)
    yield from _figures(classes, misses_px, groups)
    if winners:
        yield Figure("winner_accuracy", float(np.mean(winners)), f"{len(winners)} rallies", groups)
    if scores:
        yield Figure("challenge_score", float(np.mean(scores)), f"{len(scores)} clips", groups)


def track_figures(rallies: Sequence[TrackedRally], heads: Heads) -> Iterator[Figure]:
    """With the hits given. The racket hands are ours, and are scored against those that the wrists vote for."""
    classes: dict[str, list[np.ndarray]] = {name: [] for name in ("type", "subtype", *FLAGS, "racket_hand_vs_wrists")}
    misses_px = []

    def add(name: str, chances: np.ndarray, allowed: np.ndarray) -> None:
        labelled = (allowed.sum(1) == 1) & np.isfinite(chances[:, 0])
        classes[name].append(np.c_[chances.argmax(1) == allowed.argmax(1), chances.max(1)][labelled])

    for rally in rallies:
        motion, strokes, sides = rally.motion, rally.strokes, rally.hits[:, 1].astype(int)
        logits = heads.finder.logits(motion)
        left_handed = 1 / (1 + np.exp([-hand_log_odds(logits, side, slice(None)) for side in (0, 1)]))
        answers = heads.reader.answers(motion, rally.hits.clip(0, len(motion.shuttle_px) - 1), left_handed)
        players_m = by_role(project(np.linalg.inv(motion.to_pixels), answers["players_px"]), sides)
        places_m = np.concatenate([players_m, np.r_[answers["floor_m"][1:], [[np.nan, np.nan]]][:, None]], 1)
        subtypes = answers["subtype"]
        if heads.sequencer:
            opinions = heads.sequencer.chances(rally.hits[:, 0] / RATE_HZ, sides, places_m, answers["above_net"][:, 1])
            subtypes = second_opinion(subtypes, opinions, SHARE)
        add("subtype", subtypes, strokes["subtypes"])
        add("type", subtypes @ SUBTYPE_IS, strokes["subtypes"] @ SUBTYPE_IS)
        for name, flags in zip(FLAGS, strokes["flags"].T):
            add(name, answers[name], flags[:, None] == [0, 1])
        add("racket_hand_vs_wrists", np.c_[1 - left_handed, left_handed], rally.left_handed[:, None] == [0, 1])
        found_px, true_px = (project(motion.to_pixels, points_m) for points_m in (places_m, strokes["places_m"]))
        misses_px.append(np.linalg.norm(found_px - true_px, axis=-1))
    yield from _figures(classes, misses_px, frozenset(rally.group for rally in rallies))


def _figures(
    classes: dict[str, list[np.ndarray]], misses_px: list[np.ndarray], groups: frozenset[str]
) -> Iterator[Figure]:
    for name, rows in classes.items():
        right, confidences = np.concatenate(rows).T
        if len(right):
            yield Figure(f"{name}_accuracy", float(right.mean()), f"{len(right)} labels", groups)
            yield Figure(
                f"{name}_calibration_error", calibration_error(right, confidences), f"{len(right)} labels", groups
            )
    for name, errors_px in zip(("position", "landing"), np.split(np.concatenate(misses_px), [2], 1)):
        if len(errors_px := errors_px[~np.isnan(errors_px)]):
            yield Figure(f"{name}_error_median_px", float(np.median(errors_px)), f"{len(errors_px)} labels", groups)
