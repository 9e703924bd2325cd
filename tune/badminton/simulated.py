"""Write simulated matches in the formats of the real labelled sets, so that the same readers take them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shotbook.models.skeleton import KEYPOINTS, box_around
from shotbook.pipeline.badminton.coachai import to_sheet
from shotbook.pipeline.badminton.court import CORNERS_M, POST_HEIGHT_M, SIDES
from shotbook.pipeline.badminton.names import FLAGS, PLACES
from shotbook.pipeline.badminton.simulator.camera import Camera, random_end_camera
from shotbook.pipeline.badminton.simulator.figure import RACKET
from shotbook.pipeline.badminton.simulator.match import Match, script_match
from shotbook.pipeline.badminton.simulator.render import Renderer
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.geometry import project
from shotbook.tune.badminton.rallies import CORNER_COLUMNS
from shotbook.tune.labels.coco import CocoWriter
from shotbook.tune.labels.groups import SIMULATED

PICTURE_EVERY = 17


def write_simulated_set(out: Path, clips: int, rallies: int, seed: int, camera: Camera | None, fps: float) -> None:
    people = CocoWriter(out / "people", "Simulated")
    rows = []
    for number in range(clips):
        rng = np.random.default_rng([seed, number])
        name = f"simulated_{seed}_{number:03d}"
        renderer = Renderer(camera or random_end_camera(rng), rng)
        match = script_match(rng, rallies, fps)
        write_video(out / f"{name}.mp4", _frames_and_people(renderer, match, people), fps)

        shuttle_px = project(renderer.matrix, match.shuttle_m)
        seen = ((shuttle_px >= 0) & (shuttle_px < renderer.camera.size_px)).all(1)
        x_px, y_px = np.where(seen, shuttle_px.T, 0).round(1)
        ball = pd.DataFrame({"Visibility": seen.astype(int), "X": x_px, "Y": y_px})
        ball.to_csv(out / f"{name}_ball.csv", index_label="Frame")
        to_sheet(true_shots(match, renderer.camera)).to_csv(out / f"{name}_S2.csv", index=False)
        corners_px = project(renderer.camera.floor_to_pixels, CORNERS_M).ravel()
        rows.append({"clip": name, "venue": SIMULATED, **dict(zip(CORNER_COLUMNS, corners_px))})
    people.save()
    pd.DataFrame(rows)[["clip", "venue"]].to_csv(out / "clips.csv", index=False)
    pd.DataFrame(rows)[["clip", *CORNER_COLUMNS]].to_csv(out / "court_corners.csv", index=False)


def true_shots(match: Match, camera: Camera) -> pd.DataFrame:
    """As rows of the `shots` table. A stick figure has no grip, so backhand and round-head are unknown."""
    rows: list[dict[str, Any]] = []
    for hit, following in zip(match.hits, [*match.hits[1:], None]):
        frame, last = round(hit.time_s * match.fps), not following or following.rally != hit.rally
        toes_m = match.bodies_m[frame, [hit.side, 1 - hit.side], KEYPOINTS.index("right_toe"), :2]
        places_px = project(camera.floor_to_pixels, np.r_[toes_m, [hit.landing_m]])
        rows.append(
            {
                "shot": 1 + sum(earlier.rally == hit.rally for earlier in match.hits[: len(rows)]),
                "frame": frame,
                "hitter": SIDES[hit.side],
                "type": hit.stroke,
                **dict.fromkeys(FLAGS),
                "above_net": hit.contact_m[2] > POST_HEIGHT_M,
                **dict(zip((f"{name}_{axis}_px" for name in PLACES for axis in "xy"), places_px.ravel())),
                "outcome": "continued" if not last else "winner" if match.endings[hit.rally - 1] == "in" else "error",
            }
        )
    return pd.DataFrame(rows)


def _frames_and_people(renderer: Renderer, match: Match, people: CocoWriter) -> Iterator[tuple[float, np.ndarray]]:
    for index, rgb in enumerate(renderer.frames(match)):
        if index % PICTURE_EVERY == 0:
            people.add_picture(rgb, SIMULATED)
            for body_m in renderer.officials_m:
                people.add_box(box_around(project(renderer.matrix, body_m[:RACKET])))
            for body_px in project(renderer.matrix, match.bodies_m[index]):
                box = box_around(body_px[:RACKET])
                people.add_box(box, keypoints=body_px[:RACKET])
                half_px = 0.09 * (box[3] - box[1])
                people.add_box(np.r_[body_px[RACKET] - half_px, body_px[RACKET] + half_px], racket=True)
        yield index / match.fps, rgb
