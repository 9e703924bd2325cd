"""The ball's path through one camera shot: the best chain of candidates, which boots seldom form.

Heads do form one. So do paint, litter and logos, but they never move, and mostly have nobody beside them.
"""

import numpy as np

from shotbook.pipeline.football.seen import SURE_SCORE, feet_of, rows_at
from shotbook.pipeline.football.shots import carried
from shotbook.pipeline.geometry import centres_px, project

MAX_GAP_S = 0.5
USUAL_SPEED_PX = 350  # A second, less the camera's move.
EVEN_SCORE = 0.25
STILL_SCORE = 0.5  # A still picture has only this to go by.
RESTART_COST = 1.2
RESTING_S = 0.3  # A candidate rests if another, this long before or after it, is
RESTING_WIDTHS = 0.7  # this near on the grass or on the screen.
RESTING_GAIN = 0.15
ATTENDED_HEIGHTS = 2.5  # From somebody's feet.
HEAD_SHARE = 0.25  # Of a person's box. A header is too brief to be missed.
MIN_MOVING = 3  # Candidates of a stretch.


def ball_path(looks: np.ndarray, balls: np.ndarray, people: np.ndarray) -> list[np.ndarray]:
    """The unbroken stretches, each as rows of `balls`."""
    if len(looks) == 1:
        return [balls[:1]] if len(balls) and balls["score"][0] > STILL_SCORE else []
    balls = balls[np.array([not _is_head(ball, people) for ball in balls], bool)]
    apart_px, resting = _distances_px(looks, balls), np.zeros(len(balls), bool)
    for index, (on_grass_px, on_screen_px) in enumerate(apart_px):
        earlier = np.arange(index - len(on_grass_px), index)
        same = np.minimum(on_grass_px, on_screen_px) < RESTING_WIDTHS * np.ptp(balls["box_px"][index, ::2])
        same &= balls["time_s"][index] - balls["time_s"][earlier] >= RESTING_S
        resting[earlier[same]], resting[index] = True, same.any()
    gains = np.log(balls["score"] / EVEN_SCORE)
    attended = np.array([_attended(ball, people) for ball in balls], bool)
    gains[resting] = np.where(attended, gains.clip(max=RESTING_GAIN), -np.inf)[resting]
    stretches = _best_stretches(balls["time_s"], gains, [on_grass_px for on_grass_px, _ in apart_px])
    return [
        balls[stretch] for stretch in stretches if (~resting[stretch]).sum() >= MIN_MOVING and attended[stretch].any()
    ]


def _distances_px(looks: np.ndarray, balls: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """From each candidate to those just before it in `balls`, within MAX_GAP_S: on the grass, and on the screen."""
    at, places_px, found = np.searchsorted(looks["time_s"], balls["time_s"]), centres_px(balls["box_px"]), []
    for index, first in enumerate(np.searchsorted(balls["time_s"], balls["time_s"] - MAX_GAP_S)):
        back = carried(looks, at[index], at[first])
        were_px = np.reshape([project(back[at[index] - each], places_px[index]) for each in at[first:index]], (-1, 2))
        on_grass_px, on_screen_px = (
            np.linalg.norm(each - places_px[first:index], axis=1) for each in (were_px, places_px[index])
        )
        found.append((on_grass_px, on_screen_px))
    return found


def _boxes_px(people: np.ndarray, time_s: float) -> np.ndarray:
    return (shown := rows_at(people, time_s))["box_px"][shown["score"] > SURE_SCORE]


def _is_head(ball: np.void, people: np.ndarray) -> bool:
    boxes_px = _boxes_px(people, ball["time_s"])
    across, down = ((centres_px(ball["box_px"]) - boxes_px[:, :2]) / (boxes_px[:, 2:] - boxes_px[:, :2])).T
    return bool(((np.abs(across - 0.5) < 0.5) & (down > 0) & (down < HEAD_SHARE)).any())


def _attended(ball: np.void, people: np.ndarray) -> bool:
    boxes_px = _boxes_px(people, ball["time_s"])
    apart_px = np.linalg.norm(feet_of(boxes_px) - centres_px(ball["box_px"]), axis=1)
    return bool((apart_px < ATTENDED_HEIGHTS * (boxes_px[:, 3] - boxes_px[:, 1])).any())


def _best_stretches(times_s: np.ndarray, gains: np.ndarray, apart_px: list[np.ndarray]) -> list[np.ndarray]:
    totals, parents, joined = np.zeros(len(gains)), np.full(len(gains), -1), np.zeros(len(gains), bool)
    best_so_far = [(0.0, -1)]  # Entry n: the best path that ends among the first n candidates.
    for index, stop in enumerate(np.searchsorted(times_s, times_s)):
        first, (best_total, best) = index - len(apart_px[index]), best_so_far[stop]
        gaps_s = times_s[index] - times_s[first:stop]
        speeds = apart_px[index][: stop - first] / gaps_s / USUAL_SPEED_PX
        ways = np.r_[totals[first:stop] - 0.25 * speeds**2 * gaps_s / 0.08 - gaps_s, best_total - RESTART_COST]
        way = int(ways.argmax())
        totals[index], joined[index] = ways[way] + gains[index], first + way < stop
        parents[index] = first + way if joined[index] else best
        best_so_far.append(max(best_so_far[-1], (totals[index], index)))
    path, index = [], best_so_far[-1][1]
    while index >= 0:
        path.append(index)
        index = parents[index]
    return np.split(np.array(path[::-1]), np.flatnonzero(~joined[path[::-1]])[1:]) if path else []
