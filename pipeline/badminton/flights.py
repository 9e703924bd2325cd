"""Fit a rally's flights in three dimensions to the shuttle's track in one camera.

One camera cannot see depth. Gravity and drag supply it, with the rule that each flight ends where the next
begins, and a rough idea of where on the floor each contact was. All flights of a rally are fitted together.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.physics import TERMINAL_SPEED_M_S, Arcs, aim, in_plane, in_space
from shotbook.pipeline.geometry import project
from shotbook.pipeline.lens import at_depth

# A contact's parameters. The first four are what the caller has an idea of.
TIME, X, Y, Z, LOG_SPEED, ELEVATION, HEADING, LOG_TERMINAL = range(8)
PLACE = slice(X, Z + 1)
HIT_SPREAD_S = 0.025
TERMINAL_SPREAD = 0.05  # Shuttles and halls differ, and a sliced shot drags more.
JOIN_SPREAD_M = 0.08
TRACK_SPREAD_PX = 2.5
BLUR_S = 0.005  # A fast shuttle is a streak, and is seen anywhere along it.
OUTLIER_SPREADS = 2.5
# Every spread starts out wider, so that a poor first guess does not take the whole track for outliers.
LENIENCIES = (5, 1)
MAX_ROUNDS = 20
FLIGHTS_AT_ONCE = 24  # The cost of a fit is cubic in its flights.
MIN_SIGHTINGS = 5
MIN_EXPLAINED = 0.7
MAX_SPEED_SPREAD = 0.25
MAX_SPEED_M_S = 140.0  # A little past the fastest smash measured in a match.
SPREADS_IN_90_PERCENT = 1.645


@dataclass(frozen=True)
class Flight:
    start: np.ndarray  # The contact's parameters, as fitted.
    spreads: np.ndarray  # Their standard deviations.
    end: np.ndarray  # Time and place.
    good: bool  # Whether it explains the track, and pins the speed down.

    def path_m(self, after_s: np.ndarray) -> np.ndarray:
        """Where the shuttle is, or would be if nothing stopped it."""
        return in_space(self.start[PLACE], self.start[HEADING], _arcs(self.start[None]).at(after_s))

    def measures(self) -> dict[str, float]:
        path_m = self.path_m(np.linspace(0, 2, 250) * (self.end[TIME] - self.start[TIME]))
        towards_m = (path_m[:, 1] - court.NET_Y_M) * np.sign(court.NET_Y_M - path_m[0, 1])
        x_m, z_m = (np.interp(0, towards_m, path_m[:, axis], np.nan, np.nan) for axis in (0, 2))
        reach = SPREADS_IN_90_PERCENT * self.spreads[LOG_SPEED] * np.array([0, -1, 1])
        speeds_kmh = 3.6 * np.exp(self.start[LOG_SPEED] + reach).clip(max=MAX_SPEED_M_S)
        return dict(zip(("speed_kmh", "speed_low_kmh", "speed_high_kmh"), speeds_kmh)) | {
            "contact_height_m": self.start[Z],
            "apex_m": path_m[: len(path_m) // 2, 2].max(),
            "net_clearance_m": z_m - np.interp(x_m, *court.net_top_m(9)[:, ::2].T) if z_m > 0 else np.nan,
        }


def fit_flights(
    camera: np.ndarray, times_s: np.ndarray, points_px: np.ndarray, ideas: np.ndarray, spreads: np.ndarray
) -> list[Flight]:
    """`ideas` has a row of time, x, y and z for each contact and one for the end, each with its `spreads`.

    `times_s` and `points_px` are the shuttle's sightings, in order.
    """
    flights = []
    for first in range(0, len(ideas) - 1, FLIGHTS_AT_ONCE):
        # A flight on either side is fitted too, to hold the ends.
        span = slice(max(0, first - 1), first + FLIGHTS_AT_ONCE + 2)
        seen = slice(*np.searchsorted(times_s, ideas[span][[0, -1], TIME] + [0.03, -0.015]))
        fitted = _Fit(camera, times_s[seen], points_px[seen], ideas[span], spreads[span]).solve()
        flights += fitted[first - span.start :][:FLIGHTS_AT_ONCE]
    return flights


def _arcs(contacts: np.ndarray) -> Arcs:
    return Arcs(np.exp(contacts[..., LOG_SPEED] + 1j * contacts[..., ELEVATION]), np.exp(contacts[..., LOG_TERMINAL]))


class _Fit:
    """Levenberg-Marquardt with a Cauchy loss. scipy's would integrate the flights once for every parameter."""

    def __init__(
        self, camera: np.ndarray, times_s: np.ndarray, points_px: np.ndarray, ideas: np.ndarray, spreads: np.ndarray
    ) -> None:
        self.camera, self.times_s, self.points_px = camera, times_s, points_px
        places_m = ideas[:, PLACE].copy()
        speeds_px_s = np.zeros(len(times_s))
        if len(times_s) > 1:
            speeds_px_s = np.linalg.norm(np.gradient(points_px, times_s, axis=0), axis=1).clip(max=4000)
            contacts_px = np.stack([np.interp(ideas[:, TIME], times_s, axis) for axis in points_px.T], 1)
            heights_m = at_depth(camera, contacts_px, ideas[:, Y])[:, 2].clip(0.1, 3.2)
            places_m[:, 2] += (heights_m - places_m[:, 2]) * spreads[:, Z] ** 2 / (spreads[:, Z] ** 2 + 0.3**2)
        self.spreads_px = np.hypot(TRACK_SPREAD_PX, BLUR_S * speeds_px_s)[:, None]
        heading_rad, goal_m = in_plane(places_m[:-1], places_m[1:])
        launch = np.log(aim(goal_m + 1e-3, np.diff(ideas[:, TIME]).clip(0.1)))
        aimed = np.pad(np.c_[launch.real, launch.imag, heading_rad], ((0, 1), (0, 0)))
        self.expected = np.c_[ideas, aimed, np.full(len(ideas), np.log(TERMINAL_SPEED_M_S))]
        self.firmness = 1 / np.c_[spreads, np.tile([1, 1, 1, TERMINAL_SPREAD], (len(ideas), 1))]
        self.first_guess = np.c_[ideas[:, TIME], places_m, self.expected[:, LOG_SPEED:]]

    def solve(self) -> list[Flight]:
        contacts, damping = self.first_guess, 1e-2
        for leniency in LENIENCIES:
            cost, curvature, slope, misses, owners = self._linearised(contacts, leniency)
            for _ in range(MAX_ROUNDS):
                step = cho_solve(cho_factor(curvature + damping * np.diag(curvature.diagonal())), -slope)
                tried = contacts + step.reshape(contacts.shape).clip(-1, 1)
                tried[:, LOG_SPEED] = tried[:, LOG_SPEED].clip(max=np.log(1.2 * MAX_SPEED_M_S))
                tried[:, LOG_TERMINAL] = tried[:, LOG_TERMINAL].clip(np.log(5), np.log(9))
                result = self._linearised(tried, leniency)
                if not (gain := cost - result[0]) > 0:
                    damping *= 6
                    continue
                contacts, damping, (cost, curvature, slope, misses, owners) = tried, damping / 8, result
                if gain < 0.05:
                    break
        spreads = np.sqrt(np.linalg.inv(curvature).diagonal().clip(0)).reshape(contacts.shape)
        flights = []
        for index, start in enumerate(contacts[:-1]):
            *sightings, join = misses[owners == index]
            explained = np.count_nonzero(np.array(sightings) < OUTLIER_SPREADS**2)
            good = explained >= max(MIN_SIGHTINGS, MIN_EXPLAINED * len(sightings)) and join < OUTLIER_SPREADS**2
            good &= spreads[index, LOG_SPEED] < MAX_SPEED_SPREAD and start[LOG_SPEED] < np.log(MAX_SPEED_M_S)
            good &= 0 < start[Z] < 3.6 and abs(start[LOG_TERMINAL] - np.log(TERMINAL_SPEED_M_S)) < 4 * TERMINAL_SPREAD
            flights.append(Flight(start, spreads[index], contacts[index + 1, : Z + 1], bool(good)))
        return flights

    def _linearised(
        self, contacts: np.ndarray, leniency: float
    ) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The cost, its curvature and slope, and each sighting's and join's squared miss, with its flight."""
        outlier, join_m = OUTLIER_SPREADS, JOIN_SPREAD_M * leniency
        count, width, nudge = len(contacts) - 1, contacts.shape[1], 1e-5
        owners = np.r_[np.searchsorted(np.sort(contacts[1:-1, TIME]), self.times_s), np.arange(count)]
        # A miss depends on its own flight's contact, and a join on the next one's time and place as well.
        # So all contacts can be nudged at once: one parameter of each, and then the time of each end.
        starts = contacts[:-1] + nudge * np.eye(width + 2, width, -1)[:, None]
        until_s = np.tile(np.r_[self.times_s, contacts[1:, TIME]], (len(starts), 1))
        until_s[-1, -count:] += nudge
        arcs, own = _arcs(starts), starts[:, owners]
        places_m = in_space(
            own[..., PLACE], own[..., HEADING], arcs.at(until_s - own[..., TIME], arcs.index[:, owners])
        )
        misses = np.zeros_like(places_m)
        misses[:, :-count, :2] = (project(self.camera, places_m[:, :-count]) - self.points_px) / (
            self.spreads_px * leniency
        )
        misses[:, -count:] = (places_m[:, -count:] - contacts[1:, PLACE]) / join_m

        slopes = np.zeros((len(owners), 3, width + Z + 1))
        slopes[..., : width + 1] = (misses[1:] - misses[0]).transpose(1, 2, 0) / nudge
        slopes[-count:, :, width + 1 :] = -np.eye(3) / join_m
        squares = np.square(misses[0]).sum(1)
        weighted = slopes / (1 + squares / outlier**2)[:, None, None]
        departures = (contacts - self.expected) * self.firmness
        curvature, slope = np.diag(self.firmness.ravel() ** 2), (departures * self.firmness).ravel()
        for index in range(count):
            rows, span = owners == index, slice(index * width, index * width + slopes.shape[2])
            mine = weighted[rows].reshape(-1, slopes.shape[2]).T
            curvature[span, span] += mine @ slopes[rows].reshape(-1, slopes.shape[2])
            slope[span] += mine @ misses[0, rows].ravel()
        cost = outlier**2 * np.log1p(squares / outlier**2).sum() + np.square(departures).sum()
        return cost, curvature, slope, squares, owners
