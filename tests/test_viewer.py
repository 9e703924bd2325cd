"""The viewer: its answers and guards, and the page in headless Chromium."""

import shutil
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from made import ANN, BADMINTON, BEA, VIDEO, commit, rows
from playwright.sync_api import expect, sync_playwright

import shotbook
from shotbook.jobs.view import serving
from shotbook.pipeline.database import open_results
from shotbook.viewer.app import make_app
from shotbook.viewer.drops import Drops
from shotbook.viewer.mirror import Mirror


@pytest.fixture
def results(tmp_path):
    return commit(tmp_path)


@pytest.fixture
def client(results):
    store = open_results(results)
    return make_app(Mirror(store), Drops(store)).test_client()


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, results):
    with serving(results) as address:
        page, errors = browser.new_page(viewport={"width": 1400, "height": 900}), []
        page.on("pageerror", errors.append)
        page.goto(address)
        yield page
        page.close()
    assert errors == []


@pytest.mark.parametrize(
    "headers",
    [{"Host": "example.test"}, {"Origin": "http://example.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}],
)
def test_other_hosts_and_origins_are_refused(client, results, headers):
    assert client.get("/", headers=headers).status_code in (400, 403)
    asked = {"kind": "delete", "video": VIDEO, "time_s": 1.0}
    assert client.post("/corrections", json=asked, headers=headers).status_code in (400, 403)
    assert not (results / "corrections").exists()


@pytest.mark.parametrize(
    "where",
    [
        "exists (from read_text('{}/secret'))",
        "exists (from '{}/results/shots/a.parquet')",
        "true); copy shots to '{}/written'; select (1",
        "true); delete from listed_shots; select (1",
    ],
)
def test_sql_in_the_page_reads_no_file_and_writes_nothing(client, tmp_path, where):
    (tmp_path / "secret").write_text("hidden")
    assert 'class="problem"' in client.get("/", query_string={"where": where.format(tmp_path)}).text
    assert not (tmp_path / "written").exists()
    assert "5 shots" in client.get("/").text


def test_only_the_results_videos_are_served(client, tmp_path):
    asked = {"video": VIDEO, "start": 1, "end": 1.1}
    assert struct.unpack("<d", client.get("/frames", query_string=asked).data[:8]) == (1.0,)
    assert client.get("/frames", query_string=asked | {"video": tmp_path / "footage" / VIDEO}).status_code == 400
    assert client.get("/static/../app.py").status_code == 404


def test_a_source_that_is_gone_is_named(client, tmp_path):
    (tmp_path / "footage" / VIDEO).unlink()
    assert "final.mp4: No such file" in client.get("/frames", query_string={"video": VIDEO, "start": 1, "end": 2}).text


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"kind": "label", "values": {"type": "lunge"}}, "must be one of"),
        ({"kind": "label", "values": {"video": "x"}}, "cannot be corrected"),
        ({"kind": "delete", "time_s": 2.2}, "no such shot"),
        ({"kind": "add", "time_s": 99}, "ends before"),
        ({"kind": "name", "values": {"name": BEA, "was": ANN}}, "other player's name"),
        ({"kind": "corners", "values": {"corners": [[0, 0]] * 4}}, "no court's"),
    ],
)
def test_a_wrong_correction_is_not_stored(client, results, asked, cause):
    assert cause in client.post("/corrections", json={"video": VIDEO, "time_s": 1.0} | asked).text
    assert not (results / "corrections").exists()


def test_each_sport_has_its_own_card(client, tmp_path):
    span = {"start_s": [0.0], "end_s": 1.0}
    posed = BADMINTON["people"] | {"keypoints": np.arange(126.0).reshape(2, 21, 3)}
    for sport, tables, mark in (
        ("diving", {"dives": span | {"code": "407C", "score": 76.8}}, "76.8"),
        ("cricket", {"shots": span | {"time_s": 0.0, "frame": 0, "track": 1}, "people": posed}, 'class="poses"'),
        ("football", {"people": BADMINTON["people"]}, 'class="trail"'),
        (
            "table-tennis",
            {"shots": span | {"time_s": 0.0, "frame": 0, "landing_x_m": 1.0, "landing_y_m": 1.0}},
            "topspin",
        ),
    ):
        commit(tmp_path, tables, video := f"{sport}/x.mp4", sport)
        assert f'data-video="{video}"' in client.get("/", query_string={"sport": sport}).text
        assert client.get("/charts", query_string={"sport": sport}).status_code == 200
        assert mark in client.get("/card", query_string={"video": video, "time": 0}).text


def test_filters_live_in_the_address_and_names_stay_text(page):
    page.select_option("[name=player]", ANN)
    page.fill("[name=where]", "speed_kmh > 100")
    page.keyboard.press("Enter")
    page.reload()
    expect(page.locator("#list tbody tr")).to_have_count(2)
    expect(page.locator("#list tbody tr").first).to_contain_text(ANN)
    page.click("text=Review")
    expect(page.locator("#list tbody tr").first).to_contain_text("40%")


def test_a_point_plays_and_keys_step_and_a_playlist_goes_on(page):
    page.locator("#charts circle").last.click()
    expect(page.locator("tr.current")).to_contain_text("250")
    expect(page.locator("#time")).to_have_text("4.76 s")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#time")).to_have_text("4.72 s")
    grey = page.evaluate("document.querySelector('canvas').getContext('2d').getImageData(1100, 300, 1, 1).data[0]")
    assert grey == pytest.approx(2 * 118, abs=3)
    page.keyboard.press("ArrowUp")
    page.keyboard.press("p")
    expect(page.locator("tr.current")).to_contain_text("150")
    expect(page.locator("tr.current")).to_contain_text("250", timeout=15_000)


def test_corrections_are_made_and_undone_in_the_page(page, results):
    page.click("#list tbody tr:last-child")
    expect(page.locator("#time")).to_have_text("4.76 s")
    page.click("text=Move hit to this frame")
    expect(page.locator("tr.current")).to_contain_text("0:04")
    page.wait_for_selector("#card:not([inert])")
    page.select_option("[data-label=type]", "drop")
    expect(page.locator("tr.current")).to_contain_text("drop")
    assert rows(results, "select frame, type from shots where corrected is not null") == [(119, "drop")]
    page.wait_for_selector("#card:not([inert])")
    page.click("text=Click corners")
    for x, y in ((200, 50), (450, 50), (200, 330), (450, 330)):
        page.click("canvas", position={"x": x, "y": y})
    expect(page.locator("#list")).not_to_contain_text("300")
    page.click("nav >> text=Corrections")
    page.locator("[data-undo]").first.click()
    expect(page.locator("[data-undo]")).to_have_count(2)


def test_the_archive_fills_in_during_a_run(page, tmp_path):
    page.click("text=Archive")
    commit(tmp_path, {}, "b/<i>late.mp4", status="failed", message="the file is empty")
    expect(page.locator("tr", has_text="<i>late.mp4")).to_contain_text("the file is empty")


def test_a_dropped_clip_is_analysed_and_opened(page, results, tmp_path, toy_sport, without_ray, monkeypatch):
    def run(command, **options):
        shotbook.analyze(command[4], command[6], sport=command[8])
        return SimpleNamespace(stderr="")

    monkeypatch.setattr("shotbook.viewer.drops.subprocess", SimpleNamespace(run=run))
    page.set_input_files("#file", tmp_path / "footage" / VIDEO)
    page.select_option("#drop-sport", "cricket")
    page.click("#drop-go")
    expect(page.locator("#list h2")).to_have_text("120 shots", timeout=30_000)
    assert len(list(results.glob("dropped/*/final.mp4"))) == 1
