"""The installed package, away from the checkout."""

import subprocess
import sys
import zipfile

import pytest
from conftest import FOLDERS, OFFLINE, PIP, ROOT
from made import commit, correct

import shotbook
from shotbook.models.weights import MODELS
from shotbook.pipeline.video import probe, read_frames


def test_the_wheel_holds_every_module_and_all_weights(wheel):
    expected = {
        f"shotbook/{prefix}{path.relative_to(ROOT / name).as_posix()}"
        for name, prefix in FOLDERS.items()
        for suffix in ("py", "typed", "sql", "html", "css", "js", "svg")
        for path in (ROOT / name).rglob(f"*.{suffix}")
    }
    expected |= {f"shotbook/models/weights/{model}.safetensors" for model in {*MODELS} - {"ttstroke", "routine"}}
    with zipfile.ZipFile(wheel) as archive:
        files = [file for file in archive.infolist() if ".dist-info" not in file.filename]
    assert {file.filename for file in files} == expected
    assert sum(file.file_size for file in files if file.filename.endswith("safetensors")) < 40e6


def installed(requirement, site):
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, requirement], check=True)
    return {"PYTHONPATH": str(site)}


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_a_copy_from_git_has_the_weights(run_cli, tmp_path):
    shown = run_cli("models", env=installed(f"git+{ROOT.as_uri()}", tmp_path)).stdout
    assert str(tmp_path) in shown
    assert all(model in shown for model in {*MODELS} - {"ttstroke", "routine"})


def test_an_installed_wheel_runs_the_demo(wheel, run_cli, tmp_path):
    env = installed(wheel, site := tmp_path / "site")
    assert str(site) in run_cli("models", env=env).stdout
    run = run_cli("demo", "--out", tmp_path / "demo", env=env)
    assert run.returncode == 0, run.stderr
    assert "Rallies: 2" in run.stdout
    played = shotbook.query(tmp_path / "demo", "select points_1, points_2, winning_player from rallies").to_pylist()
    assert [tuple(row.values()) for row in played] == [(18, 18, "Mira OKAFOR"), (19, 18, "Lena BRANDT")]
    match, overlay = (probe(tmp_path / f"demo/shotbook-demo-{name}.mp4") for name in ("match", "overlay"))
    assert sum(1 for _ in read_frames(overlay)) == sum(1 for _ in read_frames(match))


def test_help_imports_nothing_heavy():
    code = "import sys, shotbook.jobs.cli; print({'numpy', 'ray', 'torch', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_query_imports_nothing_heavy(tmp_path):
    correct(results := commit(tmp_path), 1.4, "label", "far", type="drop")
    shotbook.query(results, "from shots")
    code = (
        f"import sys, shotbook.jobs.cli as cli; cli.main(['query', {str(results)!r}, 'from players']);"
        "print({'av', 'cv2', 'pandas', 'ray', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1] == "set()"


def test_reading_results_loads_no_networks():
    code = "import sys; from shotbook import export, report, view; print({'ray', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
