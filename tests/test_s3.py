"""Input and output on a real S3 server."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from servers import free_ports, spoiling_proxy
from toy import write_ramp

import shotbook
from shotbook import ShotbookError
from shotbook.pipeline import lease
from shotbook.pipeline.inputs import as_place, find_media
from shotbook.pipeline.store import Store

pytestmark = pytest.mark.usefixtures("without_ray", "toy_sport")
NAMES = ["day 1/final: [día] 100%25 決勝+?.MP4", "day 2/final.mp4"]


@pytest.fixture
def archive_uri(bucket, tmp_path):
    for frames, name in zip((110, 60), NAMES):
        (as_place(bucket) / "in" / name).write(write_ramp(tmp_path / "in" / name, frames).read_bytes())
    for stray in ("in/._x.mp4", "in/Thumbs.db", "in/.hidden/a.mp4", "inner/a.mp4"):
        (as_place(bucket) / stray).write(b"x")
    return f"{bucket}/in"


def analyze(inputs, out):
    return shotbook.analyze(inputs, out, segment_seconds=2)


def test_s3_gives_the_rows_of_a_disk_and_a_rerun_does_nothing(archive_uri, tmp_path, perceived, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    summary = analyze(archive_uri, out := f"{archive_uri}/results")
    assert [(file.path, file.status) for file in summary.files] == [(f"{archive_uri}/{name}", "done") for name in NAMES]
    perceived.clear()
    assert (analyze(archive_uri + "/", out).unchanged, perceived) == (2, [])
    analyze(tmp_path / "in", tmp_path / "out")
    sql = "select fingerprint, frame, time_s from shots join videos using (video) order by all"
    assert shotbook.query(out, sql) == shotbook.query(tmp_path / "out", sql)
    assert (as_place(out) / "mlflow.db").exists()
    assert [entry.file for entry in (as_place(out) / ".work").walk()] == []


def test_an_archive_that_moved_to_s3_is_not_redone(archive_uri, tmp_path):
    analyze(tmp_path / "in", tmp_path / "out")
    (tmp_path / "in").rename(tmp_path / "elsewhere")
    assert analyze(archive_uri, tmp_path / "out").unchanged == 2


def test_a_listing_of_several_pages_is_whole(bucket):
    files = [as_place(bucket) / f"{number:04}.mp4" for number in range(1100)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda file: file.write(b"x"), files))
    assert [entry.file for entry in find_media([as_place(bucket)])] == files


def test_errors_and_broken_answers_change_nothing(archive_uri, bucket, s3_server, monkeypatch):
    numbers, faults = count(), []

    def spoil(method, path):
        if (number := next(numbers)) % 31 == 30 or (
            method == "GET" and path.endswith("final.mp4") and "cut" not in faults
        ):
            faults.append("cut" if method == "GET" else (500, 503)[number % 2])
            return faults[-1]

    with spoiling_proxy(s3_server, spoil) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        summary = analyze(archive_uri, f"{bucket}/out")
    assert (summary.exit_code, summary.shots, set(faults)) == (0, 170, {"cut", 500, 503})


def test_an_object_that_cannot_be_fetched_costs_only_itself(archive_uri, s3_server, tmp_path, monkeypatch):
    proxy = spoiling_proxy(s3_server, lambda method, path: 500 if path.endswith("final.mp4") else None)
    with proxy as url, monkeypatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", url)
        patch.setenv("AWS_MAX_ATTEMPTS", "2")
        done, failed = analyze(archive_uri, tmp_path).files
    assert (done.status, failed.status, failed.message[:14]) == ("done", "failed", "cannot be read")
    assert analyze(archive_uri, tmp_path).shots == 170


def test_a_store_that_cannot_be_used_is_named_with_the_cause(archive_uri, bucket, tmp_path, monkeypatch):
    with pytest.raises(ShotbookError, match="s3://absent/out: no such bucket"):
        analyze(archive_uri, "s3://absent/out")
    with pytest.raises(ShotbookError, match="/nothing: no such file"):
        analyze(f"{bucket}/nothing", tmp_path)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_ports(1)[0]}")
    with pytest.raises(ShotbookError, match="/in: cannot be reached"):
        analyze(archive_uri, tmp_path)


def test_a_second_writer_is_refused_and_a_dead_ones_lock_lapses(archive_uri, bucket, monkeypatch):
    monkeypatch.setattr(lease, "RENEW_S", 0.3)
    monkeypatch.setattr(lease, "LAPSE_S", 3)
    store = Store(as_place(out := f"{bucket}/out"))
    with store.writing(), pytest.raises(ShotbookError, match="another shotbook run"):
        analyze(archive_uri, out)
    (asleep := lease.Lease(store.work / "lock")).take()
    assert analyze(archive_uri, out).exit_code == 0
    with pytest.raises(lease.Locked):
        asleep.confirm()


def test_of_writers_that_start_together_only_one_gets_in(bucket, monkeypatch):
    monkeypatch.setattr(lease, "RENEW_S", 0.3)
    inside, most = [], []

    def write(_):
        try:
            with Store(as_place(bucket)).writing():
                inside.append(os.getpid())
                time.sleep(2)
                most.append(len(inside))
                inside.pop()
        except ShotbookError as error:
            assert "another shotbook run" in str(error)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert set(most) == {1}
