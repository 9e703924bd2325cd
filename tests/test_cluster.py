"""Real Ray nodes on this machine, and the description of a cloud's."""

import math
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest
import toy
import yaml
from conftest import ROOT
from servers import CREDENTIALS, RAY_HOST, RayCluster, kill, perceivers, wait_for

import shotbook
from shotbook import ShotbookError
from shotbook.models.weights import read_weights
from shotbook.pipeline.inputs import as_place
from shotbook.pipeline.pools import JOINER_CPUS, PERCEIVER_CPUS, PERCEIVERS_PER_JOINER, Pools, Request, size_pools

QUICK_TO_NOTICE = {"RAY_health_check_period_ms": "500", "RAY_health_check_initial_delay_ms": "0"}
HEAD, GPU_NODE = {"memory": 20e9}, {"CPU": 8, "GPU": 1, "memory": 20e9}


def test_cluster_yaml_meets_rays_schema_and_is_closed_and_pinned():
    from ray.autoscaler._private.util import validate_config

    config = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    validate_config(config)
    assert config["auth_mode"] == "token"
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    (pins,) = config["file_mounts"].values()
    assert f"ray=={re.search(r':([0-9.]+)', config['docker']['image'])[1]}\n" in (ROOT / pins).read_text()
    workers = config["available_node_types"]["gpu_spot"]
    assert (workers["min_workers"], workers["node_config"]["InstanceMarketOptions"]["MarketType"]) == (0, "spot")


@pytest.mark.parametrize("cpus", [1, 2, 3, 9, 64])
def test_pools_fit_one_machine(cpus):
    pools = size_pools(Request(), [{"CPU": cpus}], [], grows=False)
    assert pools == Pools(cpus, cpus, False)
    assert PERCEIVER_CPUS * cpus + JOINER_CPUS * math.ceil(cpus / PERCEIVERS_PER_JOINER) < cpus


@pytest.mark.parametrize(
    ("asked", "pools"),
    [
        (Request(), Pools(1, math.inf, True)),
        (Request(gpus=2), Pools(1, 16, True)),
        (Request(cpus=20, gpus=0), Pools(1, 20, False)),
    ],
)
def test_pools_count_on_nodes_that_the_autoscaler_can_start(asked, pools):
    assert size_pools(asked, [HEAD], [(HEAD, 1), (GPU_NODE, 4)], grows=True) == pools


@pytest.mark.parametrize(
    ("asked", "nodes", "shortfall"),
    [
        (Request(gpus=3), [HEAD, GPU_NODE], "--gpus 3: 2 short"),
        (Request(cpus=64), [GPU_NODE], "--cpus 64: 56 short"),
        (Request(), [HEAD], "needs 1 CPU, 1.5 GB on one node, and the largest has 0 CPU"),
        (Request(), [{"CPU": 4, "memory": 1e9}], "the largest has 4 CPU, 1.0 GB"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_with_the_shortfall(asked, nodes, shortfall):
    with pytest.raises(ShotbookError, match=shortfall):
        size_pools(asked, nodes, [], grows=True)


def test_joining_a_cluster_that_is_too_small_cut_off_grows_and_dies(bucket, tmp_path):
    toy.write_ramp(video := tmp_path / "a.mp4", 25 * 120, size_px=toy.DAWDLES)
    no_credentials = {name: value for name, value in os.environ.items() if name not in CREDENTIALS}
    with RayCluster(sys.executable, no_credentials | toy.ENVIRONMENT | QUICK_TO_NOTICE) as cluster:
        cluster.start_head(cpus=0, dashboard=False)
        first = cluster.add_node()

        def start(out, *options):
            command = [*toy.COMMAND, "analyze", video, "--out", out, "--segment-seconds=2", *options]
            environment = cluster.environment | CREDENTIALS | {"RAY_ADDRESS": f"{RAY_HOST}:{cluster.port}"}
            run = cluster.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True))
            cluster.callback(kill, run)
            return run

        assert "1 short" in start(tmp_path / "out", "--gpus=1").communicate(timeout=120)[1]
        assert "cannot reach the output" in start(bucket).communicate(timeout=120)[1]
        assert as_place(bucket).walk()[0].file.name == "shotbook.log"

        run = start(tmp_path / "out", "--wait-minutes=0.3")
        wait_for(lambda: perceivers(first))
        second = cluster.add_node()
        wait_for(lambda: perceivers(second), 120)
        kill(first)
        kill(second)
        assert "no worker could start for 0.3 minutes" in run.communicate(timeout=120)[1]
        assert run.returncode == 2


def python_without_shotbook(folder):
    """An environment with every library that this one has, as a cluster's nodes would."""
    venv.create(folder / "venv", symlinks=True)
    (libraries := folder / "libraries").mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "shotbook" not in path.name:
            (libraries / path.name).symlink_to(path)
    (next(folder.glob("venv/lib/*/site-packages")) / "libraries.pth").write_text(str(libraries))
    return folder / "venv/bin/python"


@pytest.fixture(scope="module")
def new_cluster(wheel, s3_server, tmp_path_factory):
    """Its second node, and a function that submits the job that a page of the docs gives."""
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "dist").mkdir()
    (folder / "dist" / wheel.name).write_bytes(wheel.read_bytes())
    python = python_without_shotbook(folder)
    environment = os.environ | CREDENTIALS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3_server}"}
    environment |= {"PYTHONPATH": "", "PIP_NO_INDEX": "1", "MLFLOW_TRACKING_URI": "", **QUICK_TO_NOTICE}
    assert subprocess.run([python, "-c", "import shotbook"], env=environment, capture_output=True).returncode
    with RayCluster(python, environment) as cluster:
        cluster.start_head(cpus=1, dashboard=True)
        client = cluster.environment | {"RAY_API_SERVER_ADDRESS": f"http://127.0.0.1:{cluster.dashboard_port}"}

        def submit(page, places, *options):
            line = re.search(r"^ray (job submit.*?)\n```", (ROOT / "docs" / page).read_text(), re.M | re.S)[1]
            for name, place in places.items():
                line = line.replace(name, str(place))
            command = [*cluster.ray, *shlex.split(line.replace("\\\n", "")), *options]
            cluster.callback(kill, job := subprocess.Popen(command, cwd=folder, env=client))
            return job

        yield cluster.add_node(), submit


def test_the_documented_sweep_runs_on_two_new_nodes(new_cluster, simulated, tmp_path):
    places = {"/mnt/labels": simulated, "/mnt/sweep": tmp_path}
    assert new_cluster[1]("training.md", places, "--trials=2", "--steps=9").wait(400) == 0
    assert sorted(pd.read_parquet(tmp_path / "shuttle_ranking.parquet")["trial"]) == ["baseline", "trial_1", "trial_2"]
    assert read_weights(tmp_path / "shuttle.safetensors").tuned_on
    assert (tmp_path / "mlflow.db").exists()


@pytest.mark.long
def test_the_documented_job_runs_on_s3_on_two_new_nodes_of_which_one_dies(new_cluster, archive, bucket):
    (video,), (node, submit) = archive[0].glob("*.MP4"), new_cluster
    for day in (1, 2):
        (as_place(bucket) / f"archive/{day}/{video.name}").write(video.read_bytes())
    job, segments = submit("cluster.md", {"s3://BUCKET": bucket}), as_place(bucket) / "results/.work/segments"
    wait_for(lambda: job.poll() is not None or segments.walk(), 300)
    assert perceivers(node)
    kill(node)
    assert job.wait(300) == 0
    for name in ("rallies", "shots", "ball", "people"):
        sql = f"select * exclude (video) from {name} {{}} order by all"
        expected = shotbook.query(archive[1], sql.format(", range(2)").replace("(video)", "(video, range)"))
        assert shotbook.query(f"{bucket}/results", sql.format("")) == expected
