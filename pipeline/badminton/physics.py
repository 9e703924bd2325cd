"""A shuttle under gravity and quadratic drag.

A flight stays in one upright plane, so its vectors are complex numbers: metres forward, plus i times metres up.
"""

import numpy as np

from shotbook.pipeline.tracks import GRAVITY_M_S2

TERMINAL_SPEED_M_S = 6.8
# Close together at first, as a smash loses half of its speed in a twentieth of a second.
GRID_S = 0.05 * np.expm1(np.linspace(0, np.log(4 / 0.05), 33))


class Arcs:
    """Flights from an array of launch velocities, of any shape."""

    def __init__(self, launch_m_s: np.ndarray, terminal_m_s: np.ndarray | float = TERMINAL_SPEED_M_S) -> None:
        drag_per_m = GRAVITY_M_S2 / np.square(terminal_m_s)

        def acceleration(velocity: np.ndarray) -> np.ndarray:
            return -1j * GRAVITY_M_S2 - drag_per_m * np.abs(velocity) * velocity

        positions, velocities = [np.zeros_like(launch_m_s)], [launch_m_s]
        for step_s in np.diff(GRID_S):  # Runge-Kutta, for all flights at once.
            velocity = velocities[-1]
            first = acceleration(velocity)
            second = acceleration(velocity + step_s / 2 * first)
            third = acceleration(velocity + step_s / 2 * second)
            fourth = acceleration(velocity + step_s * third)
            positions.append(positions[-1] + step_s * velocity + step_s**2 / 6 * (first + second + third))
            velocities.append(velocity + step_s / 6 * (first + 2 * (second + third) + fourth))
        self.positions_m, self.velocities_m_s = np.ravel(positions), np.ravel(velocities)
        self.index = np.arange(launch_m_s.size).reshape(launch_m_s.shape)

    def at(self, after_s: np.ndarray, index: np.ndarray | None = None) -> np.ndarray:
        """Positions from the racket. `index` picks from `self.index`, and is broadcast with the times."""
        after_s = np.clip(after_s, 0, GRID_S[-1])
        cell = np.searchsorted(GRID_S[1:-1], after_s)
        step_s = GRID_S[cell + 1] - GRID_S[cell]
        share = (after_s - GRID_S[cell]) / step_s
        before = cell * self.index.size + (self.index if index is None else index)
        after = before + self.index.size
        chord_m = self.positions_m[after] - self.positions_m[before]
        early_m, late_m = (self.velocities_m_s[end] * step_s - chord_m for end in (before, after))
        return self.positions_m[before] + share * (chord_m + (1 - share) * ((1 - share) * early_m - share * late_m))


def aim(goal_m: np.ndarray, after_s: np.ndarray, terminal_m_s: float = TERMINAL_SPEED_M_S) -> np.ndarray:
    """The launch velocities that reach each goal at its time, or come nearest at a speed that a player can give."""
    nudges = np.array([0, 1e-4, 1e-4j])[:, None]
    log_launch = np.log(2 * goal_m / after_s + 4j * after_s)
    for _ in range(10):
        ends_m = Arcs(np.exp(log_launch + nudges), terminal_m_s).at(after_s)
        (faster, steeper), miss_m = (ends_m[1:] - ends_m[0]) / 1e-4, goal_m - ends_m[0]
        step = ((miss_m.conj() * steeper).imag + 1j * (faster.conj() * miss_m).imag) / (faster.conj() * steeper).imag
        log_launch += step / np.maximum(1, 2 * np.abs(step))
        log_launch.real = log_launch.real.clip(-1, np.log(150))
    return np.exp(log_launch)


def in_space(start_m: np.ndarray, heading_rad: np.ndarray | float, planar_m: np.ndarray) -> np.ndarray:
    """Court x, y and z of positions in the plane of a flight."""
    forward_m = planar_m.real
    return start_m + np.stack([forward_m * np.cos(heading_rad), forward_m * np.sin(heading_rad), planar_m.imag], -1)


def in_plane(start_m: np.ndarray, end_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The heading from start to end, and the end in that plane."""
    x_m, y_m, z_m = np.moveaxis(end_m - start_m, -1, 0)
    return np.arctan2(y_m, x_m), np.hypot(x_m, y_m) + 1j * z_m
