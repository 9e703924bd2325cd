"""`shotbook simulate`: render labelled badminton clips."""

from pathlib import Path

from shotbook import ShotbookError
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.inputs import StrPath
from shotbook.pipeline.outputs import output_folder
from shotbook.tune.badminton.simulated import write_simulated_set


def simulate(
    out: StrPath,
    *,
    clips: int = 12,
    rallies: int = 1,
    seed: int = 0,
    camera: Camera | None = None,
    fps: float = 30,
) -> Path:
    """Write clips with their shuttle, shot, court and people truth to `out`, which `--data` then takes.

    Without a camera, each clip gets its own, behind the near baseline.
    """
    if min(clips, rallies) < 1:
        raise ShotbookError("--clips and --rallies must be 1 or more")
    folder = output_folder(out, must_be_empty=True)
    write_simulated_set(folder, clips, rallies, seed, camera, fps)
    return folder
