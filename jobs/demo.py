"""`shotbook demo`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from shotbook.jobs.analyze import Summary, analyze
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.badminton.simulator.match import script_match
from shotbook.pipeline.badminton.simulator.render import Renderer
from shotbook.pipeline.cluster import output_folder
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.footage import Footage
from shotbook.pipeline.inputs import StrPath
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.store import Store
from shotbook.tune.metrics import hit_counts

SEED = 2027
RALLIES = 2
FPS = 30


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
    match = script_match(rng, RALLIES, FPS)
    pictures = Renderer(Camera(), rng).frames(match)
    write_video(video, ((index / FPS, rgb) for index, rgb in enumerate(pictures)), FPS)

    summary = analyze(video, folder, progress=progress)
    record = next(record for record in store.records() if record["source"] == video.as_uri())
    Footage(store, record, {}).write(overlay)
    shots = store.dataset("shots", [record]).to_table(
        ["rally", "shot", "frame", "hitter", "type", "speed_kmh", "outcome"]
    )
    found = [(shot["frame"], court.SIDES.index(shot["hitter"])) for shot in shots.to_pylist()]
    counts = hit_counts(np.array(found), np.array([(round(hit.time_s * FPS), hit.side) for hit in match.hits]))
    return Demo(summary, shots, counts.true, counts.matched, overlay)
