"""The public pose tracks stop before the shuttle comes down. Finish them by physics, after any of their shots."""

from dataclasses import dataclass, replace

import numpy as np

from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.physics import Arcs, aim, in_plane, in_space
from shotbook.pipeline.geometry import project
from shotbook.pipeline.lens import at_depth, whole_camera
from shotbook.pipeline.tracks import GRAVITY_M_S2, RATE_HZ, bridged
from shotbook.tune.badminton.track_noise import repeat_phase
from shotbook.tune.badminton.tracks import TRACK_SIZE_PX, TrackedRally

AFTER_S = np.arange(100) / RATE_HZ
MAX_KINK_PX = 8  # Between the track's last move and the flight's.


@dataclass(frozen=True)
class Ending:
    shots: int  # How many of the rally's are kept.
    step: int  # The last of the real track.
    flight_m: np.ndarray  # From there, a step apart, to below the floor.
    net_step: int | None = None  # Where the shot passed over the net.


class Finisher:
    def __init__(self, rally: TrackedRally) -> None:
        self.rally, self.camera = rally, whole_camera(rally.motion.to_pixels, TRACK_SIZE_PX)
        self.path_px = bridged(rally.motion.shuttle_px)
        self.repeat_phase = repeat_phase(rally.motion.shuttle_px)
        self.real, self.missed = self._real_ending(), self._missed_returns()

    def __call__(self, rng: np.random.Generator) -> TrackedRally:
        """The rally with its last shot flown to the floor, where it skids and rests. Poses stop where they did."""
        if not (self.real or self.missed):
            return self.rally
        real = self.real and (not self.missed or rng.random() < 0.55)
        ending = self.real if self.real and real else self.missed[rng.integers(len(self.missed))]
        hits, strokes = self.rally.hits[: ending.shots], self.rally.strokes[: ending.shots].copy()
        shuttle_px, flight_m = self.rally.motion.shuttle_px[: ending.step].copy(), ending.flight_m
        forward, netted = 1 - 2 * hits[-1, 1], False
        if ending.net_step and rng.random() < 0.55:
            netted = rng.random() < 0.9  # The others trickle over.
            shuttle_px, flight_m = self._into_net(ending.net_step, hits[-1, 0], -forward if netted else forward, rng)
        path_m, steps, landing_m = _to_rest(flight_m, rng)
        falling_px = project(self.camera, path_m)
        falling_px[((falling_px < 0) | (falling_px > TRACK_SIZE_PX)).any(1)] = np.nan
        falling_px[round(steps + rng.exponential(40)) :] = np.nan
        again = np.flatnonzero((np.arange(len(falling_px)) + len(shuttle_px)) % 6 == self.repeat_phase)
        falling_px[again[again > 0]] = falling_px[again[again > 0] - 1]
        strokes["places_m"][-1, -1] = landing_m
        inside = (court.outside_singles_by_m(landing_m) < 0).all()
        return replace(
            self.rally,
            motion=replace(self.rally.motion, shuttle_px=np.concatenate([shuttle_px, falling_px], dtype="f4")),
            hits=hits,
            strokes=strokes,
            ending=self.rally.ending if real else "net" if netted else "in" if inside else "out",
            down_step=len(shuttle_px) + steps,
        )

    def _real_ending(self) -> Ending | None:
        """Of the flights from the track's end to the labelled landing, the one that sets off most like the track."""
        (_, hitter_y_m), _, landing_m = self.rally.strokes["places_m"][-1]
        if np.isnan(hitter_y_m + landing_m.sum() + self.path_px[-1, 0]):
            return None
        shares, times_s = (grid.ravel() for grid in np.meshgrid(np.linspace(0.2, 1, 7), np.geomspace(0.07, 1.9, 12)))
        depths_m = hitter_y_m + shares * (landing_m[1] - hitter_y_m)
        starts_m = at_depth(self.camera, self.path_px[[-1] * len(shares)], depths_m)
        flights_m, misses_m = _flights(starts_m, np.r_[landing_m, 0], times_s)
        kinks_px = np.linalg.norm(project(self.camera, flights_m[:, 1]) - self._carried_on_px(-1), axis=1)
        if not (possible := (starts_m[:, 2] > 0.03) & (misses_m < 0.05)).any():
            return None
        return Ending(len(self.rally.hits), len(self.path_px) - 1, flights_m[possible][kinks_px[possible].argmin()])

    def _missed_returns(self) -> list[Ending]:
        """Each shot as it would have gone on, had the opponent missed it."""
        steps = self.rally.hits[:, 0].round().astype(int).clip(0, len(self.path_px) - 1)
        depths_m = np.r_[self.rally.strokes["places_m"][0, 0, 1], self.rally.strokes["places_m"][:-1, -1, 1]]
        starts, cuts = steps[:-1], steps[1:] - 3
        known = np.isfinite(depths_m[:-1] + depths_m[1:] + self.rally.motion.shuttle_px[cuts, 0])
        shots = np.flatnonzero(known & (cuts - starts > 6) & (cuts - starts < 80))
        starts, cuts = starts[shots], cuts[shots]
        starts_m = at_depth(self.camera, self.path_px[starts], depths_m[shots])
        cuts_m = at_depth(self.camera, self.path_px[cuts], 0.04 * depths_m[shots] + 0.96 * depths_m[shots + 1])
        times_s = (cuts - starts) / RATE_HZ
        whole_m, _ = _flights(starts_m, cuts_m, times_s)
        endings = []
        for shot, start, cut, flight_m in zip(shots, starts, cuts, whole_m):
            onward_m, crossing = flight_m[cut - start :], np.abs(flight_m[:, 1] - court.NET_Y_M).argmin()
            kink_px = np.linalg.norm(project(self.camera, onward_m[1]) - self._carried_on_px(cut))
            if kink_px < MAX_KINK_PX and onward_m[0, 2] > 0.05 > 0 > onward_m[-1, 2]:
                low = 2 < crossing <= cut - start and 1.2 < flight_m[crossing, 2] < 2.1
                endings.append(Ending(int(shot) + 1, cut, onward_m, start + crossing if low else None))
        return endings

    def _carried_on_px(self, step: int) -> np.ndarray:
        return self.path_px[step] + (self.path_px[step] - self.path_px[step - 3]) / 3

    def _into_net(
        self, step: int, hit_step: float, falls_y: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Bend the real flight down into the net, and let it drop."""
        touch_m = at_depth(self.camera, self.path_px[[step]], np.array([court.NET_Y_M]))[0]
        touch_m[2] = court.NET_CENTRE_HEIGHT_M - min(rng.exponential(0.15), 0.7)
        share = ((np.arange(step) - hit_step) / (step - hit_step)).clip(0)[:, None]
        bent_px = self.rally.motion.shuttle_px[:step] + share * (project(self.camera, touch_m) - self.path_px[step])
        drift_m_s = (self.path_px[step, 0] - self.path_px[step - 2, 0]) * rng.uniform(0, 0.06) + rng.normal(0, 0.15)
        heading_rad, launch = in_plane(
            np.zeros(3), np.array([drift_m_s, falls_y * rng.uniform(0, 0.8), rng.normal(0, 0.9)])
        )
        return bent_px, in_space(touch_m, heading_rad, Arcs(np.array([launch])).at(AFTER_S))


def _flights(starts_m: np.ndarray, ends_m: np.ndarray, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(flights, steps, 3) paths that reach the ends on time and go on, and by how much each misses its end."""
    heading_rad, goal_m = in_plane(starts_m, ends_m)
    arcs = Arcs(aim(goal_m + 1e-3, times_s))
    paths_m = in_space(starts_m, heading_rad, arcs.at(AFTER_S[:, None])).swapaxes(0, 1)
    return paths_m, np.abs(arcs.at(times_s) - goal_m)


def _to_rest(flight_m: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float, np.ndarray]:
    """The flight with a bounce and a skid at the floor, the step at which it gets there, and where."""
    below = max(1, int(np.argmax(flight_m[:, 2] < 0)))
    move_m = flight_m[below] - flight_m[below - 1]
    past = flight_m[below, 2] / move_m[2]
    landing_m = flight_m[below] - past * move_m
    since_s = (np.arange(rng.integers(8, 110)) + past) / RATE_HZ
    up_m_s, slowing_s = -move_m[2] * RATE_HZ * rng.uniform(0.08, 0.3), rng.uniform(0.12, 0.45)
    skid_m_s = move_m[:2] * RATE_HZ * rng.uniform(0.1, 0.65) + rng.normal(0, 0.45, 2)
    skid_m = skid_m_s * slowing_s * -np.expm1(-since_s / slowing_s)[:, None]
    bounce_m = (up_m_s * since_s - GRAVITY_M_S2 / 2 * since_s**2).clip(0) + 0.02
    return np.r_[flight_m[:below], landing_m + np.c_[skid_m, bounce_m]], below - past, landing_m[:2]
