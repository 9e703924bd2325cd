import cv2
import numpy as np
import pytest

from shotbook import ShotbookError
from shotbook.models.detector import PERSON
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.calibrate import find_court, given_court
from shotbook.pipeline.badminton.players import player_tracks
from shotbook.pipeline.badminton.simulator.camera import Camera, random_end_camera
from shotbook.pipeline.badminton.simulator.render import Renderer
from shotbook.pipeline.corners import read_corners
from shotbook.pipeline.geometry import project


@pytest.mark.parametrize("seed", range(500, 508))  # 502 has the horizon at the top of the picture.
def test_court_and_net_are_found_from_any_end_camera(match, seed):
    rng = np.random.default_rng(seed)
    camera = random_end_camera(rng)
    found = find_court(next(Renderer(camera, rng).frames(match)))
    np.testing.assert_allclose(
        project(found.to_pixels, court.CORNERS_M), project(camera.floor_to_pixels, court.CORNERS_M), atol=1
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


@pytest.mark.parametrize("dark_lines", [False, True])
def test_clicked_corners_are_moved_onto_the_paint(match, dark_lines):
    camera = Camera((-2.0, 21.0, 5.0), focal_px=1100)
    rgb, true_px = next(Renderer(camera, np.random.default_rng(0)).frames(match)), camera_corners(camera)
    found = given_court(255 - rgb if dark_lines else rgb, true_px + np.array([(3, -2), (-4, 1), (2, 4), (-3, -3)]))
    assert found.on_paint
    np.testing.assert_allclose(project(found.to_pixels, court.CORNERS_M), true_px, atol=2)


def test_corners_of_no_painted_court_are_known_to_be(match):
    rgb = next(Renderer(Camera(), np.random.default_rng(0)).frames(match))
    assert not given_court(rgb, camera_corners(Camera((-2.0, 21.0, 5.0), focal_px=1100))).on_paint


def camera_corners(camera):
    return project(camera.floor_to_pixels, court.CORNERS_M)


@pytest.mark.parametrize(
    "given",
    [
        "400,300 880,300 -20,700.5 1300,700",
        "(400, 300), (880, 300), (1300, 700), (-20, 700.5)",
        "400;300;880;300;-20;700.5;1300;700",
        [(400, 300), (880, 300), (-20, 700.5), (1300, 700)],
    ],
)
def test_corners_read_the_same_however_they_are_typed(given):
    assert read_corners(given) == [400, 300, 880, 300, -20, 700.5, 1300, 700]


@pytest.mark.parametrize(
    "given",
    ["", "1,2 3,4", "a,b c,d e,f g,h", "0,0 1,1 2,2 3,3", "880,300 400,300 1300,700 0,700", "nan,0 9,0 0,9 9,9"],
)
def test_corners_that_make_no_court_are_refused(given):
    with pytest.raises(ShotbookError, match="--corners"):
        read_corners(given)
