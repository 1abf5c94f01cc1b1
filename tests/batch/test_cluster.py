import json
import os
import signal
import subprocess

import pytest

from tests.harness import SSC, call, finish, plugin_here, rows, scenes, start, wait_until

pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def launch(tmp_path):
    """Starts dask's own programs, in a folder from which the inputs' relative paths lead nowhere."""
    processes = []
    (tmp_path / "node").mkdir()

    def launch(*arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(start(*arguments, *LOOPBACK, program=SSC.with_name("dask"), cwd=tmp_path / "node", **quiet))

    yield launch
    for process in processes:
        process.kill()
        process.wait()


@plugin_here()
def test_a_batch_waits_for_workers_and_survives_the_death_of_one(tmp_path, launch, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenes(tmp_path / "in", 6)
    (tmp_path / "in/damaged_truth.mat").write_text("<html>")
    contact, gate = tmp_path / "scheduler.json", tmp_path / "gate"
    launch("scheduler", "--port", 0, "--scheduler-file", contact)
    wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]

    arguments = ["benchmark", "in", "--solvers", "by-speed", "--set", "fault=wait", "--set", "victim=62"]
    arguments += ["--set", f"gate={gate}"]
    client = start(*arguments, "--scheduler", address, "-o", "remote")
    try:
        assert "waiting for workers" in client.stderr.readline()
        for _ in range(2):
            launch("worker", address, "--nthreads", 1, "--no-nanny")
        wait_until(lambda: client.poll() is not None or (gate.exists() and gate.read_text()))
        os.kill(int(gate.read_text()), signal.SIGKILL)
        result = finish(client)
    finally:
        client.kill()

    assert result.returncode == 1 and "Traceback" not in result.stderr
    call(*arguments, "-o", "local")
    remote, local = (
        [(row["run"], row["message"]) for row in rows(f"{out}/results.csv")] for out in ("remote", "local")
    )
    assert remote == local and [bool(message) for _, message in remote] == [True] + [False] * 6
    assert rows("remote/labels.csv") == rows("local/labels.csv")
