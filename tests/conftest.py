import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.badminton.simulator.match import script_match
from shotbook.pipeline.badminton.simulator.render import Renderer
from shotbook.pipeline.encode import write_video

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("SHOTBOOK_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the labelled footage is not part of the project; set SHOTBOOK_TEST_DATA to it")
    return folder


@pytest.fixture(scope="session")
def match():
    """Two rallies that are longer than one segment, from a seed that no model was trained on."""
    return script_match(np.random.default_rng(77), rallies=2, fps=30)


@pytest.fixture(scope="session")
def match_video(match, tmp_path_factory):
    path = tmp_path_factory.mktemp("match") / "match.mp4"
    pictures = Renderer(Camera(), np.random.default_rng(77)).frames(match)
    write_video(path, ((index / match.fps, rgb) for index, rgb in enumerate(pictures)), match.fps)
    return path


@pytest.fixture(scope="session")
def run_cli(tmp_path_factory):
    """The command as a user runs it, from a folder outside the checkout."""
    folder = tmp_path_factory.mktemp("cwd")

    def run(*arguments, env=None, prefix=()):
        command = [*prefix, sys.executable, "-m", "shotbook", *map(str, arguments)]
        environment = os.environ | (env or {})
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)

    return run
