"""The whole path, through the command line and an embedded Ray."""

import json
import re
import shutil
import subprocess
import sys

import cv2
import duckdb
import numpy as np
import pandas as pd
import pytest
from servers import alive, family, perceivers, wait_for

import shotbook
from shotbook.jobs.cli import main
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.coachai import to_sheet
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.badminton.simulator.render import Renderer
from shotbook.pipeline.geometry import project
from shotbook.pipeline.tables import SCHEMAS
from shotbook.tune.badminton.shot_scores import challenge_score
from shotbook.tune.badminton.simulated import true_shots
from shotbook.tune.metrics import hit_counts, point_counts


def table(out, name):
    return pd.read_parquet(out / name)


def test_bad_files_are_rows_and_the_rest_go_on(archive, match):
    _, out, run = archive
    assert run.returncode == 1, run.stderr
    videos = table(out, "videos")
    videos.index = videos["video"].str.split("/").str[-1]
    assert videos["status"].to_dict() == {
        "crowd.png": "done", "empty.mp4": "failed", "text.mkv": "failed", "final: [día 1] 100%.MP4": "done",
    }  # fmt: skip
    assert "no badminton court" in videos.loc["crowd.png", "message"]
    assert videos["frames"].max() == len(match.shuttle_m)
    assert "empty.mp4: the file is empty" in run.stdout
    assert f"Rallies: 2, shots: {len(table(out, 'shots'))}" in run.stdout


def test_ray_says_nothing_on_the_terminal(archive):
    _, out, run = archive
    assert [line for line in run.stderr.splitlines() if not line.startswith("Analysing")] == []
    assert "ray" in (out / "shotbook.log").read_text()


def test_shots_match_the_simulators_truth(archive, match):
    shots = table(archive[1], "shots")
    true = np.array([(round(hit.time_s * match.fps), hit.side) for hit in match.hits])
    assert hit_counts(np.c_[shots["frame"], shots["hitter"] == "near"], true).f1 >= 0.9
    assert shots["shot"].tolist() == (shots.groupby("rally").cumcount() + 1).tolist()
    assert table(archive[1], "rallies")["shots"].tolist() == shots.groupby("rally").size().tolist()


def test_positions_match_the_simulators_truth(archive, match):
    camera, out = Camera(), archive[1]
    ball = table(out, "ball").query("observed").set_index("frame").reindex(range(len(match.shuttle_m)))
    assert point_counts(ball[["x_px", "y_px"]].to_numpy(), project(camera.matrix, match.shuttle_m)).f1 > 0.85
    (to_pixels,) = table(out, "courts")["to_pixels"]
    corners_px = project(to_pixels.reshape(3, 3), court.CORNERS_M)
    np.testing.assert_allclose(corners_px, project(camera.floor_to_pixels, court.CORNERS_M), atol=2)
    people = table(out, "people")
    assert people.groupby("track")["side"].first().sort_values().tolist() == ["far", "near"]  # No officials.
    assert len(people) > 0.97 * 2 * len(match.shuttle_m)
    feet_m = match.bodies_m[people["frame"], (people["side"] == "near").astype(int), 17:21, :2].mean(1)
    assert np.median(np.linalg.norm(people[["x_m", "y_m"]] - feet_m, axis=1)) < 0.25


def test_the_export_scores_well_against_the_simulators_truth(archive, match, run_cli, tmp_path):
    assert run_cli("export", archive[1], "--format", "coachai", "--to", tmp_path / "shots.csv").returncode == 0
    sheet, true = pd.read_csv(tmp_path / "shots.csv"), to_sheet(true_shots(match, Camera()))
    assert set(sheet["VideoName"]) == {"final: [día 1] 100%.MP4"}
    assert sheet["Winner"].tolist() == true["Winner"].tolist()
    assert challenge_score(sheet, true) > 0.7  # Of 0.9, as the truth has no backhand or round-head.


def test_every_optional_head_can_be_chosen(archive, match_video, without_ray, capsys, tmp_path):
    command = ["analyze", str(match_video), "--out", str(tmp_path), "--heads"]
    assert main([*command, "x3d"]) == 2
    assert "takes sequence, swing" in capsys.readouterr().err
    assert main([*command, "swing", "feet", "lines"]) == 0
    assert list(json.loads(table(tmp_path, "videos")["weights"][0]))[-4:] == ["strokes", "swing", "feet", "lines"]
    for name, column in (("shots", "backhand_confidence"), ("shots", "hitter_x_px"), ("rallies", "winner_confidence")):
        revised, default = (table(out, name)[column] for out in (tmp_path, archive[1]))
        assert (revised != default).all()
    assert np.median(np.abs(table(tmp_path, "shots")["hitter_y_px"] - table(archive[1], "shots")["hitter_y_px"])) < 10


def test_given_corners_are_used_and_remembered(match, without_ray, tmp_path):
    side = Camera((22.0, court.NET_Y_M, 9.0), focal_px=1500)
    picture, out = tmp_path / "side.png", tmp_path / "out"
    rgb = next(Renderer(side, np.random.default_rng(0)).frames(match))
    cv2.imwrite(str(picture), cv2.resize(rgb[..., ::-1], (1920, 1080)))
    corners_px = 1.5 * project(side.floor_to_pixels, court.CORNERS_M)
    assert "--corners=" in shotbook.analyze(picture, out).files[0].message
    shotbook.analyze(picture, out, corners=" ".join(f"{x:.0f},{y:.0f}" for x, y in corners_px))
    assert shotbook.analyze(picture, out).unchanged == 1
    (to_pixels,) = table(out, "courts")["to_pixels"]
    np.testing.assert_allclose(project(to_pixels.reshape(3, 3), court.CORNERS_M), corners_px, atol=3)
    shotbook.analyze(picture, out, corners="auto")
    assert table(out, "courts").empty


def test_every_table_is_plain_parquet(archive):
    for name, schema in SCHEMAS.items():
        assert list(table(archive[1], name).columns) == schema.names
        assert duckdb.read_parquet(f"{archive[1]}/{name}/*.parquet").columns == schema.names


@pytest.mark.long
def test_one_cpu_gives_the_same_rows_after_a_killed_worker_and_a_killed_driver(archive, tmp_path):
    folder, first_out, _ = archive
    command = [sys.executable, "-m", "shotbook", "analyze", *folder.glob("*.MP4"), "--out", tmp_path, "--cpus", "1"]
    with subprocess.Popen(command) as run:
        wait_for(lambda: list(tmp_path.glob(".work/runs/*/tallies/*/0-*")))
        perceivers(run)[0].kill()
        (stored,) = wait_for(lambda: list(tmp_path.glob(".work/segments/*/*-0.npz")))
        written_ns, processes = stored.stat().st_mtime_ns, family(run)
        run.kill()
    assert shotbook.query(tmp_path, "from shots").num_rows == 0
    with subprocess.Popen(command) as run:
        wait_for(lambda: list(tmp_path.glob(".work/segments/*/*-1.npz")))
        assert stored.stat().st_mtime_ns == written_ns
        assert run.wait(300) == 0
    # Ray's two agents look for their lost head for up to a minute.
    wait_for(lambda: len(alive(processes)) <= 2)
    for name in SCHEMAS:
        expected = table(first_out, name)
        expected = expected[expected["video"].str.endswith("MP4")].reset_index(drop=True)
        pd.testing.assert_frame_equal(table(tmp_path, name), expected, check_dtype=False)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_the_embedded_ray_stays_on_the_machine(archive, run_cli, tmp_path):
    trace = tmp_path / "trace"
    strace = ("strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto", "-s", "0", "-o", str(trace))
    (home := tmp_path / "home").mkdir()
    run = run_cli(
        "analyze", archive[0] / "crowd.png", "--out", tmp_path / "out", prefix=strace, env={"HOME": str(home)}
    )
    assert run.returncode == 0, run.stderr
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace.read_text()))
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not list(home.rglob("*onnxruntime*"))  # Its telemetry waits there, if a run ends before it is sent.
    assert not (home / "ray_bootstrap_config.yaml").exists()


def test_a_relative_output_is_refused_under_a_ray_job(archive, run_cli):
    run = run_cli("analyze", archive[0], "--out", "results", env={"RAY_JOB_CONFIG_JSON_ENV_VAR": "{}"})
    assert run.returncode == 2
    assert "absolute path" in run.stderr


def test_shipped_weights_on_real_rallies(real_data):
    """These venues were trained on: this guards the path against regressions, and is no measure of accuracy."""
    scores = shotbook.evaluate("badminton", real_data / "badminton/aicup_rallies", groups=["Jakarta-red"])
    figures = dict(zip(scores["figure"].to_pylist(), scores["value"].to_pylist()))
    assert figures["shuttle_f1"] > 0.92
    assert figures["hit_f1"] > 0.85
    assert figures["challenge_score"] > 0.8
    assert figures["corner_error_median_px"] < 3
    assert set(scores["seen_in_training"].to_pylist()) == {"Jakarta-red"}
