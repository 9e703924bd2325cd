"""One rally gives the same shots, whatever form its file has."""

from concurrent.futures import ThreadPoolExecutor

import av
import cv2
import numpy as np
import pytest
from forms import FORMS, Form, write_form

from shotbook.models.weights import choose_weights
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.heads import Heads
from shotbook.pipeline.badminton.perceive import Perceiver
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.badminton.simulator.match import script_match
from shotbook.pipeline.badminton.simulator.render import Renderer
from shotbook.pipeline.segments import perceive_video
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.tables import build_table
from shotbook.pipeline.video import probe, read_frames

FPS = 100
# These differ from a plain file only in how the same pictures are stored.
CODECS = ("hevc_10_bit", "vp9", "av1", "mjpeg", "mxf", "late_ts", "b_frames", "open_gop")


@pytest.fixture(scope="module")
def rally():
    """A rally of three shots, the picture of any of its moments, and its length."""
    matches = (script_match(np.random.default_rng(seed), 1, FPS) for seed in range(800, 900))
    match = next(match for match in matches if len(match.hits) == 3 and match.hits[-1].time_s < 2.8)
    pictures = list(Renderer(Camera(), np.random.default_rng(800)).frames(match))
    return match, lambda time_s: pictures[round(time_s * FPS)], len(pictures) / FPS - 0.5


@pytest.fixture(scope="module")
def shots_of():
    weights = choose_weights(Sport("badminton").models(), [])
    perceiver, heads = Perceiver(weights), Heads(weights)

    def run(path, **options):
        timeline, seen, losses = perceive_video(video := probe(path), perceiver, **options)
        assert losses == []
        return build_table("shots", heads(video, timeline, seen).batches.get("shots", []), {}).to_pandas()

    return run


def assert_true(shots, match, late_s=0.0):
    assert shots["hitter"].tolist() == [court.SIDES[hit.side] for hit in match.hits]
    np.testing.assert_allclose(shots["time_s"] + late_s, [hit.time_s for hit in match.hits], atol=0.05)
    landings_m = shots[["landing_x_m", "landing_y_m"]]
    np.testing.assert_allclose(landings_m, [hit.landing_m for hit in match.hits], atol=0.8)


@pytest.mark.parametrize("name", CODECS)
def test_every_codec_gives_each_picture_at_its_time(name, tmp_path):
    def picture(time_s):
        rgb = np.full((96, 160, 3), (40, 140, 90), np.uint8)
        rgb[:, round(50 * time_s) :][:, :16] = 240
        return cv2.resize(rgb, (1280, 720), interpolation=cv2.INTER_NEAREST)

    # As root, the AV1 encoder gives its caller's thread real-time priority, which every later test would inherit.
    with ThreadPoolExecutor() as pool:
        frames = list(read_frames(probe(pool.submit(write_form, tmp_path, name, FORMS[name], picture, 1.2).result())))
    np.testing.assert_allclose([frame.time_s for frame in frames], np.arange(30) / 25, atol=0.002)
    assert max(np.percentile(cv2.absdiff(frame.rgb(), picture(frame.time_s))[::9], 99) for frame in frames) < 12


@pytest.mark.parametrize("name", [name for name in FORMS if name not in CODECS])
def test_every_form_gives_the_true_shots(name, rally, shots_of, tmp_path):
    assert_true(shots_of(write_form(tmp_path, name, FORMS[name], *rally[1:])), rally[0])


def test_a_trim_by_stream_copy_counts_from_its_first_shown_frame(rally, shots_of, tmp_path):
    whole, path = write_form(tmp_path, "whole", Form(), *rally[1:]), tmp_path / "trimmed.mp4"
    with av.open(whole) as source, av.open(path, "w") as trimmed:
        stream = trimmed.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.dts is not None:  # Frames before zero stay in the file, and an edit list hides them.
                cut = round(0.4 / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts - cut, packet.dts - cut, stream
                trimmed.mux(packet)
    assert_true(shots_of(path), rally[0], late_s=0.4)


def test_another_segment_length_gives_the_same_shots(rally, shots_of, tmp_path):
    path = write_form(tmp_path, "plain", Form(), *rally[1:])
    usual, short = shots_of(path), shots_of(path, segment_s=1.5)
    assert_true(usual, rally[0])
    assert short[["rally", "shot", "hitter"]].equals(usual[["rally", "shot", "hitter"]])
    np.testing.assert_allclose(short["frame"], usual["frame"], atol=1)


def test_a_rally_between_dissolves_is_found(rally, shots_of, tmp_path):
    match, picture, length_s = rally
    close_up = cv2.resize(255 - picture(0)[300:390, 500:660], (1280, 720))

    def broadcast(time_s):
        share = np.clip(min(time_s - 2.5, 4.5 + length_s - time_s), 0, 1)
        return cv2.addWeighted(picture(np.clip(time_s - 3.5, 0, length_s)), share, close_up, 1 - share, 0)

    assert_true(shots_of(write_form(tmp_path, "dissolves", Form(), broadcast, 11.9)), match, late_s=-3.5)


@pytest.mark.parametrize("pace", [0.25, 0.5])
def test_a_slow_replay_has_no_shots(pace, rally, shots_of, tmp_path):
    assert shots_of(write_form(tmp_path, "slow", Form(), lambda time_s: rally[1](time_s * pace), rally[2] / pace)).empty


@pytest.mark.parametrize("name", ["hdr_pq", "hdr_hlg"])
def test_hdr_has_the_standard_pictures_colours(name, rally, tmp_path):
    rgb = next(read_frames(probe(write_form(tmp_path, name, FORMS[name], rally[1], 0.2)))).rgb()
    assert np.abs(rgb.astype(int) - rally[1](0)).mean() < 4


@pytest.mark.parametrize("name", ["interlaced", "interlaced_sd"])
def test_interlaced_video_shows_one_moment_a_frame(name, tmp_path):
    def flying_square(time_s):
        rgb = np.zeros((720, 1280, 3), np.uint8)
        rgb[300:340, round(100 + 3000 * time_s) :][:, :40] = 255
        return rgb

    frames = list(read_frames(probe(write_form(tmp_path, name, FORMS[name], flying_square, 0.32))))
    assert len(frames) == 8
    for frame in frames[1:-1]:
        (lit,) = np.nonzero(frame.rgb()[320, :, 1] > 60)
        assert (lit.mean(), len(lit)) == pytest.approx((120 + 3000 * frame.time_s, 40), abs=4)
