"""Decoders that crash or hang, and Ctrl-C, on a real embedded Ray."""

import os
import signal
import subprocess

import toy
from servers import alive, family, wait_for

import shotbook


def start(tmp_path, **environment):
    command = [*toy.COMMAND, "analyze", tmp_path / "in", "--out", tmp_path / "out", "--segment-seconds=2"]
    environment = os.environ | toy.ENVIRONMENT | environment
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True)


def test_a_crash_or_a_hang_costs_only_its_own_file(tmp_path):
    for name, size_px in (("a", toy.CRASHES), ("b", toy.HANGS), ("c", (160, 96))):
        toy.write_ramp(tmp_path / f"in/{name}.mp4", 25, size_px=size_px)
    with start(tmp_path, TOY_DEADLINE_S="3") as run:
        assert run.wait(300) == 1
    crashed, hung, fine = shotbook.query(tmp_path / "out", "from videos order by source").to_pylist()
    assert (crashed["status"], hung["status"], fine["status"]) == ("failed", "failed", "done")
    assert crashed["message"] == hung["message"] == "lost 0.0 s to 1.0 s: it crashed or hung its worker 3 times"


def test_ctrl_c_stops_a_run_whose_workers_are_busy_and_leaves_no_process(tmp_path):
    toy.write_ramp(tmp_path / "in/a.mp4", 100, size_px=toy.HANGS)
    with start(tmp_path) as run:
        wait_for(lambda: list(tmp_path.glob("out/.work/runs/*/tallies/*/0-*")))
        processes = family(run)
        os.killpg(run.pid, signal.SIGINT)
        assert run.communicate(timeout=30)[1].splitlines()[-1] == "shotbook: interrupted"
    assert (run.returncode, alive(processes)) == (130, [])
