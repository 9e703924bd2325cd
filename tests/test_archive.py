"""What a rerun does and leaves, and what a failure at any point leaves behind."""

import errno
import os
import shutil
from itertools import count

import pandas as pd
import pytest
from toy import write_ramp

import shotbook
from shotbook import ShotbookError
from shotbook.pipeline import stages
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.store import Store

pytestmark = pytest.mark.usefixtures("without_ray", "toy_sport")


@pytest.fixture
def folder(tmp_path):
    write_ramp(tmp_path / "in/day 1/final.mp4", 110)
    write_ramp(tmp_path / "in/day 2/final.mp4", 60)
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def analyze(inputs, out, **options):
    return shotbook.analyze(inputs, out, **{"segment_seconds": 2} | options)


def rows(out, sql="select * from shots order by video, frame"):
    return shotbook.query(out, sql).to_pylist()


def ids(out):
    return {row["source"]: row["video"] for row in rows(out, "select * from videos")}


def test_one_name_in_two_folders_is_two_videos_and_the_output_is_passed_over(folder):
    write_ramp(folder / "out/overlay.mp4")
    summary = analyze(folder, folder / "out")
    assert (len(summary.files), summary.rallies, summary.shots) == (2, 2, 170)
    assert len(set(ids(folder / "out").values())) == 2


def test_a_rerun_does_only_what_is_new_partial_or_failed(folder, out, perceived):
    (cut := write_ramp(folder / "cut.mkv", 40, options={"g": "1"})).write_bytes(cut.read_bytes()[:3000])
    (folder / "bad.mp4").write_text("no video")
    assert [file.status for file in analyze(folder, out).files] == ["failed", "partial", "done", "done"]
    perceived.clear()
    write_ramp(folder / "new.mp4", 10)
    write_ramp(folder / "bad.mp4", 10)
    assert analyze(folder, out).unchanged == 2
    assert sorted(perceived) == ["bad.mp4", "cut.mkv", "new.mp4"]


def test_other_content_with_the_same_size_and_time_is_noticed(folder, out):
    analyze(folder, out)
    before = (path := folder / "day 1/final.mp4").stat()
    path.write_bytes((folder / "day 2/final.mp4").read_bytes().ljust(before.st_size, b"\0"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert analyze(folder, out).shots == 120


def test_new_settings_recompute(folder, out, monkeypatch):
    analyze(folder, out)
    assert analyze(folder, out, segment_seconds=3).unchanged == 0
    monkeypatch.setenv("SHOTBOOK_PRECISION", "fp32")
    assert [analyze(folder, out, segment_seconds=3).unchanged for _ in range(2)] == [0, 2]


def test_a_moved_archive_is_not_redone_and_copies_keep_their_own_ids(folder, out, perceived):
    shutil.copy(folder / "day 1/final.mp4", folder / "day 2/final.mp4")
    analyze(folder, out)
    before = ids(out)
    perceived.clear()
    assert analyze(folder.rename(folder.with_name("moved")), out).unchanged == 2
    assert perceived == []
    assert ids(out) == {source.replace("/in/", "/moved/"): video for source, video in before.items()}


def test_a_copy_put_where_a_moved_file_was_gets_an_id_of_its_own(folder, out):
    analyze(folder, out)
    moved = (folder / "day 1/final.mp4").rename(folder / "final.mp4")
    analyze(folder, out)
    shutil.copy(moved, folder / "day 1/final.mp4")
    analyze(folder, out)
    assert len(set(ids(out).values())) == 3


@pytest.mark.parametrize("replacing", [False, True])
def test_a_disk_that_fills_at_any_write_loses_only_the_segment_in_flight(replacing, tmp_path, monkeypatch, perceived):
    video = write_ramp(tmp_path / "a.mp4", 30)
    analyze(video, tmp_path / "before")
    write_ramp(video, 60)
    analyze(video, whole := shutil.copytree(tmp_path / "before", tmp_path / "whole") if replacing else tmp_path / "w")
    for allowed in count():
        out, writes = tmp_path / f"out{allowed}", iter(range(allowed))
        if replacing:
            shutil.copytree(tmp_path / "before", out)

        def filling(source, target, writes=writes, replace=os.replace):
            if next(writes, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            replace(source, target)

        perceived.clear()
        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", filling)
            try:
                analyze(video, out)
                break
            except ShotbookError as error:
                assert "No space left" in str(error)
        assert len(rows(out)) == sum(row["shots"] for row in rows(out, "from rallies")) in (0, 30 * replacing)
        assert analyze(video, out).exit_code == 0
        assert len(perceived) <= 3
        for table in ("videos", "rallies", "shots"):
            pd.testing.assert_frame_equal(pd.read_parquet(out / table), pd.read_parquet(whole / table))
    assert allowed > 20


def test_a_read_that_fails_is_no_damage_and_the_next_run_goes_on(folder, out, monkeypatch, perceived):
    video, real_open = folder / "day 1/final.mp4", LocalPlace.open

    class Failing:
        def __init__(self, file):
            self.file, self.seek = file, file.seek

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.file.close()

        def read(self, count):
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    def flaky_open(place):
        return Failing(real_open(place)) if place.path == video and len(perceived) == 2 else real_open(place)

    with monkeypatch.context() as patch:
        patch.setattr(LocalPlace, "open", flaky_open)
        (file,) = analyze(video, out).files
    assert (file.status, file.message, rows(out)) == ("failed", "cannot be read: Input/output error", [])
    assert analyze(video, out).shots == 110
    assert len(perceived) == 4


def test_a_file_that_changes_while_it_is_analysed_gives_no_mixed_rows(folder, out, monkeypatch):
    video, perceive = folder / "day 1/final.mp4", stages.perceive_segment
    monkeypatch.setattr(stages, "perceive_segment", lambda *work: (perceive(*work), write_ramp(video, 120))[0])
    (file,) = analyze(video, out).files
    assert (file.status, file.message) == ("failed", "the file changed while it was analysed")
    assert analyze(video, out).shots == 120


def test_a_video_that_is_replaced_during_a_read_is_read_again(folder, out):
    analyze(video := folder / "day 1/final.mp4", out)
    store, changes = Store(LocalPlace(out)), [lambda: analyze(write_ramp(video, 20), out)]

    def read(keys):
        records = [store.record(key) for key in keys]
        promised = store.dataset("rallies", records).to_table()["shots"][0].as_py()
        if changes:
            changes.pop()()
        return promised, store.dataset("shots", records).count_rows()

    assert store.read_whole(read) == (20, 20)


def test_each_run_is_logged_to_mlflow(folder, tmp_path, monkeypatch):
    import mlflow

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    for _ in range(2):
        analyze(folder, tmp_path / "why? 100%41")
    shutil.copy(tmp_path / "why? 100%41/mlflow.db", tmp_path)
    client = mlflow.MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    again, first = client.search_runs([client.get_experiment_by_name("shotbook").experiment_id])
    assert (first.info.status, first.data.metrics["shots"], again.data.metrics["unchanged"]) == ("FINISHED", 170, 2)
    assert first.data.metrics["fps"] > 0
    assert {"weights", "settings", "version", "inputs"} <= first.data.params.keys()
