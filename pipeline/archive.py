"""Bring a results folder up to date with a list of files: decide what needs doing, run it, and commit it."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from importlib.metadata import version

from shotbook import ShotbookError
from shotbook.models.weights import SHIPPED, Weights
from shotbook.pipeline.corrections.log import Correction
from shotbook.pipeline.identity import new_video_id, short_hash
from shotbook.pipeline.inputs import place_at
from shotbook.pipeline.ledger import Ledger
from shotbook.pipeline.places import Entry, Lock, Place
from shotbook.pipeline.pools import Request
from shotbook.pipeline.segments import SEGMENT_S
from shotbook.pipeline.settling import settle_archive
from shotbook.pipeline.sports import Given, Sport
from shotbook.pipeline.stages import Probed, VideoJob
from shotbook.pipeline.store import Record, Store, stage_tables
from shotbook.pipeline.tables import record_table
from shotbook.pipeline.workspace import Workspace

SEGMENT_LIMITS_S = (2, 600)

# Called with the seconds of video that are finished, and the seconds in all.
OnProgress = Callable[[float, float], None]


def source_of(record: Record) -> Place:
    return place_at(record["source"])


@dataclass(frozen=True)
class Method:
    """All that decides a file's rows, besides the file."""

    sport: Sport
    weights: Mapping[str, Weights]
    segment_s: float = SEGMENT_S
    corners_px: list[float] | None = None  # With None each video keeps any that it has; with [] it has none.
    given: Given = field(default_factory=dict)  # A video that is not named here keeps what it was given before.
    clicked: Sequence[tuple[Correction, bool]] = ()

    def __post_init__(self) -> None:
        if not SEGMENT_LIMITS_S[0] <= self.segment_s <= SEGMENT_LIMITS_S[1]:
            raise ShotbookError("--segment-seconds must be from {} to {}".format(*SEGMENT_LIMITS_S))

    def columns(self) -> Record:
        settings = {"segment_s": float(self.segment_s), "precision": os.environ.get("SHOTBOOK_PRECISION")}
        return {
            "sport": self.sport.name,
            "weights": json.dumps({model: chosen.digest for model, chosen in self.weights.items()}),
            "settings": json.dumps(settings),
            "version": version("shotbook"),
        }

    def origins(self) -> Record:
        """No part of the method: the same weights under another name give the same rows."""
        given = {
            model: chosen.origin for model, chosen in self.weights.items() if not chosen.origin.startswith(str(SHIPPED))
        }
        return {"weights_from": json.dumps(given)}

    def told(self, file: Place, earlier: Record | None) -> Record:
        """What the user has said of one file, now or in an earlier run."""
        told = {name: (earlier or {}).get(name) for name in ("corners_px", "given")}
        for entry, stands in self.clicked:
            ours = earlier and (entry.video, entry.fingerprint) == (earlier["video"], earlier["fingerprint"])
            if ours and (stands or told["corners_px"] == entry.values["corners_px"]):
                told["corners_px"] = entry.values["corners_px"] if stands else None
        if self.corners_px is not None:
            told["corners_px"] = self.corners_px or None
        if (lines := self.given.get(file.uri)) is not None:
            told["given"] = json.dumps(lines) if lines else None
        return told


@dataclass
class Outcome:
    analysed: list[Record] = field(default_factory=list)
    unchanged: list[Record] = field(default_factory=list)


class ArchiveRun:
    def __init__(self, store: Store, lock: Lock, method: Method) -> None:
        self.store, self.lock, self.method, self.columns = store, lock, method, method.columns()
        self.ledger, self.settler = Ledger(store), method.sport.settler()
        self.outcome = Outcome()

    def to_probe(self, files: list[Entry]) -> list[Probed]:
        """A file with the stamp that it had is not hashed again, and if it is finished not even opened."""
        waiting = []
        for entry in files:
            record = self.ledger.by_source.get(entry.file.uri)
            if not (record and entry.stamp and entry.stamp == record["stamp"]):
                waiting.append(Probed(entry))
            elif self._finished(entry.file, record):
                self.outcome.unchanged.append(record)
            else:
                waiting.append(Probed(entry, record["fingerprint"]))
        return waiting

    def run(self, files: list[Probed], roots: list[Place], request: Request, on_progress: OnProgress) -> None:
        """Ray must be connected."""
        from shotbook.pipeline.graph import Graph

        workspace = Workspace.begin(self.store.work)
        graph = Graph(workspace, request)
        graph.require_workers(roots)
        probes = list(graph.probe_files(files))
        jobs = [job for pair in zip(probes, self.ledger.match(probes)) if (job := self._plan(*pair, workspace))]
        done_s, total_s = 0.0, sum(job.video.duration_s for job in jobs)
        on_progress(done_s, total_s)
        with closing(graph.analyse_videos(jobs, self.method.sport, self.method.weights)) as finished:
            for job, segment in finished:
                if segment.is_last:
                    self._commit(job.record, workspace)
                    if not job.unreadable:
                        workspace.segments(job.record["video"]).delete_tree()
                done_s += min(segment.end_s, job.video.duration_s) - segment.start_s
                on_progress(done_s, total_s)
        workspace.end()

    def settle(self) -> None:
        if not self.settler:
            return
        records = [record for record in self.store.records() if record["sport"] == self.method.sport.name]
        for record in records:
            if (given := self.method.told(source_of(record), record)["given"]) != record["given"]:
                record["given"] = given
                self.store.rewrite_record(record)
        settle_archive(self.store, self.lock, self.settler, records)

    def _finished(self, file: Place, record: Record) -> bool:
        done = record["status"] == "done" and record["video"] in self.ledger.committed
        told = self.method.told(file, record) | ({"given": record["given"]} if self.settler else {})
        return done and (self.columns | told).items() <= record.items()

    def _plan(self, probed: Probed, earlier: Record | None, workspace: Workspace) -> VideoJob | None:
        entry = probed.entry
        video = earlier["video"] if earlier else new_video_id(entry.file, probed.fingerprint, self.ledger.taken_keys)
        place = {"source": entry.file.uri, "size_bytes": entry.size_bytes, "stamp": entry.stamp}
        same = earlier if earlier and earlier["fingerprint"] == probed.fingerprint else None
        if same and self._finished(entry.file, same):
            self.lock.confirm()
            self.store.rewrite_record(same | place)
            self.outcome.unchanged.append(same | place)
            return None
        told = self.method.told(entry.file, same)
        record = {"video": video, "fingerprint": probed.fingerprint, **told, **place, **self.columns}
        record |= self.method.origins()
        if probed.video is None:
            record |= {"status": "failed", "message": probed.problem}
            stage_tables(workspace.staged(video), {"videos": record_table(record)})
            self._commit(record, workspace)
            return None
        record |= {"width_px": probed.video.width_px, "height_px": probed.video.height_px}
        method_key = short_hash(probed.fingerprint, self.columns, told["corners_px"])
        informed = replace(probed.video, corners_px=told["corners_px"], given=json.loads(told["given"] or "[]"))
        return VideoJob(record, informed, self.method.segment_s, method_key)

    def _commit(self, record: Record, workspace: Workspace) -> None:
        earlier, staged = self.ledger.committed.get(record["video"]), workspace.staged(record["video"])
        # A file that failed this time, but is not known to have changed, keeps the rows that it has.
        same_file = earlier and all(record[name] in (None, earlier[name]) for name in ("fingerprint", "size_bytes"))
        if not (earlier and same_file and record["status"] == "failed" != earlier["status"]):
            self.lock.confirm()
            self.store.commit(record["video"], staged)
        staged.delete_tree()
        self.outcome.analysed.append(record)
