"""Show a tracked rally from another camera. The labelled venues have a dozen between them, all much alike."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from shotbook.models.skeleton import ANKLES
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.motion import Motion
from shotbook.pipeline.badminton.physics import TERMINAL_SPEED_M_S
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.geometry import project
from shotbook.pipeline.lens import at_depth, whole_camera
from shotbook.pipeline.tracks import GRAVITY_M_S2, bridged
from shotbook.tune.badminton.tracks import TRACK_SIZE_PX, TrackedRally

DRAG_LENGTH_M = TERMINAL_SPEED_M_S**2 / GRAVITY_M_S2


def random_camera(rng: np.random.Generator, in_a_hall: bool) -> Camera:
    """A broadcast's is far off and square on. A hall's is near, and may be low or in a corner."""
    behind_m = rng.uniform(2.5, 9) if in_a_hall else rng.uniform(8, 30)
    height_m = rng.uniform(1.5, 5) if in_a_hall else (behind_m + court.NET_Y_M) * np.tan(rng.uniform(0.2, 0.55))
    return Camera(
        (court.WIDTH_M / 2 + rng.normal(0, 2.5 if in_a_hall else 1), court.LENGTH_M + behind_m, height_m),
        (court.WIDTH_M / 2, court.NET_Y_M, rng.uniform(0.3, 1.8)),
        float(np.hypot(behind_m + court.NET_Y_M, height_m) * rng.uniform(70, 95)),
    )


def refilmed(rally: TrackedRally, camera: Camera) -> TrackedRally:
    """Players are taken as flat and upright. The shuttle's depth goes from label to label, slowing as drag makes it."""
    motion, places_m = rally.motion, rally.strokes["places_m"]
    steps, old = np.arange(len(motion.shuttle_px)), whole_camera(motion.to_pixels, TRACK_SIZE_PX)
    knots, depths_m = np.r_[rally.hits[:, 0], rally.down_step], np.r_[places_m[0, 0, 1], places_m[:, -1, 1]]
    if np.isnan(knots + depths_m).any() or (np.diff(knots) <= 0).any():
        return rally
    flight, share = np.divmod(np.interp(steps, knots, np.arange(len(knots))).clip(max=len(knots) - 1.0001), 1)
    start_m, travel_m = depths_m[flight.astype(int)], np.diff(depths_m)[flight.astype(int)]
    gone_m = DRAG_LENGTH_M * np.log1p(share * np.expm1(1.3 * np.abs(travel_m) / DRAG_LENGTH_M)) / 1.3
    depth_m = start_m + np.sign(travel_m) * gone_m
    resting = steps > rally.down_step
    depth_m[resting] = project(np.linalg.inv(motion.to_pixels), motion.shuttle_px[resting])[:, 1].clip(-3, 15)
    shuttle_px = project(camera.matrix, at_depth(old, motion.shuttle_px, depth_m))
    shuttle_px[~((shuttle_px >= 0) & (shuttle_px < camera.size_px)).all(1)] = np.nan

    # The lower foot is the one on the floor, and smoothing takes most of a jump out.
    feet_y_m = project(np.linalg.inv(motion.to_pixels), motion.poses_px[:, :, ANKLES])[..., 1].max(-1)
    feet_y_m = gaussian_filter1d(bridged(feet_y_m), 5, axis=0).clip(-3, 14.5) + 0.2
    points = motion.poses_px.shape[2]
    bodies_m = at_depth(old, motion.poses_px.reshape(-1, 2), feet_y_m.repeat(points))
    poses_px = project(camera.matrix, bodies_m).reshape(motion.poses_px.shape)
    return replace(rally, motion=Motion(shuttle_px.astype("f4"), poses_px.astype("f4"), camera.floor_to_pixels))
