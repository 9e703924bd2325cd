"""A damaged file keeps its good part and names the rest. An odd but whole one loses nothing."""

import re
import struct

import av
import numpy as np
import pytest
from toy import note_times, write_ramp

from shotbook.pipeline.containers import VideoError
from shotbook.pipeline.segments import cut_segments, perceive_video
from shotbook.pipeline.video import probe

FRAMES = 200
KINDS = {
    "mp4": ("h264", {"g": "20", "bf": "2", "crf": "30", "preset": "veryfast"}),
    "mkv": ("h264", {"g": "20", "bf": "2", "crf": "30", "preset": "veryfast"}),
    "ts": ("h264", {"g": "20", "bf": "2", "crf": "30", "preset": "veryfast"}),
    "avi": ("mpeg4", {"g": "20"}),
    "mxf": ("mpeg2video", {"g": "12", "bf": "2"}),
}


@pytest.fixture(autouse=True)
def small_frames(monkeypatch):
    monkeypatch.setattr("shotbook.pipeline.video.WORKING_AREA_PX", 160 * 96)


def write_texture(folder, suffix):
    """Eight seconds whose bytes are spread evenly over them."""
    texture = np.random.default_rng(0).integers(256, size=(96, 160, 3), dtype=np.uint8)
    options = {"movflags": "faststart"} if suffix == "mp4" else {}
    with av.open(path := folder / f"a.{suffix}", "w", options=options) as container:
        stream = container.add_stream(KINDS[suffix][0], 25, KINDS[suffix][1])
        stream.cctx.width, stream.cctx.height = 160, 96
        for index in range(FRAMES):
            frame = av.VideoFrame.from_ndarray(np.roll(texture, index**2 % 89, 1), "rgb24")
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def analyse(path, segment_s=12):
    timeline, _, losses = perceive_video(probe(path), note_times, segment_s)
    return timeline, losses


def blank(path, start_share, end_share):
    content = bytearray(path.read_bytes())
    start, end = (round(len(content) * share) for share in (start_share, end_share))
    content[start:end] = bytes(end - start)
    path.write_bytes(content)


@pytest.mark.parametrize("suffix", KINDS)
def test_a_whole_file_has_no_losses(suffix, tmp_path):
    timeline, losses = analyse(write_texture(tmp_path, suffix), 0.9)
    assert (timeline.frames.tolist(), losses) == (list(range(FRAMES)), [])


@pytest.mark.parametrize("suffix", KINDS)
def test_a_truncated_file_keeps_its_start(suffix, tmp_path):
    path = write_texture(tmp_path, suffix)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    timeline, (loss,) = analyse(path, 1.5)
    assert 3 < timeline.times_s[-1] < 4.5
    assert re.match(rf"lost {timeline.times_s[-1] + 0.04:.1f} s to (8.0 s|the end)", loss)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_damage_in_the_middle_costs_the_same_span_whatever_the_segments(suffix, tmp_path):
    blank(path := write_texture(tmp_path, suffix), 0.4, 0.6)
    timeline, (loss,) = analyse(path)
    from_s, to_s = map(float, re.findall(r"[\d.]+", loss))
    assert 2.3 < from_s < 3.6 < 4.4 < to_s < 5.8
    assert timeline.frames[-1] == FRAMES - 1
    in_pieces, losses = analyse(path, 0.9)
    assert (in_pieces.times_s.tolist(), [text[:20] for text in losses]) == (timeline.times_s.tolist(), [loss[:20]])


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_download_with_a_blank_end_is_not_taken_for_a_short_video(suffix, tmp_path):
    blank(path := write_texture(tmp_path, suffix), 0.5, 1)
    timeline, (loss,) = analyse(path, 1.5)
    assert loss.startswith(f"lost {timeline.times_s[-1] + 0.04:.1f} s to 8.0 s")


def test_damage_at_the_start_does_not_shift_the_times(tmp_path):
    blank(path := write_texture(tmp_path, "mp4"), (path.read_bytes().index(b"mdat") + 4) / path.stat().st_size, 0.06)
    timeline, (loss,) = analyse(path)
    assert (timeline.frames[-1], timeline.times_s[-1]) == (FRAMES - 1, pytest.approx(7.96))
    assert loss.startswith("lost 0.0 s to 0.8 s")


@pytest.mark.parametrize("claimed_s", [20, 400_000])
def test_a_header_that_overstates_the_length_costs_nothing(claimed_s, tmp_path):
    content = (path := write_texture(tmp_path, "mkv")).read_bytes()
    path.write_bytes(content.replace(struct.pack(">d", 8000), struct.pack(">d", claimed_s * 1000), 1))
    with av.open(path) as container:
        assert container.duration == claimed_s * av.time_base
    timeline, losses = analyse(path)
    assert (len(timeline.frames), losses, len(cut_segments(probe(path)))) == (FRAMES, [], 1)


def test_a_recording_that_starts_between_keyframes_is_whole(tmp_path):
    content = (path := write_texture(tmp_path, "ts")).read_bytes()
    path.write_bytes(content[len(content) // 188 // 20 * 188 :])
    timeline, losses = analyse(path, 1.5)
    assert (timeline.frames.tolist(), losses) == (list(range(len(timeline.frames))), [])
    assert FRAMES - 30 < len(timeline.frames) < FRAMES


def test_recordings_joined_end_to_end_are_one_video(tmp_path):
    (path := write_texture(tmp_path, "ts")).write_bytes(path.read_bytes() * 2)
    timeline, _ = analyse(path, 1.5)
    assert timeline.times_s[-1] == pytest.approx(16, abs=0.3)
    assert len(timeline.times_s) > 2 * FRAMES - 25


def test_a_file_with_no_length_in_its_header_is_still_cut_into_segments(tmp_path):
    path = write_ramp(tmp_path / "live.mkv", container_options={"live": "1"})
    assert len(cut_segments(probe(path), 1.1)) == 4
    timeline, losses = analyse(path, 1.1)
    assert (len(timeline.frames), losses) == (100, [])


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.mp4").open("wb") as file:
        file.truncate(2 * 10**12)
    with pytest.raises(VideoError, match="2000 GB is past the limit of 1000"):
        probe(path)


def test_a_playlist_named_like_a_video_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(write_ramp(tmp_path / "other.mp4").parent)
    (path := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(VideoError, match="not readable as video"):
        probe(path)
