"""Cricket: pictures as they come, strokes in video, labels and scores."""

import shutil

import cv2
import numpy as np
import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from learning import descend
from PIL import Image, ImageOps

import shotbook
from shotbook import ShotbookError
from shotbook.models.batting import DEFAULT
from shotbook.models.device import Device
from shotbook.models.weights import build_network, pack_weights
from shotbook.pipeline.cricket import TYPES
from shotbook.pipeline.cricket.heads import NO_STROKE, strokes_in
from shotbook.pipeline.cricket.perceive import Judge
from shotbook.pipeline.cricket.seen import BATTER
from shotbook.pipeline.video import probe, read_frames
from shotbook.tune.cricket.labels import find_shots
from shotbook.tune.recipes.base import Sources
from shotbook.tune.recipes.batting import BattingRecipe


@pytest.fixture(scope="module")
def cricket(real_data):
    if not try_to_load_from_cache(f"timm/{DEFAULT.split('+')[1]}", "model.safetensors"):
        pytest.skip("needs the backbone; run `shotbook models --download`")
    return real_data / "cricket"


def exif(orientation):
    (tags := Image.Exif())[274] = orientation
    return tags


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_every_exif_orientation_is_shown_as_a_viewer_shows_it(suffix, tmp_path):
    picture = Image.fromarray(np.uint8([[0, 60, 120], [180, 240, 90]]).repeat(32, 0).repeat(32, 1))
    for orientation in range(1, 9):
        picture.save(path := tmp_path / f"{orientation}.{suffix}", exif=exif(orientation))
        shown, video = np.array(ImageOps.exif_transpose(Image.open(path)).convert("L")), probe(path)
        assert (video.height_px, video.width_px) == shown.shape
        assert (
            np.abs(cv2.resize(next(read_frames(video)).rgb()[..., 1], shown.shape[::-1]) - shown.astype(int)).mean()
            < 2.5
        )


def test_a_picture_gives_the_same_shot_in_any_form_and_none_without_a_batter(cricket, without_ray, tmp_path):
    (folder := tmp_path / "in").mkdir()
    picture = Image.open(cricket / "colour_stills/pull/pullshot102.jpg").convert("RGB")
    picture.rotate(90, expand=True).save(folder / "phone.jpg", exif=exif(6), quality=95)
    picture.convert("RGBA").save(folder / "alpha.png")
    picture.convert("L").save(folder / "grey.png")
    ImageOps.mirror(picture).save(folder / "left-hander.webp")
    Image.new("RGB", (300, 200), "green").save(folder / "grass.png")
    shutil.copy(min((cricket.parent / "people/athlete_poses/images").iterdir()), folder / "athlete.jpg")
    summary = shotbook.analyze(folder, tmp_path / "out", sport="cricket")
    assert {file.path.stem for file in summary.files if file.message == NO_STROKE} == {"grass", "athlete"}
    rows = shotbook.query(tmp_path / "out", "select * from shots join people using (video, frame, track)").to_pandas()
    assert rows["type"].tolist() == ["pull"] * 4
    assert np.ptp(rows["bottom_px"]) < 0.05 * picture.height

    assert shotbook.export(tmp_path / "out", "overlay", tmp_path / "drawn", where="video like '%phone%'") == 1
    (drawn,) = (tmp_path / "drawn").iterdir()
    plain = next(read_frames(probe(folder / "phone.jpg"))).rgb()
    assert 0.002 < (np.array(Image.open(drawn)) != plain).any(-1).mean() < 0.1
    picture.save(folder / "phone.jpg")
    with pytest.raises(ShotbookError, match=r"phone\.jpg: it has changed"):
        shotbook.export(tmp_path / "out", "overlay", tmp_path / "again")
    assert len(list((tmp_path / "again").iterdir())) == 5


def test_evaluate_finds_a_clips_stroke_and_draws_the_confusion(cricket, tmp_path):
    """The shipped weights were trained on these, so this guards the path and measures nothing."""
    (folder := tmp_path / "data/cover_drive").mkdir(parents=True)
    shutil.copy(cricket / "shot_clips/cover_drive/cover2.mp4", folder)
    shutil.copy(min((cricket / "shot_images/cover_drive").iterdir()), folder)
    (folder.parent / "moments.csv").write_text("file,start_s,end_s\ncover_drive/cover2.mp4,1.6,1.8\n")
    figures = {
        row["figure"]: row["value"] for row in shotbook.evaluate("cricket", folder.parent, out=tmp_path).to_pylist()
    }
    assert set(figures.values()) == {1}
    assert {"picture_macro_f1", "cover_drive_recall", "mirrored_picture_accuracy", "clip_accuracy", "moment_f1"} < {
        *figures
    }
    assert Image.open(tmp_path / "picture_confusion.png").width > 300


def test_each_stroke_is_one_row_and_a_flicker_is_none():
    batters = np.zeros(60, BATTER)
    batters["time_s"] = np.arange(60) / 8
    batters["playing"][[5, 6, 8, 9, 25, 40, 41]] = 0.9, 0.9, 0.6, 0.9, 0.6, 0.8, 0.7
    assert [(8 * rows["time_s"]).tolist() for rows in strokes_in(batters, still=False)] == [[5, 6, 8, 9], [40, 41]]


def test_labels_may_be_typed_loosely_and_a_wrong_one_is_refused(tmp_path):
    for name in "ab":
        Image.new("RGB", (16, 16)).save(tmp_path / f"{name}.png")
    (sheet := tmp_path / "labels.csv").write_text("Shots\n\nFile;Label\na.png;Cover Drive\nb.png;drive\n")
    assert [np.array(TYPES)[shot.types].tolist() for shot in find_shots([tmp_path])] == [
        ["cover_drive"],
        ["cover_drive", "straight_drive"],
    ]
    sheet.write_text("file,label\na.png,pull\nb.png,slog\n")
    with pytest.raises(ShotbookError, match="line 3: label is 'slog'"):
        find_shots([tmp_path])


@pytest.mark.parametrize("backbone", [DEFAULT, "keypoints"])
def test_the_recipe_lowers_its_loss_and_stores_no_hub_weights(backbone, cricket, tmp_path):
    sources, settings = Sources([cricket / "colour_stills"], [], tmp_path, []), {"backbone": backbone, "width": 16}
    recipe = BattingRecipe(BattingRecipe.find(sources)[::4], sources).tuned(settings | {"batch_size": 4})
    torch.manual_seed(0)
    batch, network = (
        recipe.batch(np.random.default_rng(0)),
        Device("cpu", torch.float32).hold(build_network("batting", settings)).eval(),
    )
    losses = descend(recipe, network, batch, 1e-3, steps=3)
    assert losses[-1] < losses[0]
    weights = pack_weights("batting", network, settings, [], [])
    assert len(weights.content) < 2e6
    with torch.no_grad():
        logits = network(batch.get("frames"), batch["tracks"])["type"]
        merged = Judge(weights, Device("cpu", torch.float32)).network(batch.get("frames"), batch["tracks"])["type"]
    torch.testing.assert_close(merged, logits, atol=0.02, rtol=0)
    assert recipe.loss(weights.load(), batch).item() == pytest.approx(recipe.loss(network, batch).item(), abs=0.01)


def test_with_no_backbone_and_no_network_the_run_does_not_start(run_cli, tmp_path):
    Image.new("RGB", (16, 16)).save(tmp_path / "a.png")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    run = run_cli("analyze", tmp_path / "a.png", "--out", tmp_path / "out", "--sport", "cricket", env=offline)
    assert run.returncode == 2
    assert "shotbook models --download" in run.stderr
