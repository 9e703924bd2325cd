"""What runs on the workers. A row holds a pickled job; pixels stay in the worker, and tracks go to disk."""

import pickle
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shotbook.models.weights import Weights
from shotbook.pipeline.attempts import attempt
from shotbook.pipeline.identity import fingerprint
from shotbook.pipeline.segments import Segment, SegmentResult, cut_segments, join_segments, perceive_segment
from shotbook.pipeline.sports import Findings, Sport
from shotbook.pipeline.store import Record, short_hash, stage_tables
from shotbook.pipeline.tables import build_table, record_table
from shotbook.pipeline.video import Video, VideoError, probe

PROBE_DEADLINE_S = 120
SEGMENT_DEADLINE_S = 1800

Row = dict[str, Any]


def to_row(job: object) -> Row:
    return {"job": pickle.dumps(job)}


def from_row(row: Row) -> Any:
    return pickle.loads(row["job"])


@dataclass(frozen=True)
class Probed:
    path: Path
    size_bytes: int | None = None
    modified_ns: int | None = None
    fingerprint: str | None = None
    video: Video | None = None
    problem: str = ""


@dataclass(frozen=True)
class VideoJob:
    record: Record  # Its row of `videos`, as far as it is known before the analysis.
    video: Video
    folder: Path  # Named by content, weights and version, so a stored segment is never a stale one.

    def segment_file(self, index: int) -> Path:
        return self.folder / f"{index}.npz"


def probe_file(row: Row, scratch: Path) -> Row:
    probed = Probed(from_row(row))
    try:
        status = probed.path.stat()
        if not probed.path.is_file():  # Reading a pipe would wait for ever.
            raise VideoError("not a regular file")
        probed = Probed(probed.path, status.st_size, status.st_mtime_ns, fingerprint(probed.path))
        with attempt(scratch / short_hash(probed.path), PROBE_DEADLINE_S):
            return to_row(replace(probed, video=probe(probed.path)))
    except OSError as error:
        return to_row(replace(probed, problem=f"cannot be read: {error.strerror}"))
    except Exception as error:
        return to_row(replace(probed, problem=_describe(error)))


def _set_threads(count: int) -> None:
    import torch

    torch.set_num_threads(count)
    cv2.setNumThreads(count)


class Perception:
    """Perceives one segment and stores the result, unless an earlier run did."""

    def __init__(self, sport: Sport, weights: Mapping[str, Weights], scratch: Path, threads: int) -> None:
        self.perceiver = sport.perceiver(weights)
        self.scratch = scratch
        _set_threads(threads)

    def __call__(self, row: Row) -> Row:
        job: VideoJob
        segment: Segment
        job, segment = from_row(row)
        path = job.segment_file(segment.index)
        if not path.exists():
            try:
                with attempt(self.scratch / short_hash(path), SEGMENT_DEADLINE_S):
                    result = perceive_segment(job.video, segment, self.perceiver)
            except Exception as error:  # Whatever one file does to the analysis, the others go on.
                result = SegmentResult(np.empty(0), {}, _describe(error))
            job.folder.mkdir(exist_ok=True)
            result.save(path)
        return row


class Joining:
    """Stages a video's tables once all its segments are stored. Its answer says whether it did."""

    def __init__(self, sport: Sport, weights: Mapping[str, Weights], scratch: Path) -> None:
        self.heads = sport.heads(weights)
        self.scratch = scratch
        _set_threads(1)

    def __call__(self, row: Row) -> Row:
        job: VideoJob
        job, segment = from_row(row)
        files = [job.segment_file(other.index) for other in cut_segments(job.video)]
        ready = all(path.exists() for path in reversed(files)) and self._claim(job, segment)
        return to_row((job, segment, self._stage(job, files) if ready else None))

    def _claim(self, job: VideoJob, segment: Segment) -> bool:
        """Several rows can find a video complete. The first one joins it, also when it is retried."""
        claim = self.scratch / short_hash(job.folder)
        try:
            with claim.open("x") as file:
                file.write(str(segment.index))
        except FileExistsError:
            return claim.read_text() == str(segment.index)
        return True

    def _stage(self, job: VideoJob, files: list[Path]) -> Record:
        timeline, seen, losses = join_segments(job.video, [SegmentResult.load(path) for path in files])
        findings, record = Findings(), job.record | {"status": "failed"}
        if frames := len(timeline.times_s):
            try:
                with attempt(self.scratch / short_hash(job.folder, "heads"), SEGMENT_DEADLINE_S):
                    findings = self.heads(job.video, timeline, seen)
                duration_s = timeline.times_s[-1] + 1 / job.video.header_fps
                record |= findings.about | {
                    "status": "partial" if losses else "done",
                    "frames": frames,
                    "duration_s": duration_s,
                }
            except Exception as error:
                losses.append(_describe(error))
        record["message"] = "; ".join(losses + findings.notes) or (None if frames else "no frame could be decoded")
        shared = {"video": record["video"], "sport": record["sport"]}
        tables = {name: build_table(name, rows, shared) for name, rows in findings.batches.items()}
        stage_tables(job.folder, tables | {"videos": record_table(record)})
        return record


def _describe(error: Exception) -> str:
    if isinstance(error, VideoError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {error}"
