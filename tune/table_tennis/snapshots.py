"""OpenTTGames' strokes, which come with no video: the ball's track, its bounces, and a pose at each contact."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from shotbook.models.skeleton import COCO_POINTS, KEYPOINTS
from shotbook.pipeline.geometry import resample
from shotbook.pipeline.places import walk
from shotbook.pipeline.sheets import read_sheet
from shotbook.pipeline.table_tennis import table
from shotbook.pipeline.table_tennis.flight import Flight
from shotbook.pipeline.table_tennis.names import TYPES
from shotbook.pipeline.table_tennis.rallies import Stroke
from shotbook.pipeline.table_tennis.swings import CONTACT, OFFSETS_S, swings_of
from shotbook.pipeline.tracks import RATE_HZ, bridged
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.table_tennis.labels import SIDE_OF, TYPE_INDEX, WING_INDEX, indices_of
from shotbook.tune.table_tennis.tracked import NamedSwing

SIZE_PX = (1920, 1080)
FRAMES_A_STEP = 120 / RATE_HZ
MAX_APART_STEPS = 50
POSE_COLUMNS = [f"{point}_{axis}" for point in KEYPOINTS[:COCO_POINTS] for axis in "xy"]


def find_snapshots(roots: list[Path]) -> Iterator[NamedSwing]:
    for path in walk(roots):
        if path.name == "poses.csv" and all(
            path.with_name(f"{name}.csv").exists() for name in ("strokes", "ball", "events")
        ):
            yield from _games(path.parent)


def _games(folder: Path) -> Iterator[NamedSwing]:
    keys, path = ["game", "frame"], folder / "strokes.csv"
    strokes = read_sheet(path, numbers=keys, text=["side", "wing", "technique"])
    poses = read_sheet(folder / "poses.csv", numbers=[*keys, "offset", *POSE_COLUMNS], text=["side"])
    ball, events = (
        read_sheet(folder / "ball.csv", numbers=[*keys, "x", "y"]),
        read_sheet(folder / "events.csv", numbers=keys, text=["event"]),
    )
    named = {"end": ("side", SIDE_OF), "wing": ("wing", WING_INDEX), "kind": ("technique", TYPE_INDEX)}
    strokes = strokes.assign(
        **{name: indices_of(path, strokes[column], names) for name, (column, names) in named.items()}
    )
    strokes = strokes.merge(poses[poses["offset"] == 0].drop_duplicates([*keys, "side"]), "left", [*keys, "side"])
    for game, rows in strokes.sort_values("frame").groupby("game"):
        seen = ball[(ball["game"] == game) & (ball["x"] > 0)].sort_values("frame")
        track = seen["frame"].to_numpy() / FRAMES_A_STEP, seen[["x", "y"]].to_numpy(float)
        bounces = np.sort(events.loc[(events["game"] == game) & (events["event"] == "bounce"), "frame"]) / FRAMES_A_STEP
        to_pixels = _table_under(resample(*track, bounces, 2))
        rows = rows.assign(step=rows["frame"] / FRAMES_A_STEP, serve=rows["kind"] == TYPES.index("serve"))
        for _, rally in rows.groupby((rows["serve"] | (rows["step"].diff() > MAX_APART_STEPS)).cumsum()):
            start = rally["step"].min() - RATE_HZ
            flight = Flight(
                bridged(resample(*track, np.arange(start, rally["step"].max() + 2 * RATE_HZ), 2)), to_pixels
            )
            poses_px = np.full((len(rally), len(OFFSETS_S), COCO_POINTS, 2), np.nan)
            poses_px[:, CONTACT] = rally[POSE_COLUMNS].to_numpy(float).reshape(-1, COCO_POINTS, 2) * SIZE_PX
            swings = swings_of(flight, _strokes(rally, bounces - start, start), list(poses_px))
            for swing, wing, kind in zip(swings, rally["wing"], rally["kind"]):
                if swing.posed:
                    yield NamedSwing(f"{group_of_file(path)}-{game:.0f}", swing, wing, kind)


def _table_under(bounces_px: np.ndarray) -> np.ndarray:
    """The set has no corners. But its camera is square on to the table's side, and the bounces cover the top."""
    (left, top), (right, bottom) = np.nanquantile(bounces_px, [0.005, 0.995], axis=0)
    far, near = ((left + right) / 2 + np.array([-1, 1]) * (right - left) * share for share in (0.44, 0.56))
    return table.from_outline(np.array([(near[0], bottom), (far[0], top), (far[1], top), (near[1], bottom)]))


def _strokes(rally: pd.DataFrame, bounces: np.ndarray, start: float) -> list[Stroke]:
    strokes, steps = [], rally["step"].to_numpy() - start
    for step, following, side, serve in zip(
        steps, [*steps[1:], steps[-1] + 0.7 * RATE_HZ], rally["end"], rally["serve"]
    ):
        before, after = (
            bounces[(bounces < step) & (bounces > step - RATE_HZ)],
            bounces[(bounces > step) & (bounces < following)],
        )
        from_step = before[-1] if len(before) and not serve else np.nan
        strokes.append(Stroke(step, side, serve, 1.0, from_step, after[int(serve)] if len(after) > serve else np.nan))
    return strokes
