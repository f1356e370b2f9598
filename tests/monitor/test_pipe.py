"""A standard output that is read late, or never."""

import itertools
import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from rigs import signals
from rigs.command import COMMAND
from wer_monitor.monitor.outputs import pipe


def test_a_full_pipe_holds_up_nothing_in_a_paced_run_and_can_be_read_afterwards(export):
    arguments = "replay", export, "--speed", "1000", "--out", "out.jsonl"
    with subprocess.Popen([COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert any(b"The run is over" in line for line in process.stderr)
        written = Path("out.jsonl").read_bytes()
        assert json.loads(written.splitlines()[-1])["elapsed"] >= 199
        assert process.stdout.read() == written
        assert b"lacks" not in process.stderr.read()
    assert process.returncode == 0


@pytest.fixture
def estimates(model):
    (first, *_) = signals.estimates(model, signals.simulated(5))
    return [replace(first, elapsed=number) for number in range(2000)]


@pytest.fixture
def ends(monkeypatch):
    monkeypatch.setattr(pipe, "MOST_WAITING_BYTES", 20_000)
    monkeypatch.setattr(pipe, "_PATIENCE_S", 0.2)
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as reader, os.fdopen(writing, "w") as writer:
        yield reader, writer


def test_only_the_oldest_are_dropped_and_each_is_counted(ends, estimates, monkeypatch, caplog):
    (reader, writer), read = ends, []
    monkeypatch.setattr(sys, "stdout", writer)
    with pipe.never_waiting() as write:
        for estimate in estimates:
            write([estimate])
        while read[-1:] != [estimates[-1].elapsed]:
            read.append(json.loads(reader.readline())["elapsed"])
    assert read == sorted({*read})
    assert read[-10:] == [estimate.elapsed for estimate in estimates[-10:]]
    assert caplog.text.count("loses its oldest") == 1
    assert f"lacks {len(estimates) - len(read)} estimates" in caplog.text


def test_a_run_that_is_stopped_gives_up_on_the_reader_and_says_so(ends, estimates, monkeypatch, caplog):
    monkeypatch.setattr(pipe, "MOST_WAITING_BYTES", 10**7)
    monkeypatch.setattr(sys, "stdout", ends[1])

    def stopped():
        with pipe.never_waiting() as write:
            write(estimates)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        stopped()
    assert 0 < int(re.search(r"lacks (\d+)", caplog.text)[1]) <= len(estimates)
    assert sum(1 for _ in itertools.islice(ends[0], len(estimates))) == len(estimates)
