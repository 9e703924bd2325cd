"""The ball's path through one camera shot: the best chain of candidates, which boots and paint seldom form."""

import numpy as np

from shotbook.pipeline.football.shots import carried
from shotbook.pipeline.geometry import project

MAX_GAP_S = 0.5
USUAL_SPEED_PX = 350  # A second, less the camera's move.
EVEN_SCORE = 0.2
RESTART_COST = 1.6


def ball_path(looks: np.ndarray, balls: np.ndarray) -> list[np.ndarray]:
    """The unbroken stretches, each as rows of `balls`."""
    at, times_s = np.searchsorted(looks["time_s"], balls["time_s"]), balls["time_s"]
    centres_px, gains = balls["box_px"].reshape(-1, 2, 2).mean(1), np.log(balls["score"] / EVEN_SCORE)
    totals, parents, joined = np.zeros(len(balls)), np.full(len(balls), -1), np.zeros(len(balls), bool)
    best_total, best = 0.0, -1  # Of the paths that end before the look in hand.
    for look in np.unique(at):
        first, start, stop = np.searchsorted(times_s, looks["time_s"][look] + np.array([-MAX_GAP_S, 0, 1e-6]))
        back = carried(looks, look, at[first])
        for index in range(start, stop):
            were_px = np.reshape([project(back[look - each], centres_px[index]) for each in at[first:start]], (-1, 2))
            gaps_s = times_s[index] - times_s[first:start]
            speeds = np.linalg.norm(were_px - centres_px[first:start], axis=1) / gaps_s / USUAL_SPEED_PX
            ways = np.r_[totals[first:start] - 0.25 * speeds**2 * gaps_s / 0.08 - gaps_s, best_total - RESTART_COST]
            way = int(ways.argmax())
            totals[index], joined[index] = ways[way] + gains[index], first + way < start
            parents[index] = first + way if joined[index] else best
        if totals[start:stop].max() > best_total:
            best_total, best = totals[start:stop].max(), start + int(totals[start:stop].argmax())
    path = []
    while best >= 0:
        path.append(best)
        best = parents[best]
    if len(looks) == 1:  # A still picture has only its score to go by.
        return [balls[:1]] if len(balls) and balls["score"][0] > 2 * EVEN_SCORE else []
    return np.split(balls[path[::-1]], np.flatnonzero(~joined[path[::-1]])[1:]) if path else []
