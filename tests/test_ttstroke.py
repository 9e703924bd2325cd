"""The clip classifier, and TTStroke-21's path from labels to XML on a small set in its format."""

from xml.etree.ElementTree import parse

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import shotbook
from shotbook import ShotbookError
from shotbook.models import clips
from shotbook.models.device import Device
from shotbook.models.weights import build_network, pack_weights
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.sheets import read_sheet
from shotbook.pipeline.table_tennis.names import TTSTROKE
from shotbook.tune.metrics import covered_iou, span_precision
from shotbook.tune.optimiser import Optimiser
from shotbook.tune.recipes.base import Sources
from shotbook.tune.recipes.ttstroke import TtstrokeRecipe
from shotbook.tune.table_tennis.mediaeval import ANY_STROKE, find_actions

FPS = 24
SERVE, PUSH = "Serve Forehand Topspin", "Defensive Backhand Push"
GREYS = {"Negative": 110, SERVE: 230, PUSH: 10}
ACTIONS = [(36, 72, SERVE), (120, 156, PUSH)]


def film(path, greys):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, ((index / FPS, np.full((96, 160, 3), grey, np.uint8)) for index, grey in enumerate(greys)), FPS)


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    """A stroke is a spell of one grey."""
    root = tmp_path_factory.mktemp("mediaeval")
    for number, split in enumerate(("train", "test")):
        for index, (name, grey) in enumerate(GREYS.items()):
            film(root / "classificationTask" / split / name / f"{number}{index}.mp4", [grey + number] * 30)
        greys = np.full(200, GREYS["Negative"] + number)
        for begin, end, name in ACTIONS:
            greys[begin:end] = GREYS[name]
        film(path := root / "detectionTask" / split / f"game{number}.mp4", greys)
        actions = "".join(f'<action begin="{begin}" end="{end}" move="{name}" />' for begin, end, name in ACTIONS)
        path.with_suffix(".xml").write_text(f"<video>{actions}</video>")
    return root


@pytest.fixture(scope="module")
def trained(task, tmp_path_factory):
    sources, settings = (
        Sources([task], [], folder := tmp_path_factory.mktemp("ttstroke"), []),
        {"backbone": "test_resnet", "width": 32},
    )
    recipe = TtstrokeRecipe([item for item in find_actions([task]) if item.group == "train"], sources)
    torch.manual_seed(0)
    network, rng = (
        Device("cpu", torch.float32).hold(build_network("ttstroke", settings)).train(),
        np.random.default_rng(0),
    )
    optimiser = Optimiser(network, 5e-3, 0.05)
    for step in range(50):
        recipe.loss(network, recipe.batch(rng)).backward()
        optimiser.step(step / 50)
    (path := folder / "ttstroke.safetensors").write_bytes(
        pack_weights("ttstroke", network, settings, ["train"], []).content
    )
    return path


def test_evaluate_gives_accuracy_a_confusion_matrix_iou_and_map(task, trained, tmp_path):
    rows = shotbook.evaluate("ttstroke", task, groups=["test"], weights=trained, out=tmp_path).to_pylist()
    figures = {row["figure"]: row["value"] for row in rows}
    assert (figures["ttstroke_accuracy"], figures["ap_at_half"]) == (1, 1)
    assert figures["temporal_iou"] > 0.5
    assert 0.1 < figures["map"] <= 1
    assert {row["seen_in_training"] for row in rows} == {"none"}
    assert read_sheet(tmp_path / "ttstroke_confusion.csv", numbers=TTSTROKE).to_numpy().trace() == 3
    assert (tmp_path / "ttstroke_confusion.png").read_bytes().startswith(b"\x89PNG")


def test_what_is_exported_reads_back_as_labels(task, trained, without_ray, tmp_path):
    inputs = [task / name / "test" for name in ("classificationTask", "detectionTask")]
    shotbook.analyze(inputs, tmp_path / "out", sport="table-tennis", heads=["ttstroke"], weights=trained)
    assert shotbook.export(tmp_path / "out", "mediaeval", tmp_path / "xml") == 4
    named = {video.get("name"): video.get("class") for video in parse(tmp_path / "xml/classification.xml").getroot()}
    assert [named[f"1{index}.mp4"] for index in range(3)] == list(GREYS)

    (tmp_path / "xml/detection/game1.mp4").symlink_to(task / "detectionTask/test/game1.mp4")
    (found,) = find_actions([tmp_path / "xml/detection"])
    assert [TTSTROKE[int(index)] for index in found.rows[:, 2]] == [SERVE, PUSH]
    np.testing.assert_allclose(found.rows[:, :2].mean(1) * FPS, [54, 138], atol=9)
    with pytest.raises(ShotbookError, match="it exists"):
        shotbook.export(tmp_path / "out", "mediaeval", tmp_path / "xml")


def test_without_weights_the_head_gives_no_answer(task, tmp_path):
    with pytest.raises(ShotbookError, match="no weights ship for ttstroke"):
        shotbook.analyze(task, tmp_path, sport="table-tennis", heads=["ttstroke"])


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ('<video><action begin="9" end="3"/></video>', "not two frames"),
        ('<video><action begin="0" end="9000"/></video>', "not two frames"),
        ('<video><action begin="0" end="9" move="Lob"/></video>', "'Lob' is none of"),
        ("<video><action", "unclosed token"),
    ],
)
def test_wrong_xml_is_refused_with_its_file(xml, cause, tmp_path):
    film(tmp_path / "game.mp4", [0] * 30)
    (tmp_path / "game.xml").write_text(xml)
    with pytest.raises(ShotbookError, match=f"game.xml.*{cause}"):
        find_actions([tmp_path])


def test_the_tasks_own_samples_are_read(real_data, tmp_path):
    samples = real_data / "table_tennis/ttstroke21_format"
    assert read_sheet(samples / "classes.csv", text=["name"])["name"].tolist() == list(TTSTROKE)
    write_video(
        tmp_path / "game.mp4", [(time_s, np.zeros((16, 16, 3), np.uint8)) for time_s in np.arange(5000) / 120], 120
    )
    film(tmp_path / "test/9410193151.mp4", [0] * 30)
    (tmp_path / "game.xml").symlink_to(samples / "detection_sample.xml")
    (tmp_path / "test.xml").symlink_to(samples / "classification_sample.xml")
    game, clip = find_actions([tmp_path])
    np.testing.assert_allclose(game.rows[0], [1696 / 120, 1832 / 120, ANY_STROKE])
    assert (len(game.rows), clip.group, TTSTROKE[int(clip.rows[0, 2])]) == (7, "test", SERVE)


def test_average_precision_counts_a_stroke_once():
    found, true = np.array([(0, 10, 0.9), (1, 10, 0.8), (20, 28, 0.7)]), np.array([(0, 10), (20, 30), (40, 50)])
    assert span_precision([(found, true)], 0.5) == pytest.approx((1 + 2 / 3) / 3)
    assert span_precision([(found, true)], 0.9) == pytest.approx(1 / 3)


SPANS = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 9)).map(lambda pair: (pair[0], sum(pair))), max_size=6)


@given(SPANS, SPANS)
def test_temporal_iou_is_that_of_the_covered_frames(found, true):
    ours, theirs = ({frame for span in spans for frame in range(*span)} for spans in (found, true))
    assert covered_iou(np.reshape(found, (-1, 2)), np.reshape(true, (-1, 2))) == (
        len(ours & theirs),
        len(ours | theirs),
    )


@pytest.mark.parametrize("backbone", ["pose", "convlstm", "x3d", "pose+test_resnet", "test_resnet@3"])
def test_every_backbone_learns_and_is_stored(backbone):
    torch.manual_seed(0)
    network = Device("cpu", torch.float32).hold(
        build_network("technique", settings := {"backbone": backbone, "width": 16})
    )
    inputs = torch.randint(256, (2, 4, 32, 32, 3), dtype=torch.uint8), torch.randn(2, 61, 17)
    sum(logits.square().sum() for logits in network(*inputs).values()).backward()
    assert all(parameter.grad is not None for parameter in network.parameters())
    Optimiser(network, 1e-3, 0).step(0.2)
    stored = pack_weights("technique", network.eval(), settings, [], []).load()
    torch.testing.assert_close(stored(*inputs), network(*inputs), atol=0.02, rtol=0.02)


def test_x3d_starts_from_a_file_in_pytorchvideos_layout(tmp_path):
    ours = clips.X3D()
    from pytorchvideo.models.hub import x3d_xs

    torch.save({"model_state": (theirs := x3d_xs().eval()).state_dict()}, tmp_path / "X3D_XS.pyth")
    ours.eval().load_pretrained(str(tmp_path / "X3D_XS.pyth"))
    torch.testing.assert_close(
        ours.blocks(clip := torch.randn(1, 3, 4, 32, 32)), torch.nn.Sequential(*theirs.blocks[:-1])(clip)
    )
    with pytest.raises(ShotbookError, match=r"absent\.pyth"):
        ours.load_pretrained(str(tmp_path / "absent.pyth"))
