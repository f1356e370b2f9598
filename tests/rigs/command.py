"""The real command, as a subprocess."""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("wer-monitor"))


def run(*arguments, timeout=120):
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )


def records(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def told(*arguments):
    """What a command that succeeds says on standard error."""
    result = run(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stderr


def answer(*arguments):
    result = run(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def refusal(result):
    assert result.returncode == 2, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr


def wearable(record):
    return record["modalities"]["wearable"]


def wait_for(condition, timeout=40, explain=lambda: ""):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out. {explain()}"
        time.sleep(0.01)
    return result


class Monitor:
    """A running command whose output is collected as it comes."""

    def __init__(self, *arguments):
        self.process = subprocess.Popen(
            [COMMAND, *map(str, arguments)], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        self.records, self.arrivals, self.messages = [], [], []
        self._readers = [
            threading.Thread(target=self._collect),
            threading.Thread(target=lambda: self.messages.extend(map(bytes.decode, self.process.stderr))),
        ]
        for reader in self._readers:
            reader.start()

    def _collect(self):
        for line in self.process.stdout:
            self.arrivals.append(time.time())
            self.records.append(json.loads(line))

    def reach(self, elapsed_s):
        self.wait_for(lambda: self.records and self.records[-1]["elapsed"] >= elapsed_s)

    def stop(self):
        self.process.terminate()
        assert self.finish() == 0, self.said

    @property
    def said(self):
        return "".join(self.messages)

    def wait_for(self, condition):
        return wait_for(condition, explain=lambda: f"{self.said} {self.records[-1:]}")

    def wait_for_status(self, status):
        seen = len(self.records)
        self.wait_for(lambda: any(wearable(record)["status"] == status for record in self.records[seen:]))

    def finish(self):
        self.process.wait(60)
        for reader in self._readers:
            reader.join()
        assert "Traceback" not in self.said
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.finish()
        self.process.stdout.close()
        self.process.stderr.close()


def flat(value, path=""):
    """Nested records as one mapping, which `pytest.approx` can compare."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: leaf for name, part in items for key, leaf in flat(part, f"{path}/{name}").items()}
    return {path: value}
