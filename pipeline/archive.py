"""Bring a results folder up to date with a list of files: decide what needs doing, run it, and commit it."""

import json
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from shotbook.models.weights import Weights
from shotbook.pipeline.cluster import ray_session
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.stages import Probed, VideoJob
from shotbook.pipeline.store import Record, Store, file_key, new_video_id, short_hash, stage_tables
from shotbook.pipeline.tables import record_table

# Called with the seconds of video that are finished, and the seconds in all.
OnProgress = Callable[[float, float], None]


def source_path(record: Record) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(urlsplit(record["source"]).path)))


@dataclass
class Outcome:
    analysed: list[Record] = field(default_factory=list)
    unchanged: list[Record] = field(default_factory=list)


class ArchiveRun:
    def __init__(
        self, store: Store, sport: Sport, weights: Mapping[str, Weights], corners_px: list[float] | None = None
    ) -> None:
        """With None for corners each video keeps any that it was given before, and with an empty list it has none."""
        self.store, self.sport, self.weights, self.corners_px = store, sport, weights, corners_px
        digests = json.dumps({model: chosen.digest for model, chosen in weights.items()})
        self.method = {"sport": sport.name, "weights": digests, "version": version("shotbook")}
        self.committed = {record["video"]: record for record in store.records()}
        known = [*store.interrupted_records(), *self.committed.values()]
        self.by_source = {record["source"]: record for record in known}
        self.by_content: dict[str | None, list[Record]] = {}
        for record in self.by_source.values():
            self.by_content.setdefault(record["fingerprint"], []).append(record)
        self.outcome = Outcome()

    def run(self, files: list[Path], cpus: int | None, on_progress: OnProgress) -> Outcome:
        touched = [path for path in files if not self._untouched(path)]
        if not touched:
            return self.outcome
        scratch = self.store.work / "scratch"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        with ray_session(self.store.root / "shotbook.log", cpus):
            from shotbook.pipeline import graph

            jobs = [job for probed in graph.probe_files(touched, scratch) if (job := self._plan(probed))]
            done_s, total_s = 0.0, sum(job.video.header_duration_s for job in jobs)
            on_progress(done_s, total_s)
            for job, segment, record in graph.analyse_videos(jobs, self.sport, self.weights, scratch) if jobs else []:
                if record:
                    self._commit(record, job.folder)
                done_s += min(segment.end_s, job.video.header_duration_s) - segment.start_s
                on_progress(done_s, total_s)
        shutil.rmtree(scratch)
        return self.outcome

    def _finished(self, record: Record) -> bool:
        done = record["status"] == "done" and record["video"] in self.committed
        return done and self.method.items() <= record.items() and self._corners_px(record) == record["corners_px"]

    def _corners_px(self, earlier: Record | None) -> list[float] | None:
        return (earlier["corners_px"] if earlier else None) if self.corners_px is None else self.corners_px or None

    def _untouched(self, path: Path) -> bool:
        """A finished file with the same size and time is not read again."""
        record = self.by_source.get(path.as_uri())
        if not (record and self._finished(record) and path.exists()):
            return False
        status = path.stat()
        if same := (status.st_size, status.st_mtime_ns) == (record["size_bytes"], record["modified_ns"]):
            self.outcome.unchanged.append(record)
        return same

    def _earlier_record(self, probed: Probed) -> Record | None:
        """The record of this path, or else that of the same content at a path that is gone."""
        if record := self.by_source.get(probed.path.as_uri()):
            return record
        twins = self.by_content.get(probed.fingerprint, []) if probed.fingerprint else []
        gone = [record for record in twins if not source_path(record).exists()]
        record = min(gone, key=lambda record: source_path(record).name != probed.path.name, default=None)
        if record:
            twins.remove(record)
        return record

    def _plan(self, probed: Probed) -> VideoJob | None:
        earlier = self._earlier_record(probed)
        video = earlier["video"] if earlier else new_video_id(probed.path, probed.fingerprint)
        place = {
            "source": probed.path.as_uri(),
            "size_bytes": probed.size_bytes,
            "modified_ns": probed.modified_ns,
        }
        if earlier and earlier["fingerprint"] == probed.fingerprint and self._finished(earlier):
            self.store.rewrite_record(earlier | place)
            self.outcome.unchanged.append(earlier | place)
            return None
        record: Record = {"video": video, "fingerprint": probed.fingerprint, **place, **self.method}
        corners_px = self._corners_px(earlier if earlier and earlier["fingerprint"] == probed.fingerprint else None)
        record["corners_px"] = corners_px
        folder = self.store.work / f"{file_key(video)}-{short_hash(probed.fingerprint, self.method, corners_px)}"
        if probed.video is None:
            record |= {"status": "failed", "message": probed.problem}
            stage_tables(folder, {"videos": record_table(record)})
            self._commit(record, folder)
            return None
        size = {"width_px": probed.video.width_px, "height_px": probed.video.height_px}
        return VideoJob(record | size, replace(probed.video, corners_px=corners_px), folder)

    def _commit(self, record: Record, folder: Path) -> None:
        earlier = self.committed.get(record["video"])
        # A file that failed this time, but is not known to have changed, keeps the rows that it has.
        same_file = earlier and record["fingerprint"] in (None, earlier["fingerprint"])
        if not (earlier and same_file and record["status"] == "failed" != earlier["status"]):
            self.store.commit(record["video"], folder)
        shutil.rmtree(folder)
        self.outcome.analysed.append(record)
