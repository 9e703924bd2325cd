"""The recipes, and the loop without Ray."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from learning import descend

import shotbook
from shotbook import ShotbookError
from shotbook.models.device import Device
from shotbook.models.weights import build_network, choose_weights, pack_weights, read_weights
from shotbook.pipeline.badminton.names import SUBTYPES
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.takes import split_takes
from shotbook.pipeline.video import probe, read_frames
from shotbook.tune import loop
from shotbook.tune.calibration import calibrate
from shotbook.tune.journal import best_check
from shotbook.tune.optimiser import Muon
from shotbook.tune.recipes import base
from shotbook.tune.recipes.base import Sources
from shotbook.tune.slots import Slots
from shotbook.tune.study import Study, default_settings, recipe_class
from shotbook.tune.trial import Trial

CPU = Device("cpu", torch.float32)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def recipe_on(model, root, cache):
    kind, sources = recipe_class(model), Sources([root], [], cache, [])
    return kind(kind.find(sources), sources)


@pytest.mark.parametrize("model", Sport("badminton").every_model())
def test_each_recipe_lowers_its_loss_and_prefers_trained_weights(model, simulated, cache, monkeypatch):
    monkeypatch.setattr(base, "VALIDATION_BATCHES", 2)
    recipe, shipped = recipe_on(model, simulated, cache).tuned({"batch_size": 4}), choose_weights((model,), [])[model]
    torch.manual_seed(0)
    batch, network = recipe.batch(np.random.default_rng(0)), CPU.hold(shipped.load()).train()
    losses = descend(recipe, network, batch, 3e-4, steps=6)
    assert losses[-1] < losses[0]

    untrained = pack_weights(model, build_network(model, shipped.settings), shipped.settings, [], [])
    good, bad = (recipe.validate(weights, CPU) for weights in (shipped, untrained))
    if model not in ("swing", "feet", "lines"):  # Their few labels do not carry over to these clips.
        assert (good.figures[recipe.metric] > bad.figures[recipe.metric]) == recipe.maximises
        assert bad.files


def test_decord_gives_the_frames_that_the_labels_are_on(simulated, cache):
    stretch = recipe_on("shuttle", simulated, cache).stretches[0]
    (take,) = split_takes(read_frames(probe(sorted(simulated.glob("*.mp4"))[0])))
    frames = np.array([61, 3, 44, 44, len(take.greys) - 1, 45, 0])
    errors = np.abs(stretch.greys(frames).astype(int) - [take.greys[frame] for frame in frames])
    assert errors.mean() < 1.5
    assert errors.max() < 24


def test_a_folder_of_clips_names_the_hit_in_their_middle(simulated, cache, tmp_path):
    (folder := tmp_path / "05_Net Shot").mkdir()
    shutil.copy(sorted(simulated.glob("*.mp4"))[0], folder)
    (rally,) = recipe_on("strokes", tmp_path, cache).rallies
    (named,) = np.flatnonzero(~rally.strokes["subtypes"].all(1))
    assert named == np.abs(rally.hits[:, 0] - len(rally.motion.shuttle_px) / 2).argmin()
    assert np.array([*SUBTYPES])[rally.strokes["subtypes"][named]].tolist() == [
        "net_shot",
        "block",
        "cross_court_net_shot",
    ]


@pytest.fixture
def start_loop(simulated, cache, tmp_path, monkeypatch):
    study = Study("sequence", Sources([simulated], [], cache, []), None, scratch=True)
    plan = study.plan(tmp_path, steps=12, seed=0, checks=(0.5, 1.0), limit_s=None)
    batches = [study.training.batch(np.random.default_rng(step)) for step in range(13)]
    monkeypatch.setattr(loop, "feed", lambda recipes, knobs, seed, samplers: (batch for batch in batches[seed[1] :]))
    monkeypatch.setattr(base, "VALIDATION_BATCHES", 2)

    def start(name, **changes):
        (trial := Trial(tmp_path / name)).write("settings", default_settings(type(study.training), True))
        return trial, loop.Loop(replace(plan, **changes), trial, Slots(1, 2, False)).run(), study

    threads = torch.get_num_threads()
    yield start
    torch.set_num_threads(threads)
    torch.set_flush_denormal(False)


def test_a_training_that_is_resumed_ends_as_one_that_was_not_stopped(start_loop):
    whole, checks, study = start_loop("whole")
    assert [report["step"] for report in checks] == [6, 12]
    next(start_loop("stopped")[1])
    stopped, checks, _ = start_loop("stopped")
    assert [report["step"] for report in checks] == [12]
    assert list(start_loop("stopped")[1]) == []
    ours, theirs = (read_weights(trial.folder / "step_12/sequence.safetensors") for trial in (stopped, whole))
    assert ours.digest == theirs.digest
    assert (len(ours.groups), len(ours.tuned_on), set(ours.groups) & set(ours.tuned_on)) == (1, 1, set())
    assert best_check(whole, study.merit)["validation_loss"] == min(row["validation_loss"] for row in whole.reports())


def test_a_time_limit_ends_the_schedule_with_weights(start_loop):
    trial, checks, _ = start_loop("short", limit_s=1e-6)
    (report,) = checks
    assert (report["step"], report["progress"]) == (1, 1)
    assert read_weights(trial.check_folder(report) / "sequence.safetensors").model == "sequence"


def test_calibration_cools_an_overconfident_network(real_data, tmp_path):
    recipe = recipe_on("sequence", real_data / "badminton/shuttleset", tmp_path)
    network = choose_weights(("sequence",), [])["sequence"].load()
    shipped = network.temperatures.item()
    for parameter in network.head.parameters():
        parameter.data *= 3
    calibrate(network, recipe, "cpu", np.random.default_rng(0))
    assert network.temperatures.item() == pytest.approx(3 * shipped, rel=0.15)


@pytest.mark.parametrize("model", ["feet", "lines"])
def test_folding_batch_norms_changes_no_answer(model):
    torch.manual_seed(0)
    shape = {"feet": (2, 128, 96, 3), "lines": (1, 5, 4, 32, 256, 3)}[model]
    inputs = torch.randint(256, shape, dtype=torch.uint8), *[torch.full((2, 2), 50.0)] * (model == "feet")
    weights = choose_weights((model,), [])[model]
    folded = Device("cpu", torch.float32).for_inference(weights.load())
    torch.testing.assert_close(folded(*inputs), weights.load()(*inputs), atol=0.01, rtol=0.01)


def test_every_augmentation_of_real_tracks_gives_finite_input(real_data, tmp_path):
    recipe = recipe_on("strokes", real_data / "badminton/shuttleset22_pose_tracks", tmp_path)
    batch = recipe.tuned({"batch_size": 40}).batch(np.random.default_rng(0))
    assert batch["features"].isfinite().all()
    assert batch["floor"].nanmedian().abs() < 0.1 < batch["floor"].abs().nanquantile(0.9) < 1
    assert set(batch["ending"][batch["ending"].sum(-1) == 1].int().argmax(1).tolist()) == {0, 1, 2}


def test_weights_that_saw_a_held_out_venue_are_refused(simulated, tmp_path):
    with pytest.raises(ShotbookError, match="trained on Tokyo, which is held out"):
        shotbook.train("shuttle", simulated, tmp_path, hold_out=["tokyo"])


def test_a_misspelt_hold_out_is_refused(simulated, tmp_path):
    with pytest.raises(ShotbookError, match="--hold-out Tokio: no such group"):
        shotbook.train("pose", simulated, tmp_path, hold_out=["Tokio"])


def test_muon_takes_the_steps_of_torchs_own():
    torch.manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.ones(48, 20)) for _ in range(2))
    optimisers = Muon([ours], 0.05), torch.optim.Muon([theirs], weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    for gradient in torch.randn(3, 48, 20):
        for parameter, optimiser in zip((ours, theirs), optimisers):
            parameter.grad, optimiser.param_groups[0]["lr"] = gradient.clone(), 0.1
            optimiser.step()
    torch.testing.assert_close(ours, theirs, atol=0.004, rtol=0)
