"""Simulated points: the ball's path in metres, with the time before the serve and after the last stroke."""

from dataclasses import dataclass, field

import numpy as np

from shotbook.pipeline.table_tennis.rallies import LANDING, OWN_BOUNCE, RETURN, SERVICE
from shotbook.pipeline.table_tennis.table import HEIGHT_M, LENGTH_M, MIDDLE_M, NET_HEIGHT_M, WIDTH_M
from shotbook.pipeline.tracks import GRAVITY_M_S2

TICK_S = 1 / 120
GRAVITY = np.array([0, 0, -GRAVITY_M_S2])
UNSEEN = np.full(3, np.nan)


@dataclass(frozen=True)
class Arc:
    """Drag in proportion to speed, and spin as a steady pull, give a path in closed form."""

    start_m: np.ndarray
    speed_m_s: np.ndarray
    pull_m_s2: np.ndarray
    drag_hz: float = 0.5

    def at(self, times_s: np.ndarray | float) -> np.ndarray:
        times_s, terminal_m_s = np.asarray(times_s)[..., None], self.pull_m_s2 / self.drag_hz
        slowing_s = -np.expm1(-self.drag_hz * times_s) / self.drag_hz
        return self.start_m + (self.speed_m_s - terminal_m_s) * slowing_s + terminal_m_s * times_s

    def speed_at(self, time_s: float) -> np.ndarray:
        return (self.at(time_s + 1e-4) - self.at(time_s)) / 1e-4

    @classmethod
    def between(cls, start_m: np.ndarray, end_m: np.ndarray, time_s: float, pull_m_s2: np.ndarray) -> Arc:
        drag_hz = 0.15 + 0.11 * float(np.linalg.norm(end_m - start_m)) / time_s
        dropped_m = cls(start_m, np.zeros(3), pull_m_s2, drag_hz).at(time_s)
        return cls(start_m, (end_m - dropped_m) * drag_hz / -np.expm1(-drag_hz * time_s), pull_m_s2, drag_hz)


@dataclass
class Script:
    rng: np.random.Generator
    ball_m: list[np.ndarray] = field(default_factory=list)  # One for each tick.
    events: list[tuple[float, int, int]] = field(default_factory=list)  # Time, side and kind.

    def fly(self, arc: Arc, time_s: float) -> None:
        self.ball_m += list(arc.at(np.arange(max(1, round(time_s / TICK_S))) * TICK_S))

    def wait(self, time_s: float) -> None:
        self.ball_m += [UNSEEN] * round(time_s / TICK_S)

    def mark(self, side: int, kind: int) -> None:
        self.events.append((len(self.ball_m) * TICK_S, side, kind))

    def roll(self, arc: Arc, time_s: float) -> None:
        """Out of play: it bounces on whatever is under it."""
        while time_s > 0.03:
            path_m = arc.at(times_s := np.arange(1, time_s / TICK_S + 1) * TICK_S)
            over = (np.abs(path_m[:, :2] - MIDDLE_M) < MIDDLE_M).all(1) & (path_m[:, 2] > -0.06)
            down = (path_m[:, 2] < np.where(over, 0, -HEIGHT_M)) & (np.diff(path_m[:, 2], prepend=np.inf) < 0)
            end = int(down.argmax()) if down.any() else -1
            self.fly(arc, times_s[end])
            time_s -= times_s[end]
            if (speed_m_s := arc.speed_at(times_s[end]) * (0.85, 0.85, -0.85))[2] < 0.4:
                return
            arc = Arc(path_m[end], speed_m_s, GRAVITY)


def _spot(side: int, x_m: float, from_net_m: float, z_m: float = 0.0) -> np.ndarray:
    return np.array([x_m, LENGTH_M / 2 + (2 * side - 1) * from_net_m, z_m])


def _over_net(rng: np.random.Generator, start_m: np.ndarray, end_m: np.ndarray, spin: float) -> tuple[Arc, float]:
    """The fastest arc that clears the net, by a margin that is sometimes a lob's."""
    pull_m_s2 = GRAVITY + np.array([rng.normal(0, 1.5), 0, -spin])
    clearance_m = NET_HEIGHT_M + (rng.uniform(0.4, 1.8) if rng.random() < 0.03 else 0.015 + rng.exponential(0.07))
    time_s = float(np.linalg.norm(end_m - start_m)) / rng.uniform(9, 17)
    while True:
        path_m = (arc := Arc.between(start_m, end_m, time_s, pull_m_s2)).at(np.linspace(0, time_s, 30))
        if path_m[np.abs(path_m[:, 1] - LENGTH_M / 2).argmin(), 2] > clearance_m or time_s > 1.3:
            return arc, time_s
        time_s *= 1.1


def _before_serve(script: Script, side: int) -> np.ndarray:
    """Returns where the server hits the ball."""
    rng = script.rng
    contact_m = _spot(side, rng.uniform(-0.1, WIDTH_M + 0.1), rng.uniform(1.38, 1.7), rng.uniform(0.08, 0.32))
    script.wait(rng.uniform(0, 1.5))
    for _ in range(rng.choice([0, 0, 1, 2])):  # Bounced by hand, or sent gently across to the server.
        across = rng.random() < 0.3
        start_m = _spot(side ^ across, rng.uniform(0, WIDTH_M), rng.uniform(0.8, 2.0), rng.uniform(0.1, 0.4))
        speed_m_s = rng.normal(0, (0.2, 0.2, 0.8)) + across * np.array([0, (2 * side - 1) * rng.uniform(1.2, 2.4), 2.2])
        script.roll(Arc(start_m, speed_m_s, GRAVITY), rng.uniform(0.6, 2.0))
        script.wait(rng.uniform(0.2, 1.0))
    hand_m, toss_s = contact_m + rng.normal(0, (0.12, 0.12, 0.06)), 0.4 * 3.6 ** rng.random()
    if rng.random() < 0.6:
        script.fly(Arc(hand_m, rng.normal(0, 0.04, 3), np.zeros(3)), rng.uniform(0.1, 0.8))
    script.fly(Arc.between(hand_m, contact_m, toss_s, GRAVITY), toss_s)
    return contact_m


def _serve(script: Script, side: int) -> tuple[Arc, float]:
    rng, contact_m = script.rng, _before_serve(script, side)
    landing_m, own_m = _spot(1 - side, rng.uniform(0.1, WIDTH_M - 0.1), rng.uniform(0.2, 1.3)), rng.uniform(0.35, 1.25)
    share = (abs(contact_m[1] - LENGTH_M / 2) - own_m) / abs(landing_m[1] - contact_m[1])
    bounce_m = _spot(side, contact_m[0] + share * (landing_m[0] - contact_m[0]), own_m)
    across_s = rng.uniform(0.31, 0.46)
    down_s = max(0.04, across_s * share / (1 - share) * rng.uniform(0.65, 0.9))
    script.mark(side, SERVICE)
    script.fly(Arc.between(contact_m, bounce_m, down_s, GRAVITY), down_s)
    script.mark(side, OWN_BOUNCE)
    return Arc.between(bounce_m, landing_m, across_s, GRAVITY + np.array([rng.normal(0, 1), 0, 0])), across_s


def script_point(rng: np.random.Generator) -> Script:
    script, side, spin = Script(rng), int(rng.integers(2)), rng.uniform(-2, 2)
    arc, time_s = _serve(script, side)
    while True:
        script.fly(arc, time_s)
        script.mark(side := 1 - side, LANDING)
        grip = np.clip(0.72 + 0.025 * spin + rng.normal(0, 0.08), 0.4, 1.1)
        speed_m_s = arc.speed_at(time_s) * (grip, grip, -rng.uniform(0.8, 0.92)) + np.array([rng.normal(0, 0.2), 0, 0])
        arc = Arc(arc.at(time_s), speed_m_s, GRAVITY * (1 + spin / 30), 0.15 + 0.1 * abs(speed_m_s[1]))
        if rng.random() < 0.07:  # It is not reached.
            break
        top_s = speed_m_s[2] / -arc.pull_m_s2[2]
        time_s = np.clip(top_s * rng.uniform(0.4, 1.65), 0.06, min(1.0, 3.0 / abs(speed_m_s[1])))
        script.fly(arc, time_s)
        script.mark(side, RETURN)
        contact_m, attacks = arc.at(time_s), rng.random() < (0.85 if spin > 2 else 0.55)
        spin = rng.uniform(2, 13) if attacks else rng.uniform(-3, 2)
        aim_m = _spot(1 - side, rng.uniform(0.05, WIDTH_M - 0.05), rng.uniform(0.55 if attacks else 0.25, 1.35))
        if (fate := rng.random()) < 0.08:
            tape_m = _spot(side, (contact_m[0] + 2 * aim_m[0]) / 3, 0.02, rng.uniform(0.03, NET_HEIGHT_M))
            time_s = float(np.linalg.norm(tape_m - contact_m)) / rng.uniform(3, 12)
            script.fly(Arc.between(contact_m, tape_m, time_s, GRAVITY), time_s)
            arc = Arc(tape_m, rng.normal((0, (2 * side - 1) * 0.6, 0.4), (0.4, 0.3, 0.7)), GRAVITY)
            break
        if fate < 0.21:
            wide = rng.random() < 0.2
            aim_m[1 - wide] = MIDDLE_M[1 - wide] + (rng.choice([-1, 1]) if wide else 1 - 2 * side) * (
                MIDDLE_M[1 - wide] + 0.06 + rng.exponential(0.2 if wide else 0.8)
            )
        arc, time_s = _over_net(rng, contact_m, aim_m, spin)
        if fate < 0.21:
            break
    script.roll(arc, rng.uniform(0.5, 2.5))
    script.wait(rng.uniform(0, 1.5))
    return script
