"""A scripted match as perception would give it, with no pictures in between."""

import numpy as np

from shotbook.models.skeleton import KEYPOINTS, box_around
from shotbook.pipeline import seen
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.badminton.simulator.match import Match
from shotbook.pipeline.geometry import project
from shotbook.pipeline.seen import SIGHTING
from shotbook.pipeline.sports import Seen


def true_perception(match: Match, camera: Camera) -> Seen:
    times_s = np.arange(len(match.shuttle_m)) / match.fps
    courts, sightings = np.zeros(len(times_s), seen.COURT), np.zeros(len(times_s), SIGHTING)
    courts["time_s"] = sightings["time_s"] = times_s
    courts["to_pixels"], courts["on_paint"] = camera.floor_to_pixels, True
    courts["net_px"] = project(camera.matrix, court.net_top_m(2))
    shuttle_px = project(camera.matrix, match.shuttle_m)
    in_picture = ((shuttle_px >= 0) & (shuttle_px < camera.size_px)).all(1)
    sightings["candidates"][in_picture, 0] = np.c_[shuttle_px, np.ones(len(times_s))][in_picture]

    players: np.ndarray = np.zeros(match.bodies_m.shape[:2], seen.PLAYER)
    players["time_s"], players["track"] = times_s[:, None], np.arange(players.shape[1])
    players["side"], players["racket_px"] = players["track"] % 2, np.nan
    players["keypoints"][..., :2] = project(camera.matrix, match.bodies_m[:, :, : len(KEYPOINTS)])
    players = players.ravel()
    players["box_px"] = [box_around(points[:, :2]) for points in players["keypoints"]]
    return {"courts": courts, "ball": sightings, "players": players}
