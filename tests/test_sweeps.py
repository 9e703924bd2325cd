"""`train` and `tune` on a real embedded Ray, and what they are told."""

import os
import subprocess
import sys
from types import SimpleNamespace

import mlflow
import pandas as pd
import pytest
from servers import kill, wait_for

import shotbook
from shotbook import ShotbookError
from shotbook.jobs.cli import main
from shotbook.models.weights import read_weights
from shotbook.pipeline.pools import Request
from shotbook.tune.experiment import mlflow_run
from shotbook.tune.search import CHECKS, RationedASHA
from shotbook.tune.slots import Slots, size_slots
from shotbook.tune.space import Range, read_space
from shotbook.tune.trial import Trial

DEFAULTS = {"learning_rate": 1e-3, "batch_size": 16, "hall_share": 0.1}


def runs_in(out):
    client = mlflow.MlflowClient(f"sqlite:///{out}/mlflow.db")
    return client, client.search_runs([client.get_experiment_by_name("shotbook").experiment_id])


def killed_and_resumed(out, pattern, *arguments):
    """Kill a run once a trial has made its first check, and return what the next one prints. It must not redo that."""
    command = [sys.executable, "-m", "shotbook", *map(str, arguments), "--out", out]
    environment = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    with subprocess.Popen(command, env=environment) as first:
        (path, *_) = wait_for(lambda: first.poll() is None and list(out.glob(pattern)))
        kill(first)
    check = (trial := Trial(path.parent)).check_folder(next(row for row in trial.reports() if "check" in row))
    written_ns = check.stat().st_mtime_ns
    second = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert second.returncode == 0, second.stderr
    assert check.stat().st_mtime_ns == written_ns
    return second.stdout


@pytest.mark.long
def test_two_workers_train_through_a_kill_and_are_compared_with_the_shipped_weights(simulated, tmp_path):
    options = ["--data", simulated, "--steps", 80, "--workers", 2, "--scratch", "--set", "learning_rate=2e-3"]
    shown = killed_and_resumed(tmp_path, "checkpoints/*/*/reports.json", "train", "sequence", *options)
    ranking = pd.read_parquet(tmp_path / "sequence_ranking.parquet").set_index("trial")
    beaten = ranking["validation_loss"]["sequence"] < ranking["validation_loss"]["baseline"]
    assert f"{'Better' if beaten else 'NO BETTER'} than the baseline on simulated-" in shown
    client, (run,) = runs_in(tmp_path)
    curve = client.get_metric_history(run.info.run_id, "loss")
    assert ([point.step for point in curve], run.info.status) == ([20, 40, 60, 80], "FINISHED")
    assert curve[-1].value < curve[0].value
    assert run.data.params["learning_rate"] == "0.002"


def test_a_sweep_goes_on_after_a_kill_and_analyze_takes_its_registered_winner(
    simulated, tmp_path, monkeypatch, without_ray
):
    (space := tmp_path / "space.yaml").write_text("learning_rate: {min: 1e-5, max: 1e-2, log: true}\nweight_decay: 0")
    options = ["--data", simulated, "--steps", 45, "--trials", 5, "--space", space, "--scratch"]
    shown = killed_and_resumed(
        out := tmp_path / "out", "checkpoints/*/trial_2/reports.json", "tune", "sequence", *options
    )
    trials = pd.read_parquet(out / "sequence_ranking.parquet").query("trial != 'baseline'")
    assert (len(trials), set(trials["weight_decay"])) == (5, {0})
    assert trials["validation_loss"].is_monotonic_increasing
    assert trials["reached"].min() < 1 == trials["reached"].max()
    assert f"--weights {out}/sequence.safetensors" in shown

    client, runs = runs_in(out)
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert sorted(run.info.run_name for run in children) == sorted(trials["trial"])
    for run in children:
        assert run.data.params["data_fingerprint"] == parent.data.params["data_fingerprint"]
        files = {file.path for file in client.list_artifacts(run.info.run_id)}
        assert (files, run.info.status) == ({"sequence.safetensors", "subtype_confusion.csv"}, "FINISHED")

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{out}/mlflow.db")
    picture, winner = next(simulated.glob("people/images/*")), read_weights(out / "sequence.safetensors")
    shotbook.analyze(picture, tmp_path / "results", weights="models:/shotbook-sequence/latest")
    (video,) = shotbook.query(tmp_path / "results", "from videos").to_pylist()
    assert video["weights_from"] == '{"sequence": "models:/shotbook-sequence/1"}'
    assert f'"sequence": "{winner.digest}"' in video["weights"]
    with pytest.raises(ShotbookError, match=r"models:/absent/1: .*not found"):
        shotbook.analyze(picture, tmp_path / "results", weights="models:/absent/1")


def test_a_trials_run_is_found_again_with_what_it_has_logged(tmp_path):
    with mlflow_run(tmp_path, "sweep", {}) as run:
        (first := run.child("trial_1", {"seed": 0})).log({"loss": 2.0}, 5)
        again, other = run.child("trial_1", {"seed": 0}), run.child("trial_2", {"seed": 0})
        assert (again.id, again.count("loss"), other.count("loss")) == (first.id, 1, 0)


def test_twelve_trials_that_keep_improving_cost_about_a_third_of_twelve_trainings():
    scheduler, reached = RationedASHA(), []
    scheduler.set_search_properties("merit", "max")
    for number in range(12):
        scheduler.on_trial_add(None, trial := SimpleNamespace(trial_id=str(number)))
        results = ({"check": check, "effort": 4 ** (check - 1), "merit": number} for check in (1, 2, 3))
        stopped = next(result for result in results if scheduler.on_trial_result(None, trial, result) == scheduler.STOP)
        reached.append(CHECKS[stopped["check"] - 1])
    assert (reached[:2], reached.count(1)) == ([1, 1], 3)
    assert sum(reached) < 0.35 * 12


def test_a_space_is_read_as_people_type_it(tmp_path):
    (path := tmp_path / "a.yaml").write_bytes(
        b"\xef\xbb\xbfLearning-Rate: {Min: 1e-4, max: 0.01, log: yes}\r\nbatch_size: [8, 16]\r\nhall_share: 0"
    )
    assert read_space(path, DEFAULTS) == {
        "learning_rate": Range(1e-4, 0.01, True),
        "batch_size": [8, 16],
        "hall_share": [0],
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rate: 1", "no setting is called 'rate'; there are learning_rate"),
        ("learning_rate: {min: 2, max: 1}", "min must be below max"),
        ("learning_rate: {low: 1, high: 2}", "has min, max"),
        ("batch_size: 2.5", "whole number"),
        ("hall_share: [0.5, 2]", "from 0 to 1"),
        ("learning_rate: [", "line 1"),
        ("learning_rate: !!python/object/apply:os.getpid []", "constructor"),
    ],
)
def test_a_wrong_space_is_refused_with_the_cause(text, cause, tmp_path):
    (path := tmp_path / "a.yaml").write_text(text)
    with pytest.raises(ShotbookError, match=rf"a\.yaml: .*{cause}"):
        read_space(path, DEFAULTS)


@pytest.mark.parametrize(
    ("nodes", "possible", "wanted", "slots"),
    [
        ([{"CPU": 2}], [], None, Slots(1, 2, False)),
        ([{"CPU": 8}, {"CPU": 4}, {}], [], None, Slots(2, 4, False)),
        ([{"CPU": 16, "GPU": 2}, {"CPU": 8}], [], None, Slots(2, 8, True)),
        ([{}], [({"CPU": 8, "GPU": 1}, 16)], 4, Slots(4, 8, True)),
    ],
)
def test_workers_share_out_the_cluster(nodes, possible, wanted, slots):
    assert size_slots(Request(), nodes, possible, wanted, at_most=False) == slots


def test_more_workers_than_fit_are_refused_and_more_trials_wait():
    assert size_slots(Request(), [{"CPU": 2}], [], 5, at_most=True) == Slots(2, 1, False)
    with pytest.raises(ShotbookError, match="--workers 5: 3 short"):
        size_slots(Request(), [{"CPU": 2}], [], 5, at_most=False)


def test_a_sweep_needs_something_to_validate_on(simulated, tmp_path, capsys):
    assert main(["tune", "pose", "--data", str(simulated), "--out", str(tmp_path)]) == 2
    assert "the data has only ['simulated']" in capsys.readouterr().err
