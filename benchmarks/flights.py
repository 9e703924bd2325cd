"""How well the flight fit measures speed: against the simulator's truth, and for sense on real tracks.

python benchmarks/flights.py [FOLDER_OF_LABELLED_CLIPS]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from shotbook.models.weights import choose_weights
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.court import GROUND
from shotbook.pipeline.badminton.heads import Heads
from shotbook.pipeline.badminton.names import ENDINGS
from shotbook.pipeline.badminton.perceive import Perceiver
from shotbook.pipeline.badminton.plays import Play
from shotbook.pipeline.badminton.sharpening import fit_play
from shotbook.pipeline.badminton.simulator.camera import random_end_camera
from shotbook.pipeline.badminton.simulator.match import script_match
from shotbook.pipeline.badminton.simulator.tracks import true_perception
from shotbook.pipeline.geometry import project
from shotbook.pipeline.segments import perceive_video
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.tables import FLIGHT_COLUMNS, build_table
from shotbook.pipeline.views import join_views
from shotbook.tune.badminton.rallies import find_clips

RALLIES = 150
FPS = 25
TRACK_PX, MISSED, FALSE = 2.0, 0.1, 0.02
CORNER_PX = 1.5
HIT_S = 0.025
FLOOR_M = (0.15, 0.4)


def simulated(seed: int) -> Iterator[dict[str, float | str]]:
    """Every input to the fit has an error of about the size that it has on real footage."""
    rng = np.random.default_rng([2027, seed])
    camera, match = random_end_camera(rng), script_match(rng, 1, FPS)
    seen = true_perception(match, camera)
    corners_px = project(camera.floor_to_pixels, court.CORNERS_M) + rng.normal(0, CORNER_PX, (4, 2))
    seen["courts"]["to_pixels"] = court.from_corners(corners_px)
    seen["courts"]["net_px"] += rng.normal(0, CORNER_PX, (2, 2))
    (view,) = join_views(seen, camera.size_px, GROUND)
    frames, hits = len(view.times_s), match.hits
    errors_px = rng.normal(0, np.where(rng.random((frames, 1)) < FALSE, 40, TRACK_PX), (frames, 2))
    view = replace(view, ball_px=view.ball_px + errors_px, observed=view.observed & (rng.random(frames) > MISSED))

    down_s = view.times_s[(view.times_s > hits[-1].time_s) & (match.shuttle_m[:, 2] < 0.031)][0] - 0.5 / FPS
    times_s = np.array([hit.time_s for hit in hits]) + rng.normal(0, HIT_S, len(hits))
    sides = np.array([hit.side for hit in hits])
    play = Play(view, times_s, sides, np.ones(len(hits)), np.ones((len(hits), 2), int), True, down_s, 1.0, down_s)
    play.floor_spreads_m = np.r_[np.tile(FLOOR_M, (len(hits), 1)), [np.divide(FLOOR_M, 3)]]
    play.floor_m = rng.normal([hits[0].contact_m[:2], *(hit.landing_m for hit in hits)], play.floor_spreads_m)
    play.chances = {"ending": np.array([ENDINGS]) == match.endings[0], "above_net": np.full((len(hits), 2), 0.5)}
    fit_play(play)
    for index, hit in enumerate(hits):
        measures = play.flights[index].measures() if index in play.flights else {}
        yield {"type": hit.stroke, "true_kmh": hit.speed_m_s * 3.6, "true_height_m": hit.contact_m[2], **measures}


def report_simulated() -> None:
    shots = pd.DataFrame(shot for seed in range(RALLIES) for shot in simulated(seed))
    fitted = shots["speed_kmh"].notna()
    shots["fitted"], shots["speed_error"] = fitted, (shots["speed_kmh"] / shots["true_kmh"] - 1).abs()
    shots["in_interval"] = (shots["true_kmh"].between(shots["speed_low_kmh"], shots["speed_high_kmh"]) * 1.0)[fitted]
    shots["height_error_m"] = (shots["contact_height_m"] - shots["true_height_m"]).abs()
    how = {"true_kmh": "median", "fitted": "mean", "speed_error": "median", "in_interval": "mean"}
    by_type = pd.concat([shots, shots.assign(type="all")]).groupby("type")
    print(f"Simulated, at {FPS} fps:")
    print(by_type.agg(how | {"height_error_m": "median"}).assign(shots=by_type.size()).round(3).to_string())


def report_real(folder: Path) -> None:
    weights = choose_weights(Sport("badminton").models(), [])
    perceiver, heads = Perceiver(weights), Heads(weights)
    batches = []
    for clip in find_clips([folder]):
        batches += heads(clip.video, *perceive_video(clip.video, perceiver)[:2]).batches.get("shots", [])
    shots = build_table("shots", batches, {}).to_pandas()
    by_type = pd.concat([shots, shots.assign(type="all")]).groupby("type")
    speeds = by_type["speed_kmh"].agg(["size", "count", "min", "max"])
    print("Real, with medians:")
    print(speeds.join(by_type[list(FLIGHT_COLUMNS)].median()).astype(float).round(2).to_string())


if __name__ == "__main__":
    report_simulated()
    for name in sys.argv[1:]:
        report_real(Path(name))
