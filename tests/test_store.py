import json

import numpy as np
import pyarrow.parquet as pq
import pytest

import shotbook
from shotbook import ShotbookError
from shotbook.jobs.cli import main
from shotbook.pipeline.attempts import MAX_ATTEMPTS, MAX_GIVEN_UP, attempt
from shotbook.pipeline.containers import VideoError
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.store import Store, stage_tables
from shotbook.pipeline.tables import VERSION_KEY, build_table


def commit(store, video, frames, message=None):
    record = {"source": f"file:///{video}", "status": "done", "message": message}
    batches = {"videos": record, "shots": {"frame": frames}}
    with store.writing():
        stage_tables(
            store.work / "staged", {name: build_table(name, [rows], {"video": video}) for name, rows in batches.items()}
        )
        store.commit(video, store.work / "staged")


@pytest.fixture
def store(tmp_path):
    (root := tmp_path / "it's [a] 100% *").mkdir()
    commit(Store(LocalPlace(root)), "a/one.mp4", [3, 9], "=1+1")
    return Store(LocalPlace(root))


def test_a_second_commit_replaces_a_videos_rows(store):
    commit(store, "b/two.mp4", [5])
    commit(store, "a/one.mp4", [4])
    assert shotbook.query(store.root.path, "select frame from shots order by 1")["frame"].to_pylist() == [4, 5]


def test_a_second_writer_is_refused(store):
    with store.writing(), pytest.raises(ShotbookError, match="another shotbook run"):
        commit(store, "b/two.mp4", [5])


def test_a_users_own_videos_folder_is_not_written_to(tmp_path):
    (tmp_path / "videos").mkdir()
    (tmp_path / "videos/final.mp4").write_bytes(b"mine")
    with pytest.raises(ShotbookError, match="choose another --out"):
        shotbook.analyze(tmp_path / "videos", tmp_path)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["final.mp4", "videos"]


def test_tables_of_a_newer_format_are_refused(store):
    path = store.root.path / "videos/a.parquet"
    pq.write_table(pq.ParquetFile(path).read().replace_schema_metadata({VERSION_KEY: "99"}), path)
    with pytest.raises(ShotbookError, match="newer shotbook"):
        shotbook.query(store.root.path, "select 1")


def test_unknown_values_are_null():
    columns = {"frame": [0, 1], "x_m": np.array([1, np.nan]), "racket_px": np.array([[1, 2, 3, 4], [np.nan] * 4])}
    rows = build_table("people", [columns], {"video": "v"}).select(["x_m", "racket_px", "team"]).to_pylist()
    assert rows == [{"x_m": 1, "racket_px": [1, 2, 3, 4], "team": None}, dict.fromkeys(["x_m", "racket_px", "team"])]


def test_query_formats(store, capsys):
    def printed(sql, *options):
        assert main(["query", str(store.root), sql, *options]) == 0
        return capsys.readouterr().out

    assert printed("select frame, type from shots") == "frame  type\n-----  ----\n3      null\n9      null\n"
    assert json.loads(printed("select sum(frame) as n from shots", "--format", "json")) == [{"n": 12}]
    assert printed("select message, -1 as n from videos", "--format", "csv") == "message,n\n'=1+1,-1\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["query", "{}", "select nothing from shots"], "nothing"),
        (["query", "{}/shots", "select 1"], "no shotbook results"),
        (["analyze", "{}/absent.mp4", "--out", "{}"], "absent.mp4: no such file"),
        (["analyze", "{}/shots", "--out", "{}"], "no videos or pictures"),
        (["analyze", "gs://bucket/a.mp4", "--out", "{}"], "only local paths and s3://"),
        (["analyze", "{}", "--out", "{}", "--segment-seconds", "0"], "from 2 to 600"),
        (["analyze", "{}", "--out", "{}", "--cpus", "0"], "--cpus must be 1 or more"),
        (["analyze", "{}", "--out", "{}", "--sport", "curling"], "it has badminton"),
        (["analyze", "{}", "--out", "{}", "--weights", "{}/shots/a.parquet"], "a.parquet: not weights"),
    ],
)
def test_a_command_that_cannot_start_exits_2_with_the_cause(store, capsys, arguments, cause):
    assert main([argument.format(store.root) for argument in arguments]) == 2
    assert cause in capsys.readouterr().err


def test_work_that_keeps_crashing_is_given_up_and_in_the_end_its_whole_file(tmp_path):
    for piece in range(MAX_GIVEN_UP):
        with attempt(LocalPlace(tmp_path), "other", 60):
            for number in range(MAX_ATTEMPTS):
                (tmp_path / f"{piece}-{number}").touch()
        with pytest.raises(VideoError, match="3 times"), attempt(LocalPlace(tmp_path), str(piece), 60):
            pass
    with pytest.raises(VideoError, match="3 times"), attempt(LocalPlace(tmp_path), "other", 60):
        pass
