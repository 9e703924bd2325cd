import os
import shutil
import subprocess
import sys
import uuid
from contextlib import nullcontext
from pathlib import Path

import cv2
import numpy as np
import pyarrow.fs
import pytest
from hypothesis import settings
from servers import CREDENTIALS, seaweed
from toy import InProcessGraph, ToySport

import shotbook
from shotbook.pipeline import stages
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.badminton.simulator.match import script_match
from shotbook.pipeline.badminton.simulator.render import Renderer
from shotbook.pipeline.encode import write_video

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
FOLDERS = {"api": ""} | {name: f"{name}/" for name in ("jobs", "models", "pipeline", "tune", "viewer")}
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "MLFLOW_DISABLE_TELEMETRY": "true"}
os.environ["OMP_NUM_THREADS"] = "1"  # The tests run two at a time. Their workers inherit it.


@pytest.fixture(scope="session", autouse=True)
def one_mlflow_database(tmp_path_factory):
    """Making one for each run would take two seconds."""
    os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{tmp_path_factory.mktemp('mlflow')}/mlflow.db"


@pytest.fixture
def toy_sport(monkeypatch):
    monkeypatch.setattr("shotbook.jobs.analyze.Sport", ToySport)
    monkeypatch.setattr("shotbook.pipeline.video.WORKING_AREA_PX", 160 * 96)


@pytest.fixture
def without_ray(monkeypatch):
    monkeypatch.setattr("shotbook.pipeline.graph.Graph", InProcessGraph)
    monkeypatch.setattr("shotbook.jobs.analyze.ray_session", nullcontext)
    monkeypatch.setattr(stages, "use_one_thread", lambda: None)


@pytest.fixture
def perceived(monkeypatch):
    """The file's name for each segment that is perceived in this process."""
    names, perceive = [], stages.perceive_segment
    monkeypatch.setattr(
        stages, "perceive_segment", lambda video, *rest: names.append(video.file.name) or perceive(video, *rest)
    )
    return names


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
def simulated(tmp_path_factory):
    return shotbook.simulate(tmp_path_factory.mktemp("simulated"), clips=2, seed=99)


@pytest.fixture(scope="session")
def run_cli(tmp_path_factory):
    """The command as a user runs it, from a folder outside the checkout."""
    folder = tmp_path_factory.mktemp("cwd")

    def run(*arguments, env=None, prefix=()):
        command = [*prefix, sys.executable, "-m", "shotbook", *map(str, arguments)]
        environment = os.environ | (env or {})
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)

    return run


@pytest.fixture(scope="session")
def archive(tmp_path_factory, match_video, run_cli):
    """A match, a picture with no court, two bad files and some strays; and the first run on them."""
    folder = tmp_path_factory.mktemp("archive")
    shutil.copy(match_video, folder / "final: [día 1] 100%.MP4")
    cv2.imwrite(str(folder / "crowd.png"), np.zeros((360, 640, 3), np.uint8))
    for name, content in {"empty.mp4": "", "text.mkv": "no video", "._x.mp4": "x", "notes.txt": "x"}.items():
        (folder / name).write_text(content)
    out = tmp_path_factory.mktemp("results")
    return folder, out, run_cli("analyze", folder, "--out", out)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's `weed` on PATH")
    with seaweed(tmp_path_factory.mktemp("s3")) as port:
        yield port


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """The URI of a new one, with this process set up to reach it."""
    for name, value in (CREDENTIALS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3_server}"}).items():
        monkeypatch.setenv(name, value)
    store = pyarrow.fs.S3FileSystem(
        endpoint_override=os.environ["AWS_ENDPOINT_URL"], region="us-east-1", allow_bucket_creation=True
    )
    store.create_dir(name := uuid.uuid4().hex)
    return f"s3://{name}"


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder / "source")
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, folder / "source"], check=True)
    return next(folder.glob("*.whl"))
