import cv2
import numpy as np
import pytest

from shotbook.models.detector import PERSON
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.calibrate import find_court
from shotbook.pipeline.badminton.players import player_tracks
from shotbook.pipeline.badminton.simulator.camera import Camera, random_end_camera
from shotbook.pipeline.badminton.simulator.render import Renderer
from shotbook.pipeline.geometry import project


@pytest.mark.parametrize("seed", range(500, 508))
def test_court_and_net_are_found_from_any_end_camera(match, seed):
    rng = np.random.default_rng(seed)
    camera = random_end_camera(rng)
    found = find_court(next(Renderer(camera, rng).frames(match)))
    np.testing.assert_allclose(
        project(found.to_pixels, court.CORNERS_M), project(camera.floor_to_pixels, court.CORNERS_M), atol=3
    )
    np.testing.assert_allclose(found.net_px, project(camera.matrix, court.net_top_m(2)), atol=5)


def test_a_side_view_is_refused_rather_than_misread(match):
    side = Camera((22.0, court.NET_Y_M, 9.0), focal_px=1500)
    assert find_court(next(Renderer(side, np.random.default_rng(0)).frames(match))) is None


def test_pictures_with_no_court_give_none():
    noise = np.random.default_rng(0).integers(256, size=(720, 1280, 3), dtype=np.uint8)
    tiles = np.zeros_like(noise)
    tiles[::90], tiles[:, ::120] = 255, 255
    assert [find_court(picture) for picture in (noise, tiles, np.zeros_like(noise))] == [None] * 3


def test_other_sports_show_no_court(real_data):
    for path in sorted((real_data / "football/player_boxes/images").iterdir())[::25]:
        assert find_court(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)) is None


def test_officials_and_spectators_are_never_players():
    to_pixels = Camera().floor_to_pixels

    def person(x_m, y_m):
        (x, y), scale = project(to_pixels, np.array([x_m, y_m])), court.pixels_per_m(to_pixels, np.array([x_m, y_m]))
        return [x - 0.3 * scale, y - 1.7 * scale, x + 0.3 * scale, y, 0.9, PERSON]

    umpire, service_judge, line_judge, spectator = person(7.0, 6.5), person(-1, 6.7), person(3, -2), person(12, 3)
    detections = [
        np.array([person(1 + 0.4 * look, 3), person(3, 13 - 0.4 * look), umpire, service_judge, line_judge, spectator])
        for look in range(10)
    ]
    (far_side, far), (near_side, near) = player_tracks(detections, to_pixels)
    assert (far_side, near_side) == (0, 1)
    np.testing.assert_allclose(far[:, 1:5], [rows[0, :4] for rows in detections])
    np.testing.assert_allclose(near[:, 1:5], [rows[1, :4] for rows in detections])
