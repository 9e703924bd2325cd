"""Fit a play's flights, and let the good fits sharpen its hit times, heights and landings."""

import numpy as np

from shotbook.pipeline.badminton.calls import ending_chances
from shotbook.pipeline.badminton.court import POST_HEIGHT_M
from shotbook.pipeline.badminton.flights import HIT_SPREAD_S, TIME, X, Y, Z, fit_flights
from shotbook.pipeline.badminton.names import ENDINGS
from shotbook.pipeline.badminton.plays import Play
from shotbook.pipeline.geometry import runs

CONTACT_M = (1.5, 1.0)  # The height of a contact, and its spread.
SERVE_M = (1.0, 0.15)  # The laws put it below 1.15 m.
LOG_ODDS_PER_M = 3.0  # How much a fitted height tells of whether labellers call a contact above the net.
NET_FALL_S = 0.62  # From the top of the net to the floor.
LEAST_SPREAD_M = (0.15, 0.35)  # The labels that the network's spreads come from are themselves judged by eye.
# How far the fit moves the network's answers. The first two agree best with labels; any further agrees less.
TIME_SHARE, FLOOR_SHARE, TOUCHDOWN_SHARE = 0.4, 0.15, 0.5


def fit_play(play: Play) -> None:
    view, hits = play.view, len(play.sides)
    ideas = np.c_[[*play.times_s, play.down_s], play.floor_m, np.full(hits + 1, CONTACT_M[0])]
    floor_spreads_m = np.hypot(play.floor_spreads_m, LEAST_SPREAD_M)
    spreads = np.c_[np.full(hits + 1, HIT_SPREAD_S), floor_spreads_m, np.full(hits + 1, CONTACT_M[1])]
    if play.served:
        ideas[0, Z], spreads[0, Z] = SERVE_M
    netted = play.landed and ENDINGS[ending_chances(play).argmax()] == "net"
    if netted:  # The flight ends at the net, well before the floor.
        ideas[-1, [TIME, Z]], spreads[-1] = (play.down_s - NET_FALL_S, 1.3), (0.01, 0.6, 1.0, 0.6)
    elif play.landed:
        ideas[-1, Z], spreads[-1, X:] = 0.03, (*(2 * play.floor_spreads_m[-1]), 0.02)

    sighted = view.observed & np.isfinite(view.filmed_s)
    times_s, points_px = view.filmed_s[sighted], view.ball_px[sighted]
    whole = play.ends_seen & (np.diff(ideas[:, TIME]) > 0.1) & np.isfinite(ideas[1:] + ideas[:-1]).all(1)
    for run in runs(whole):
        span = slice(run.start, run.stop + 1)
        fitted = fit_flights(view.camera, times_s, points_px, ideas[span], spreads[span])
        play.flights |= {index: flight for index, flight in enumerate(fitted, run.start) if flight.good}

    for index, flight in play.flights.items():
        odds = play.chances["above_net"][index] * [1, np.exp(LOG_ODDS_PER_M * (flight.start[Z] - POST_HEIGHT_M))]
        play.chances["above_net"][index] = odds / odds.sum()
        # Only a contact that has a good flight on both sides is pinned down in time and place.
        if index - 1 in play.flights:
            play.times_s[index] += TIME_SHARE * np.clip(flight.start[TIME] - play.times_s[index], -0.07, 0.07)
            play.floor_m[index] += FLOOR_SHARE * (flight.start[[X, Y]] - play.floor_m[index])
    if hits - 1 in play.flights and not netted:
        play.floor_m[-1] += TOUCHDOWN_SHARE * (play.flights[hits - 1].end[[X, Y]] - play.floor_m[-1])
