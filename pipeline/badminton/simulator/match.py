"""Script a match: who hits what and when, and where the shuttle and the players are at each frame."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from shotbook.models.skeleton import HIPS
from shotbook.pipeline.badminton.court import NET_Y_M, WIDTH_M
from shotbook.pipeline.badminton.names import ENDINGS
from shotbook.pipeline.badminton.physics import TERMINAL_SPEED_M_S
from shotbook.pipeline.badminton.simulator.figure import animate
from shotbook.pipeline.badminton.simulator.flight import STEP_S, flight_between

# A stroke's flight time in seconds, and the distance from the net and height in metres at which it is met.
STROKES = {
    "short_serve": (0.8, 2.0, 1.0),
    "long_serve": (1.7, 5.8, 2.5),
    "clear": (1.4, 5.7, 2.5),
    "drop": (0.85, 2.0, 0.7),
    "smash": (0.36, 4.0, 0.6),
    "net_shot": (0.85, 1.2, 0.9),
    "lob": (1.35, 5.5, 2.5),
}


@dataclass(frozen=True)
class Hit:
    rally: int
    time_s: float
    side: int  # 0 far, 1 near
    contact_m: np.ndarray
    stroke: str
    speed_m_s: float
    landing_m: np.ndarray  # x and y under the next hit, or where the shuttle comes down.


@dataclass(frozen=True)
class Plan:
    """How a rally must go."""

    server: int  # The side.
    odd_court: bool  # The server's left.
    shots: int
    ending: str


@dataclass(frozen=True)
class Match:
    """The truth of a simulated match, frame by frame."""

    fps: float
    hits: list[Hit]
    endings: list[str]
    shuttle_m: np.ndarray  # (frames, 3); NaN while it is out of sight between rallies
    bodies_m: np.ndarray  # (frames, far and near and any partners, 21 points and the racket's head, 3)


def script_match(
    rng: np.random.Generator, rallies: int, fps: float, doubles: bool = False, plan: Plan | None = None
) -> Match:
    """In doubles each player has a partner, who covers the court and leaves every shot."""
    hits: list[Hit] = []
    endings = [plan.ending] * rallies if plan else [str(name) for name in rng.choice(ENDINGS, rallies)]
    terminal_m_s = TERMINAL_SPEED_M_S * rng.uniform(0.95, 1.05)
    shuttle: list[np.ndarray] = []
    stands: tuple[list[np.ndarray], ...] = ([], [])  # For each side, rows of time, x, y.

    def now_s() -> float:
        return sum(map(len, shuttle)) * STEP_S

    def wait(position_m: np.ndarray, seconds: float) -> None:
        shuttle.append(np.tile(position_m, (round(seconds / STEP_S), 1)))

    for rally, ending in enumerate(endings, 1):
        side = plan.server if plan else int(rng.integers(2))
        if hits and not plan:  # The last rally's winner serves.
            side = hits[-1].side ^ (endings[rally - 2] != "in")
        offset_m = ((-1) ** (plan.odd_court == side) if plan else rng.choice([-1, 1])) * rng.uniform(0.3, 0.6)
        contact_m = _spot(side, WIDTH_M / 2 + offset_m, 2.1, 1.05)
        ready = {
            side: _spot(side, contact_m[0], 2.6, 0),
            1 - side: _spot(1 - side, WIDTH_M / 2 - offset_m, 3.4, 0),
        }
        held_s = rng.uniform(0.8, 1.5)
        for end, spot in ready.items():
            stands[end].extend(np.r_[now_s() + delay_s, spot[:2]] for delay_s in (0, held_s))
        wait(contact_m, held_s)
        stroke = str(rng.choice(["short_serve", "long_serve"]))
        for shots_left in reversed(range(plan.shots if plan else rng.integers(3, 9))):
            least_s, depth_m, height_m = np.array(STROKES[stroke]) * rng.uniform(0.9, 1.1, 3)
            target_m = _spot(1 - side, rng.uniform(0.9, WIDTH_M - 0.9), depth_m, height_m if shots_left else 0.03)
            if not shots_left and ending == "out":
                target_m[0] = WIDTH_M / 2 + np.sign(target_m[0] - WIDTH_M / 2) * rng.uniform(2.8, 3.4)
            if not shots_left and ending == "net":
                touch_m = _spot(side, (contact_m[0] + target_m[0]) / 2, 0.01, rng.uniform(1.1, 1.45))
                target_m = _spot(side, touch_m[0] + rng.normal(0, 0.15), rng.uniform(0.1, 0.4), 0.03)
                legs = [(contact_m, touch_m, 0.4 * min(least_s, 0.9)), (touch_m, target_m, 0.6)]
            else:
                legs = [(contact_m, target_m, least_s)]
            paths_m, speeds_m_s = zip(*(flight_between(*leg, terminal_m_s) for leg in legs))
            hits.append(Hit(rally, now_s(), side, contact_m, stroke, speeds_m_s[0], target_m[:2]))
            shuttle.extend(paths_m)
            stands[side].append(np.r_[now_s(), (contact_m[:2] + 2 * _spot(side, WIDTH_M / 2, 3.6, 0)[:2]) / 3])
            side, contact_m = 1 - side, target_m
            reach_m = (0.3 if height_m > 2 else 0.9) if shots_left else 1.6
            to_base = _spot(side, WIDTH_M / 2, 3.6, 0)[:2] - contact_m[:2]
            stands[side].append(np.r_[now_s(), contact_m[:2] + reach_m * to_base / np.linalg.norm(to_base)])
            stroke = str(rng.choice(["clear", "drop", "smash"] if height_m > 2 else ["net_shot", "lob"]))
        wait(contact_m, rng.uniform(1.0, 1.5))
        if rally < rallies:
            wait(np.full(3, np.nan), 1.0)

    path_m = np.concatenate(shuttle)
    times_s = np.arange(0, now_s() - STEP_S, 1 / fps)
    bodies = []
    for side, rows in enumerate(map(np.array, stands)):
        floor_m = PchipInterpolator(rows[:, 0], rows[:, 1:])(times_s.clip(max=rows[-1, 0]))
        swings = [(hit.time_s, hit.contact_m) for hit in hits if hit.side == side]
        bodies.append(animate(times_s, floor_m, 1 - 2 * side, swings, rng.uniform(0.95, 1.06)))
    for side, body_m in enumerate(bodies[: 2 * doubles]):
        x_m, y_m = body_m[:, HIPS, :2].mean(1).T
        floor_m = np.c_[WIDTH_M - x_m, 2 * _spot(side, 0, 3.8, 0)[1] - y_m] + [1.1, 0]
        bodies.append(animate(times_s, floor_m.clip(0.4, [WIDTH_M - 0.4, 13]), 1 - 2 * side))
    return Match(fps, hits, endings, path_m[(times_s / STEP_S).round().astype(int)], np.stack(bodies, 1))


def _spot(side: int, x_m: float, from_net_m: float, height_m: float) -> np.ndarray:
    return np.array([x_m, NET_Y_M + (from_net_m if side else -from_net_m), height_m])
