"""What runs on the workers. A row holds a pickled job; pixels stay in the worker, and tracks go to the workspace."""

import json
import pickle
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shotbook import ShotbookError
from shotbook.models.weights import Weights
from shotbook.pipeline.attempts import attempt
from shotbook.pipeline.containers import Unreadable, VideoError
from shotbook.pipeline.identity import has_changed, remembered_fingerprint
from shotbook.pipeline.loading import loading
from shotbook.pipeline.places import Entry, Place, cause_of
from shotbook.pipeline.segments import Segment, SegmentResult, cut_segments, join_segments, perceive_segment
from shotbook.pipeline.sports import Findings, Sport
from shotbook.pipeline.store import Record, stage_tables
from shotbook.pipeline.tables import build_table, record_table
from shotbook.pipeline.takes import MAX_TAKE_S
from shotbook.pipeline.video import PastLimit, Video, probe
from shotbook.pipeline.workspace import Workspace

# Work has hung if it takes this long, and then as long again as it would at a small fraction of its usual pace.
DEADLINE_S = 180
SLOWEST_BYTES_PER_S = 1e6
SLOWEST_PIXELS_PER_S = 1e7
SLOWEST_HEADS_FPS = 20

Row = dict[str, Any]


def to_row(job: object) -> Row:
    return {"job": pickle.dumps(job)}


def from_row(row: Row) -> Any:
    return pickle.loads(row["job"])


@dataclass(frozen=True)
class Probed:
    entry: Entry
    fingerprint: str | None = None
    video: Video | None = None
    problem: str = ""


@dataclass(frozen=True)
class VideoJob:
    record: Record  # Its row of `videos`, as far as it is known.
    video: Video
    segment_s: float
    method_key: str  # Of its content, weights and settings, so that a stored segment is never a stale one.
    unreadable: bool = False  # Then its segments are worth keeping for the next run.

    def segment_file(self, workspace: Workspace, segment: Segment) -> Place:
        return workspace.segments(self.record["video"]) / f"{self.method_key}-{segment.index}.npz"

    def setback_file(self, workspace: Workspace, segment: Segment) -> Place:
        """Why this run has no result for a segment. Another run may well get one."""
        return workspace.staged(self.record["video"]) / f"{segment.index}.json"


class Stage:
    """What is wrong with a file goes into its job. What stops the run takes its place, for the driver to raise."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.reached = workspace, False

    def __call__(self, row: Row) -> Row:
        if isinstance(job := from_row(row), Exception):
            return row
        try:
            if not self.reached:  # Nodes join during a run, too.
                self.workspace.require_reach()
                self.reached = True
            return to_row(self.run(job))
        except (OSError, ShotbookError) as error:
            return to_row(error)

    def run(self, job: Any) -> Any:
        raise NotImplementedError


class Probing(Stage):
    def run(self, probed: Probed) -> Probed:
        entry = probed.entry
        deadline_s = DEADLINE_S + 2 * (entry.size_bytes or 0) / SLOWEST_BYTES_PER_S
        try:
            with attempt(self.workspace.tallies(entry.file), "probe", deadline_s):
                try:
                    probed = replace(probed, video=probe(entry.file))
                except PastLimit, Unreadable:
                    raise
                except Exception as error:  # Its content is still wanted: rows of other content must go.
                    probed = replace(probed, problem=_describe(error))
                known = probed.fingerprint or remembered_fingerprint(entry, self.workspace.fingerprints)
                return replace(probed, fingerprint=known)
        except VideoError as error:
            return replace(probed, video=None, problem=str(error))


def use_one_thread() -> None:
    """With more, sums would be taken in an order that depends on the machine's size."""
    if torch := sys.modules.get("torch"):  # Some sports' heads have no network.
        torch.set_num_threads(1)
    cv2.setNumThreads(1)


class Perception(Stage):
    """Perceives one segment and stores the result, unless an earlier run did."""

    def __init__(self, workspace: Workspace, sport: Sport, weights: Mapping[str, Weights]) -> None:
        super().__init__(workspace)
        with loading():
            self.perceiver = sport.perceiver(weights)
        use_one_thread()

    def run(self, work: tuple[VideoJob, Segment]) -> tuple[VideoJob, Segment]:
        job, segment = work
        if not (file := job.segment_file(self.workspace, segment)).exists():
            try:
                self._perceive(job.video, segment).save(file)
            except VideoError as error:
                setback = {"cause": str(error), "unreadable": isinstance(error, Unreadable)}
                job.setback_file(self.workspace, segment).write(json.dumps(setback).encode())
        return work

    def _perceive(self, video: Video, segment: Segment) -> SegmentResult:
        take_pixels = video.width_px * video.height_px * min(video.header_fps, 240) * MAX_TAKE_S
        deadline_s = DEADLINE_S + take_pixels / SLOWEST_PIXELS_PER_S
        with attempt(self.workspace.tallies(video.file), str(segment.index), deadline_s) as alive:
            try:
                return perceive_segment(video, segment, self.perceiver, alive)
            except Exception as error:  # Whatever one file does to the analysis, the others go on.
                raise _as_video_error(error) from error


class Joining(Stage):
    """Stages a video's tables when its last segment comes by. Rows keep their order, so the others are in by then."""

    def __init__(self, workspace: Workspace, sport: Sport, weights: Mapping[str, Weights]) -> None:
        super().__init__(workspace)
        with loading():
            self.heads = sport.heads(weights)
        use_one_thread()

    def run(self, work: tuple[VideoJob, Segment]) -> tuple[VideoJob, Segment]:
        job, segment = work
        if not segment.is_last:
            return work
        try:
            about, tables = self._join(job)
        except VideoError as error:
            about, tables = {"status": "failed", "message": str(error)}, {}
            job = replace(job, unreadable=isinstance(error, Unreadable))
        record = job.record | about
        stage_tables(self.workspace.staged(record["video"]), tables | {"videos": record_table(record)})
        return replace(job, record=record), segment

    def _join(self, job: VideoJob) -> tuple[Record, dict[str, Any]]:
        results = [self._result(job, segment) for segment in cut_segments(job.video, job.segment_s)]
        timeline, seen, losses = join_segments(job.video, results)
        del results
        if not (frames := len(timeline.times_s)):
            raise VideoError("; ".join(losses) or "no frame could be decoded")
        with attempt(self.workspace.tallies(job.video.file) / "heads", "all", DEADLINE_S + frames / SLOWEST_HEADS_FPS):
            try:
                findings: Findings = self.heads(job.video, timeline, seen)
                shared = {"video": job.record["video"], "sport": job.record["sport"]}
                tables = {name: build_table(name, rows, shared) for name, rows in findings.batches.items()}
            except Exception as error:
                raise _as_video_error(error) from error
        _require_unchanged(job)
        return findings.about | {
            "status": "partial" if losses else "done",
            "message": "; ".join(losses + findings.notes) or None,
            "frames": frames,
            "duration_s": timeline.times_s[-1] + 1 / job.video.header_fps,
        }, tables

    def _result(self, job: VideoJob, segment: Segment) -> SegmentResult:
        try:
            return SegmentResult.load(job.segment_file(self.workspace, segment))
        except FileNotFoundError:
            setback = json.loads(job.setback_file(self.workspace, segment).read())
        except OSError:
            raise
        except Exception as error:
            raise VideoError(f"a stored segment is damaged, and the next run redoes it ({error})") from error
        if setback["unreadable"]:
            raise Unreadable(setback["cause"])
        return SegmentResult(np.empty(0), {}, {0: setback["cause"]})


def _require_unchanged(job: VideoJob) -> None:
    try:
        changed = has_changed(job.video.file, job.record["stamp"], job.record["fingerprint"])
    except OSError as error:
        raise Unreadable(f"cannot be read: {cause_of(error)}") from error
    if changed:
        raise VideoError("the file changed while it was analysed")


def _as_video_error(error: Exception) -> VideoError:
    return type(error)(str(error)) if isinstance(error, VideoError) else VideoError(_describe(error))


def _describe(error: Exception) -> str:
    if isinstance(error, VideoError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {error}"
