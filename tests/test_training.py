import sqlite3
from importlib import import_module

import numpy as np
import pytest
import torch
from torch.utils.data import default_collate

import shotbook
from shotbook import ShotbookError
from shotbook.models.device import Device
from shotbook.models.weights import MODELS, choose_weights, read_weights
from shotbook.tune.calibration import calibrate
from shotbook.tune.labels.groups import in_groups, venue_of_match
from shotbook.tune.labels.rallies import read_shuttle
from shotbook.tune.labels.tracks import find_tracked_rallies
from shotbook.tune.optimiser import Optimiser
from shotbook.tune.recipes.base import Sources
from shotbook.tune.recipes.sequence import SequenceRecipe
from shotbook.tune.recipes.strokes import StrokesRecipe


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    return shotbook.simulate(tmp_path_factory.mktemp("simulated"), clips=1, seed=99)


def test_train_writes_weights_and_an_mlflow_run(simulated, run_cli, tmp_path):
    run = run_cli("train", "shuttle", "--data", simulated, "--out", tmp_path, "--steps", 5, "--scratch")
    assert run.returncode == 0, run.stderr
    assert read_weights(tmp_path / "shuttle.safetensors").groups == ["simulated"]
    with sqlite3.connect(tmp_path / "mlflow.db") as database:
        assert database.execute("select name, status from runs").fetchall() == [("shuttle", "FINISHED")]
        assert database.execute("select max(step) from metrics where key = 'loss'").fetchone() == (5,)
    assert len(list(tmp_path.glob("artifacts/**/shuttle.safetensors"))) == 1


@pytest.mark.parametrize("model", MODELS)
def test_each_recipe_lowers_its_loss_on_one_batch(model, simulated, tmp_path):
    recipes = import_module(f"shotbook.tune.recipes.{model}")
    recipe = getattr(recipes, f"{model.title()}Recipe")(Sources([simulated], [], tmp_path, []))
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    batch = default_collate([recipe.sample(rng) for _ in range(4)])
    network = Device("cpu", torch.float32).hold(choose_weights((model,), [])[model].load()).train()
    optimiser, losses = Optimiser(network, 3e-4), []
    for _ in range(6):
        loss = recipe.loss(network, batch)
        loss.backward()
        optimiser.step(0.2)
        losses.append(loss.item())
    assert losses[-1] < losses[0]


def test_calibration_cools_an_overconfident_network(real_data, tmp_path):
    recipe = SequenceRecipe(Sources([real_data / "badminton/shuttleset"], [], tmp_path, []))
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
    recipe = StrokesRecipe(Sources([real_data / "badminton/shuttleset22_pose_tracks"], [], tmp_path, []))
    rng = np.random.default_rng(0)
    batch = default_collate([recipe.sample(rng) for _ in range(40)])
    assert batch["features"].isfinite().all()
    assert batch["floor"].nanmedian().abs() < 0.1 < batch["floor"].abs().nanquantile(0.9) < 1
    assert set(batch["ending"][batch["ending"].sum(-1) == 1].int().argmax(1).tolist()) == {0, 1, 2}


def test_weights_that_saw_a_held_out_venue_are_refused(simulated, tmp_path):
    with pytest.raises(ShotbookError, match="trained on Tokyo, which is held out"):
        shotbook.train("shuttle", simulated, tmp_path, hold_out=["tokyo"])


def test_a_misspelt_hold_out_is_refused(simulated, tmp_path):
    with pytest.raises(ShotbookError, match="--hold-out Tokio: no such group"):
        shotbook.train("pose", simulated, tmp_path, hold_out=["Tokio"])


def test_a_venue_covers_its_floors_and_its_matches():
    assert in_groups("Jakarta-red", ["Jakarta"])
    assert in_groups("Jakarta", ["Jakarta-red"])  # Track sets do not say which floor.
    assert not in_groups("Jakarta-red", ["Jakarta-blue", "Jak"])
    assert venue_of_match("A_B_HSBC_BWF_WORLD_TOUR_FINALS_2020_Finals") == "Bangkok"


def test_every_public_track_has_a_venue(real_data):
    venues = {rally.group for rally in find_tracked_rallies([real_data / "badminton"])}
    assert venues == {"Bangkok", "Birmingham", "Delhi", "Gwangju", "Jakarta", "Odense", "Suncheon", "Tokyo"}


@pytest.mark.parametrize(
    "text",
    [
        "Frame,Visibility,X,Y\n0,1,640.5,360\n1,0,0,0\n",
        "Frame,Ball,x,y\n0,1,0.500390625,0.5\n1,0,-1,-1\n",
        "\ufeffRally 3\r\n\r\nFRAME; visibility;X;Y\r\n0;1;640,5;360\r\n;;;\r\n1;0;0;0\r\n",
    ],
)
def test_shuttle_labels_read_the_same_however_they_were_saved(tmp_path, text):
    (path := tmp_path / "a_ball.csv").write_text(text, encoding="utf-8")
    np.testing.assert_allclose(read_shuttle(path, (1280, 720)), [(640.5, 360), (np.nan, np.nan)])


def test_a_visible_shuttle_needs_a_position(tmp_path):
    (path := tmp_path / "a_ball.csv").write_text("Frame,Visibility,X,Y\n7,1,,1\n")
    with pytest.raises(ShotbookError, match="frame 7 is marked as visible"):
        read_shuttle(path, (1280, 720))


def test_a_bad_label_names_its_file_and_line(tmp_path):
    (path := tmp_path / "a_ball.csv").write_text("Frame,Visibility,X,Y\n0,1,1,1\n\n1,1,left,1\n")
    with pytest.raises(ShotbookError, match=r"a_ball.csv, line 4: X is 'left'"):
        read_shuttle(path, (1280, 720))
