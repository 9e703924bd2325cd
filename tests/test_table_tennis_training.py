"""Table tennis labels, and the recipes that learn from them."""

import numpy as np
import pingpong
import pytest
import torch
from learning import descend

from shotbook import ShotbookError
from shotbook.models.device import Device
from shotbook.models.weights import choose_weights
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.table_tennis.names import TYPES
from shotbook.pipeline.table_tennis.naming import Namer
from shotbook.pipeline.table_tennis.rallies import LANDING, OWN_BOUNCE
from shotbook.tune.recipes.base import Sources
from shotbook.tune.study import recipe_class
from shotbook.tune.table_tennis.labels import find_points
from shotbook.tune.table_tennis.snapshots import find_snapshots

CPU = Device("cpu", torch.float32)
RALLIES = "file,match,bounce_frames\na.mp4,final,10 20\n"
STROKES = "file,hit_frame,wing,technique\na.mp4,7,forehand,serve\na.mp4,24,backhand,loop\n"


def labelled(folder, **sheets):
    folder.mkdir(exist_ok=True)
    write_video(folder / "a.mp4", [(index / 25, np.zeros((16, 16, 3), np.uint8)) for index in range(40)], 25)
    for name, text in sheets.items():
        (folder / f"{name}.csv").write_text(text)
    return find_points([folder])


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: (
            "\ufeffMy labels\n\n" + text.replace(",", ";").upper().replace("A.MP4", "a.mp4").replace("_", " ") + ";;\n"
        ),
    ],
)
def test_points_read_the_same_from_a_spreadsheet(saved, tmp_path):
    (point,) = labelled(tmp_path, rallies=saved(RALLIES), strokes=saved(STROKES))
    assert (point.group.lower(), point.bounce_frames.tolist()) == ("final", [10, 20])
    assert point.strokes.tolist() == [(7, -1, 0, TYPES.index("serve")), (24, -1, 1, TYPES.index("topspin"))]


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ({"rallies": RALLIES.replace("20", "x")}, "rallies.csv, line 2: bounce_frames is '10 x'"),
        ({"rallies": RALLIES.replace("20", "900")}, "line 2: bounce_frames is 900, past the end"),
        ({"rallies": RALLIES.replace("a.mp4", "b.mp4")}, "no such file"),
        ({"rallies": RALLIES, "strokes": STROKES.replace("loop", "slam")}, "strokes.csv, line 3: technique is 'slam'"),
        ({"rallies": RALLIES, "strokes": STROKES.replace("24", "")}, "line 3: hit_frame is empty"),
        ({"labels": "file,player_side\na.mp4,left\n"}, "no header row has the columns file, stroke"),
    ],
)
def test_wrong_labels_are_refused(sheets, cause, tmp_path):
    with pytest.raises(ShotbookError, match=cause):
        labelled(tmp_path, **sheets)


def test_a_folder_names_its_clips(tmp_path):
    labelled(tmp_path / "Backhand Flick")
    (point,) = find_points([tmp_path])
    assert point.trimmed
    assert point.strokes[["backhand", "type"]].tolist() == [(1, TYPES.index("flip"))]


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    folder, script = tmp_path_factory.mktemp("pingpong"), pingpong.point()
    pingpong.film_point(folder / "point.mp4", script, "side")
    frames = " ".join(
        f"{time_s * pingpong.FPS:.0f}" for time_s, _, kind in script.events if kind in (OWN_BOUNCE, LANDING)
    )
    (folder / "rallies.csv").write_text(f"file,bounce_frames\npoint.mp4,{frames}\n")
    return folder


@pytest.mark.parametrize("model", ["table", "ball", "bounces", "technique"])
def test_each_recipe_lowers_its_loss(model, request, tmp_path):
    if model in ("table", "technique"):
        root = (
            request.getfixturevalue("real_data")
            / {"table": "people", "technique": "table_tennis/openttgames_pose"}[model]
        )
    else:
        root = request.getfixturevalue("filmed")
    kind, sources, shipped = recipe_class(model), Sources([root], [], tmp_path, []), choose_weights((model,), [])[model]
    recipe = kind(kind.find(sources), sources).tuned({"batch_size": 8})
    torch.manual_seed(0)
    batch, network = recipe.batch(np.random.default_rng(0)), CPU.hold(shipped.load())
    losses = descend(recipe, network, batch, 1e-4, steps=4)
    assert losses[-1] < losses[0]
    if recipe.maximises:
        assert recipe.validate(shipped, CPU).figures[recipe.metric] > 0.7


def test_a_left_hander_gets_a_right_handers_answer(real_data):
    swings = [named.swing for named in find_snapshots([real_data / "table_tennis"])]
    namer = Namer(choose_weights(("technique",), [])["technique"], CPU)
    plain, mirrored = (namer.chances(each, None) for each in (swings, [swing.mirrored() for swing in swings]))
    assert len(swings) == 559
    for name in plain:
        np.testing.assert_allclose(plain[name], mirrored[name], atol=1e-5)
