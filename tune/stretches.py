"""The labelled takes of a video, as small grey clips on disk from which decord reads any few frames quickly.

decord returns wrong frames from many of the files that users have, so it reads only these closed-GOP ones.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch  # noqa: F401  decord crashes if it is imported first.
from filelock import FileLock

from shotbook.pipeline.containers import VideoError, naming
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.identity import short_hash
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.takes import median_picture, split_takes
from shotbook.pipeline.video import Frame, read_frames
from shotbook.tune.badminton.rallies import Clip
from shotbook.tune.recipes.base import Sources

BACKGROUND_FRAMES = (60, 150, 400)  # Takes come in many lengths, and so do their backgrounds.
CHUNK_FRAMES = 29
ENCODING = {"preset": "superfast", "crf": "12", "g": "15", "bf": "0", "tune": "fastdecode"}


@dataclass(frozen=True)
class Chunk:
    greys: np.ndarray
    points_px: np.ndarray
    labelled: np.ndarray
    backgrounds: list[np.ndarray]


@dataclass(frozen=True)
class Stretch:
    """A take's distinct frames, with the shuttle in their pixels."""

    group: str
    path: Path
    times_s: np.ndarray
    points_px: np.ndarray
    labelled: np.ndarray
    fps: float

    def greys(self, frames: np.ndarray) -> np.ndarray:
        return np.stack([cv2.extractChannel(rgb, 1) for rgb in read_cached(self.path, frames)])

    def random_chunk(self, rng: np.random.Generator) -> Chunk:
        """Round a labelled frame. A fast camera's frames are thinned out, and now and then any camera's."""
        step = rng.integers(1, max(2, round(self.fps / 24)) + 1) if self.fps > 40 or rng.random() < 0.08 else 1
        middle = rng.choice(np.flatnonzero(self.labelled))
        frames = (middle + step * (np.arange(CHUNK_FRAMES) - CHUNK_FRAMES // 2)).clip(0, len(self.labelled) - 1)
        backgrounds = [
            np.array(np.load(_backgrounds_file(self.path, length), "r")[middle // length])
            for length in BACKGROUND_FRAMES
        ]
        return Chunk(self.greys(frames), self.points_px[frames], self.labelled[frames], backgrounds)


def read_cached(path: Path, frames: np.ndarray) -> list[np.ndarray]:
    """From a file written with ENCODING. Frames past its ends are its first and last."""
    import decord

    reader = decord.VideoReader(str(path), num_threads=1)
    wanted, places = np.unique(frames.clip(0, len(reader) - 1), return_inverse=True)
    rgbs = reader.get_batch(wanted.tolist()).asnumpy()
    return [rgbs[place] for place in places]


def _backgrounds_file(path: Path, length: int) -> Path:
    return path.with_suffix(f".{length}.npy")


def cache_stretches(clip: Clip, sources: Sources) -> list[Stretch]:
    assert clip.shuttle_px is not None
    labelled_frames = clip.shuttle_px.index.to_numpy()
    folder = sources.cache / short_hash(sources.fingerprint(clip.video.file.address), labelled_frames.tobytes())
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):  # A copy of the video, or another run, may be here too.
        if not (index_file := folder / "index.f64").exists():
            with naming(clip.video.file):
                LocalPlace(index_file).write(_write_takes(clip, labelled_frames, folder).tobytes())
    index, stretches = np.fromfile(index_file).reshape(-1, 3), []
    for take in np.unique(index[:, 0]).astype(int):
        frames, times_s = index[index[:, 0] == take, 1:].T
        points_px = clip.shuttle_px.reindex(frames.astype(int)).to_numpy() / clip.video.to_source / 2 - 0.25
        labelled = np.isin(frames, labelled_frames)
        stretches.append(
            Stretch(clip.group, folder / f"{take}.mp4", times_s, points_px, labelled, clip.video.header_fps)
        )
    return stretches


def _write_takes(clip: Clip, labelled_frames: np.ndarray, folder: Path) -> np.ndarray:
    """Returns rows of take, frame and time."""
    rows, decoded = [np.empty((0, 3))], 0
    for number, take in enumerate(split_takes(map(_sound, read_frames(clip.video)))):
        distinct = np.flatnonzero(~take.repeats)
        if np.isin(decoded + distinct, labelled_frames).any():
            pictures = ((place / 30, cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)) for place, grey in enumerate(take.greys))
            write_video(path := folder / f"{number}.mp4", pictures, 30, **ENCODING)
            for length in BACKGROUND_FRAMES:
                starts = (max(0, min(start, len(distinct) - length)) for start in range(0, len(distinct), length))
                np.save(
                    _backgrounds_file(path, length),
                    [median_picture(take.greys[start : start + length]) for start in starts],
                )
            rows.append(np.c_[np.full(len(distinct), number), decoded + distinct, np.array(take.times_s)[distinct]])
        decoded += len(take.times_s)
    return np.concatenate(rows)


def _sound(frame: Frame) -> Frame:
    if frame.after_damage:
        raise VideoError(f"frames are lost before {frame.time_s:.1f} s, so later labels would be on the wrong frames")
    return frame
