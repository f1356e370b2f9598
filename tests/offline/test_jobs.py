"""The cache of features, and a real Dask cluster on 127.0.0.1."""

import contextlib
import json
import logging
import os
import socket
import subprocess
import sys
from pathlib import Path

import distributed
import numpy as np
import pytest
from rigs.command import COMMAND, refusal, run, wait_for
from rigs.lab import recipe
from rigs.signals import linked
from wer_monitor.offline import cache, jobs

calls = []


def total(values):
    calls.append(values)
    logging.getLogger("wer_monitor.test").warning("%d values", len(values))
    return values.sum()


def test_features_are_kept_by_content_and_code_and_a_damaged_entry_is_computed_again(monkeypatch):
    def computed(values):
        calls.clear()
        assert jobs.run("", total, [(values,)], cached=True) == [values.sum()]
        return bool(calls)

    said = []
    monkeypatch.setattr(jobs.log, "log", lambda _, __, text: said.append(text))
    assert [computed(np.arange(size)) for size in (5, 5, 6)] == [True, False, True]
    assert said == ["5 values", "5 values", "6 values"]
    place = cache.place_of(total, (np.arange(5),))
    assert os.name == "nt" or not place.stat().st_mode & 0o077
    place.write_bytes(place.read_bytes()[:-1])
    assert [computed(np.arange(5)) for _ in range(2)] == [True, False]
    monkeypatch.setattr(cache, "code_digest", lambda: "another version")
    assert computed(np.arange(5))
    os.utime(place, (0, 0))
    cache.trim()
    assert len(list(place.parent.iterdir())) == 2
    monkeypatch.setattr(cache, "MOST_BYTES", 0)
    cache.trim()
    assert not list(place.parent.iterdir())


@pytest.fixture
def cluster(loopback, tmp_path):
    """The client of a scheduler, and its two worker processes by name. Each is in a folder of its own."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    address, shared = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    workers = {name: ["worker", address, "--name", name, "--no-nanny", "--nthreads", "2"] for name in ("a", "b")}
    commands = {"scheduler": ["scheduler", "--port", str(port)], **workers}
    with contextlib.ExitStack() as stack:
        processes = {}
        for name, command in commands.items():
            (folder := tmp_path / f"node-{name}").mkdir()
            environment = os.environ | {"WER_MONITOR_HOME": str(folder / "home")}
            program = [Path(sys.executable).with_name("dask"), *command, *shared]
            process = subprocess.Popen(program, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            processes[name] = stack.enter_context(process)
            stack.callback(process.kill)
        client = stack.enter_context(distributed.Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2, 60)
        yield client, processes


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(cluster, data, tmp_path, lab, monkeypatch):
    cluster, processes = cluster
    members = [f"stress-predict/Raw_data/S{number:02}" for number in (2, *range(4, 12))]
    # The workers' folders do not have this path.
    root = linked(data, tmp_path, "stress-predict/Processed_data", *members).relative_to(tmp_path)
    short = recipe("gcn-labels", steps=30, validation_people=1, label_shares="[1, 0.5]")
    arguments = ["experiment", short, root, "--task", "arousal", "--folds", "3", "--json"]
    with subprocess.Popen(
        [COMMAND, *arguments, "--cluster", cluster.scheduler.address],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as command:
        assert any(line.startswith("Training each fold") for line in command.stderr)

        def busy():
            return [worker for worker, keys in cluster.processing().items() if any("work" in key for key in keys)]

        victim = wait_for(busy)[0]
        processes[cluster.scheduler_info()["workers"][victim]["name"]].kill()
        printed, said = command.communicate(timeout=200)
    assert command.returncode == 0, said
    assert len(cluster.nthreads()) == 1
    assert not list(tmp_path.glob("node*/home"))
    monkeypatch.setenv("WER_MONITOR_HOME", str(tmp_path / "without the cache"))
    local = lab.experiment(short, root, task="arousal", folds="3", figures=Path("figures"))
    assert json.loads(printed) == local
    assert [row["label_share"] for row in local["tables"][0]["rows"][:2]] == [1, 0.5]
    assert Path("figures/label_share-arousal.png").is_file()


def test_a_scheduler_that_is_not_there_is_a_message(loopback):
    assert "No Dask scheduler answers" in refusal(run("evaluate", "eeg", ".", "--cluster", "127.0.0.1:9"))
