from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.flights import FLIGHTS_AT_ONCE, TIME, fit_flights
from shotbook.pipeline.badminton.physics import TERMINAL_SPEED_M_S, Arcs, aim
from shotbook.pipeline.badminton.simulator.camera import Camera, random_end_camera
from shotbook.pipeline.badminton.simulator.flight import STEP_S, flight_between
from shotbook.pipeline.cadence import filmed_s
from shotbook.pipeline.geometry import project
from shotbook.pipeline.lens import position_m, whole_camera
from shotbook.pipeline.tracks import GRAVITY_M_S2

CAMERA = Camera()
# A clear, a smash, a block and a lob, each as its contact and its least flight time.
EXCHANGE = [((2, 12, 2.5), 1.4), ((4, 1.2, 2.7), 0.4), ((1.5, 10.5, 0.6), 0.9), ((2.5, 5, 0.8), 1.3)]


@given(st.floats(3, 130), st.floats(-1, 1.5), st.floats(0, 3.5))
def test_flights_agree_with_a_general_solver(speed_m_s, elevation_rad, after_s):
    def change(_, state):
        velocity = state[1]
        return velocity, -1j * GRAVITY_M_S2 - GRAVITY_M_S2 * abs(velocity) * velocity / TERMINAL_SPEED_M_S**2

    launch = speed_m_s * np.exp(1j * elevation_rad)
    true_m = solve_ivp(change, (0, after_s), [0, launch], rtol=1e-8).y[0, -1]
    assert abs(Arcs(np.array([launch])).at(np.array([after_s]))[0] - true_m) < 0.01


@given(st.floats(1, 11), st.floats(-2.5, 2), st.floats(0.6, 2.2))
def test_an_aimed_flight_arrives_on_time(forward_m, up_m, after_s):
    goal_m, after_s = np.array([forward_m + 1j * up_m]), np.array([after_s])
    assert abs(Arcs(aim(goal_m, after_s)).at(after_s) - goal_m) < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_the_floor_gives_the_whole_camera(seed):
    camera = random_end_camera(np.random.default_rng(seed))
    for net_px in (None, project(camera.matrix, court.net_top_m(2))):
        found = whole_camera(
            camera.floor_to_pixels, camera.size_px, None if net_px is None else (court.net_top_m(2), net_px)
        )
        np.testing.assert_allclose(position_m(found), camera.position_m, atol=0.2)


def fitted(shots, spoil=lambda times_s, points_px: points_px):
    """The fit of a noisy track at 25 fps, the true paths and speeds, and the times of the contacts."""
    rng = np.random.default_rng(0)
    legs = [EXCHANGE[index % 4] for index in range(shots + 1)]
    contacts_m = np.array([contact_m for contact_m, _ in legs])
    paths_m, speeds_m_s = zip(
        *(flight_between(*contacts_m[index : index + 2], legs[index][1], 6.7) for index in range(shots))
    )
    hits_s = np.cumsum([0, *map(len, paths_m)]) * STEP_S
    steps = np.arange(0, hits_s[-1] / STEP_S - 1, 1 / 25 / STEP_S).round().astype(int)
    points_px = project(CAMERA.matrix, np.concatenate(paths_m)[steps]) + rng.normal(0, 1.5, (len(steps), 2))
    spreads = np.tile([0.02, 0.15, 0.35, 1], (shots + 1, 1))
    ideas = rng.normal(np.c_[hits_s, contacts_m], spreads * [1, 1, 1, 0.3])
    flights = fit_flights(CAMERA.matrix, steps * STEP_S, spoil(steps * STEP_S, points_px), ideas, spreads)
    return flights, paths_m, np.array(speeds_m_s), hits_s


def test_a_long_rally_is_measured_in_three_dimensions():
    flights, paths_m, speeds_m_s, hits_s = fitted(FLIGHTS_AT_ONCE + 6)
    assert [flight.good for flight in flights] == [True] * len(paths_m)
    found = {name: np.array([flight.measures()[name] for flight in flights]) for name in flights[0].measures()}
    assert np.median(np.abs(found["speed_kmh"] / 3.6 / speeds_m_s - 1)) < 0.05
    assert np.mean((found["speed_low_kmh"] < 3.6 * speeds_m_s) & (3.6 * speeds_m_s < found["speed_high_kmh"])) > 0.85
    over_net_m = [path_m[np.abs(path_m[:, 1] - court.NET_Y_M).argmin(), 2] - 1.53 for path_m in paths_m]
    np.testing.assert_allclose(found["net_clearance_m"], over_net_m, atol=0.3)
    np.testing.assert_allclose(found["apex_m"], [path_m[:, 2].max() for path_m in paths_m], atol=0.2)
    np.testing.assert_allclose(found["contact_height_m"], [path_m[0, 2] for path_m in paths_m], atol=0.25)
    assert np.std([flight.start[TIME] for flight in flights] - hits_s[:-1]) < 0.01  # They were given to within 0.02.


def test_a_flight_that_physics_cannot_explain_is_not_measured():
    def wobble(times_s, points_px):
        return points_px + 60 * np.sin(times_s * 25)[:, None] * (times_s < 1.3)[:, None]

    flights, *_ = fitted(4, wobble)
    assert [flights[0].good, flights[-1].good] == [False, True]


@pytest.mark.parametrize("sightings", [0, 1, 3])
def test_too_few_sightings_give_no_good_flight(sightings):
    ideas = np.array([(0, 2, 12, 2.5), (1.4, 4, 1.2, 2.7)])
    times_s = np.linspace(0.3, 0.9, sightings)
    (flight,) = fit_flights(CAMERA.matrix, times_s, np.full((sightings, 2), 300.0), ideas, np.full((2, 4), 0.3))
    assert not flight.good


def test_a_shot_that_falls_short_has_no_net_clearance():
    flight = fitted(4)[0][2]
    weak = replace(flight, start=flight.start - np.eye(8)[4])
    assert np.isnan(weak.measures()["net_clearance_m"])


@pytest.mark.parametrize(("filmed_fps", "stored_fps"), [(25, 30), (24, 30), (25, 50), (25, 60), (30, 30)])
def test_repeated_frames_give_back_the_times_of_filming(filmed_fps, stored_fps):
    shown = np.arange(300) * filmed_fps // stored_fps
    repeats = np.diff(shown, prepend=-1) == 0
    repeats[np.flatnonzero(repeats)[9:10]] = False  # One that noise hid.
    times_s = filmed_s(np.arange(300) / stored_fps, repeats)
    np.testing.assert_allclose(np.diff(times_s[np.isfinite(times_s)]), 1 / filmed_fps, atol=0.003)
