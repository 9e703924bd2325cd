import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import note_times, write_ramp

from shotbook.pipeline import segments
from shotbook.pipeline.containers import VideoError
from shotbook.pipeline.takes import median_picture, split_takes
from shotbook.pipeline.video import Frame, probe, read_frames


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a: 100% [é].MKV", {}),
        ("late.ts", {"start_s": 3600}),
        ("a.avi", {"codec": "mpeg4", "options": {"g": "20"}}),
        ("b_frames.avi", {}),
        ("open_gop.mp4", {"options": {"x264-params": "open-gop=1:keyint=20:bframes=3"}}),
    ],
)
def test_segments_tile_the_video(tmp_path, name, options):
    video = probe(write_ramp(tmp_path / name, **options))
    timeline, seen, losses = segments.perceive_video(video, note_times, 0.7)
    assert len(segments.cut_segments(video, 0.7)) >= 6
    assert losses == []
    assert timeline.frames.tolist() == list(range(100))
    np.testing.assert_allclose(timeline.times_s, np.arange(100) / 25, atol=1e-3)
    np.testing.assert_array_equal(seen["frames"]["time_s"], timeline.times_s)
    assert int(next(read_frames(video, 1.99)).rgb()[400, 600, 0]) == pytest.approx(100, abs=3)


def test_a_rotation_flag_is_applied(tmp_path):
    video = probe(write_ramp(tmp_path / "phone.mp4", frames=2, rotation=90))
    rgb = next(read_frames(video)).rgb()
    assert (video.width_px, video.height_px) == (96, 160)
    assert rgb.shape[1::-1] == video.working_size_px
    assert rgb[-20, 20, 0] > 240  # A quarter turn anticlockwise takes the top left to the bottom left.


@pytest.mark.parametrize("name", ["still.png", "100%d.jpg"])
def test_a_picture_is_a_video_of_one_frame(tmp_path, name):
    cv2.imwrite(str(tmp_path / name), np.zeros((91, 161, 3), np.uint8))
    video = probe(tmp_path / name)
    assert (video.width_px, video.height_px) == (161, 91)
    assert [frame.time_s for frame in read_frames(video)] == [0]


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"not a video" * 99, "not readable as video")])
def test_a_file_that_is_no_video_gives_its_cause(tmp_path, content, cause):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(VideoError, match=cause):
        probe(tmp_path / "a.mp4")


def test_a_picture_past_the_size_limit_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "wide.png"), np.zeros((8, 9000), np.uint8))
    with pytest.raises(VideoError, match="past the limit of 8192"):
        probe(tmp_path / "wide.png")


def test_takes_split_at_cuts_and_keep_repeats_once(match_video):
    frames = list(read_frames(probe(match_video), 2, 2.1))
    other = Frame(3.0, np.full_like(frames[0].planes, 200), 0)
    first, second = split_takes([frames[0], frames[0], frames[1], other])
    assert first.distinct_index == [0, 0, 1]
    assert second.times_s == [3.0]


@given(st.integers(0, 5), st.integers(0, 999))
def test_median_picture_is_the_median(half, seed):
    pictures = np.random.default_rng(seed).integers(256, size=(2 * half + 1, 4, 4), dtype=np.uint8)
    np.testing.assert_array_equal(median_picture(pictures), np.median(pictures, axis=0))
