"""A sport that needs no networks, and a graph that needs no Ray, to try the archive's logic in moments."""

import os
import sys
import time
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from shotbook.pipeline import stages
from shotbook.pipeline.segments import cut_segments
from shotbook.pipeline.sports import Findings
from shotbook.pipeline.stages import Joining, Perception, Probing, from_row, to_row

# The command line with this sport in every other's place. It and its workers need ENVIRONMENT.
COMMAND = [sys.executable, "-c", "import toy; toy.main()"]
ENVIRONMENT = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])}
CRASHES, HANGS, DAWDLES = (96, 96), (96, 192), (288, 96)  # Sizes of video that do this to its perceiver.


def write_ramp(
    path, frames=100, codec="h264", start_s=0, options=None, container_options=None, rotation=0, size_px=(160, 96)
):
    """Frame n has the grey level 2n, and a white block in its top left corner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", options=container_options or {}) as container:
        stream = container.add_stream(codec, 25, options or {"g": "20", "bf": "2"})
        stream.cctx.width, stream.cctx.height = size_px
        if rotation:
            stream.set_display_rotation(rotation)
        for index in range(frames):
            rgb = np.full((*size_px[::-1], 3), 2 * index % 256, np.uint8)
            rgb[:16, :16] = 255
            frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            frame.pts, frame.time_base = index + 25 * start_s, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def note_times(take):
    rows = np.zeros(len(take.times_s), [("time_s", "f8")])
    rows["time_s"] = take.times_s
    return {"frames": rows}


@dataclass(frozen=True)
class ToySport:
    """Every frame is a shot, and every video one rally."""

    name: str

    def models(self, heads):
        return ()

    def given(self, options, files):
        return {}

    def settler(self):
        return None

    def perceiver(self, weights):
        stages.DEADLINE_S = float(os.environ.get("TOY_DEADLINE_S", stages.DEADLINE_S))

        def perceive(take):
            height, width = take.greys[0].shape
            if width == height:
                os.abort()
            if width < height:
                time.sleep(3600)
            if width > 2 * height:
                time.sleep(0.5)
            return note_times(take)

        return perceive

    def heads(self, weights):
        def find(video, timeline, seen):
            shots = timeline.columns(seen["frames"]["time_s"])
            return Findings({"shots": [shots], "rallies": [{"shots": [len(shots["frame"])]}]})

        return find


class InProcessGraph:
    def __init__(self, workspace, request):
        self.workspace = workspace

    def require_workers(self, inputs):
        pass

    def probe_files(self, files):
        return self._run(files, Probing(self.workspace))

    def analyse_videos(self, jobs, sport, weights):
        work = [(job, segment) for job in jobs for segment in cut_segments(job.video, job.segment_s)]
        return self._run(work, *(stage(self.workspace, sport, weights) for stage in (Perception, Joining)))

    def _run(self, jobs, *stages):
        for row in map(to_row, jobs):
            for stage in stages:
                row = stage(row)
            if isinstance(job := from_row(row), Exception):
                raise job
            yield job


def main():
    from shotbook.jobs import analyze, cli

    analyze.Sport = ToySport
    sys.exit(cli.main())
