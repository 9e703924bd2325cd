"""`shotbook demo`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from shotbook.jobs.analyze import Summary, analyze
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.simulator.boards import LAYOUTS
from shotbook.pipeline.badminton.simulator.broadcast import Point, broadcast_frames, script_broadcast
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.badminton.simulator.render import Renderer
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.footage import Footage
from shotbook.pipeline.inputs import StrPath
from shotbook.pipeline.outputs import output_folder
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.store import Store
from shotbook.tune.metrics import hit_counts

SEED = 2027
NAMES = ("Mira OKAFOR", "Lena BRANDT")
GAMES = ((21, 17), (18, 18))
POINTS = (Point(winner=0, shots=7), Point(winner=1, shots=8))
FPS = 30
SHOWN = ["rally", "shot", "time_s", "hitter", "player", "type", "speed_kmh", "outcome"]


@dataclass(frozen=True)
class Demo:
    summary: Summary
    shots: pa.Table
    true_shots: int
    matched_shots: int  # Found within two frames, with the right hitter.
    overlay: Path


def demo(out: StrPath = "shotbook-demo", *, progress: bool = False) -> Demo:
    """Render a short simulated match into `out`, analyse it as any other video, and draw the result over it."""
    store = Store(LocalPlace(folder := output_folder(out)))
    video, overlay = folder / "shotbook-demo-match.mp4", folder / "shotbook-demo-overlay.mp4"
    rng = np.random.default_rng(SEED)
    scenes = script_broadcast(rng, POINTS, FPS, games=GAMES)
    write_video(video, broadcast_frames(scenes, Renderer(Camera(), rng), NAMES, LAYOUTS["tour"]), FPS)

    summary = analyze(video, folder, progress=progress)
    record = next(record for record in store.records() if record["source"] == video.as_uri())
    Footage(store, record, {}).write(overlay)
    shots = store.table("shots", record["video"]).select(SHOWN)
    found = [(round(shot["time_s"] * FPS), court.SIDES.index(shot["hitter"])) for shot in shots.to_pylist()]
    true = [(round((scene.start_s + hit.time_s) * FPS), hit.side) for scene in scenes for hit in scene.play.hits]
    counts = hit_counts(np.array(found), np.array(true))
    return Demo(summary, shots, counts.true, counts.matched, overlay)
