"""Past each limit, the real command refuses at once, under a cap on memory and time."""

import shlex
import subprocess
import zipfile
from pathlib import Path

import edfio
import numpy as np
import pytest
import soundfile
from rigs import xdf
from rigs.command import COMMAND, refusal
from rigs.damage import bounded
from rigs.lsl_publishers import Outlet
from rigs.signals import START
from wer_monitor.devices import files, limits
from wer_monitor.devices.errors import MonitorError
from wer_monitor.models.model import MAX_BYTES

ROOT = Path(__file__).parents[1]
SESSION = shlex.quote(str(ROOT / "tests/stored/format-1/session"))
TOO_MANY, TOO_FAST = limits.MAX_CHANNELS + 1, limits.MAX_RATE_HZ + 500
HUGE = 8 * 10**9


def sparse(name, start="", size=HUGE):
    """It takes no room on disk, and more than the cap in memory."""
    with Path(name).open("w") as file:
        file.write(start)
        file.truncate(size)


def wide_and_fast_xdf():
    streams = Outlet("wide", "EEG", "w", 100, TOO_MANY), Outlet("fast", "EEG", "f", TOO_FAST, "Cz")
    xdf.write(Path("a"), *((one, [1.0], np.zeros((1, one.description.channels)), 0.0) for one in streams))


def edf(channels, rate_hz):
    edfio.Edf([edfio.EdfSignal(np.arange(rate_hz), rate_hz, label="Cz")] * channels).write("a")


def bomb():
    with zipfile.ZipFile("a", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("BVP.csv", "0\n")
        archive.getinfo("BVP.csv").file_size = limits.MAX_UNPACKED_BYTES + 1


def write(text):
    return lambda: Path("a").write_text(text)


ALIASES = "".join(f"{key}: &{key} [{f'*{last}, ' * 2000}]\n" for last, key in zip("abc", "bcd", strict=True))
CASES = {
    "channels and rate in XDF": (wide_and_fast_xdf, "replay a", "1025 channels, and the limit is 1024", "20000 Hz"),
    "rate of sound": (lambda: soundfile.write("a.wav", [0.0], 10**9), "replay a.wav", "from 4000 to 768000"),
    "line in a table": (
        lambda: sparse("a", "time,Cz\n" + "1.000,1\n" * 5000),
        "replay a",
        "line 5002: it is longer than the limit of 30000",
    ),
    "line in labels": (
        lambda: sparse("a", "start,end,label\n", limits.MAX_LABEL_FILE_BYTES),
        f"export {SESSION} --labels a --out out",
        "line 2: it is longer",
    ),
    "size of labels": (lambda: sparse("a"), f"export {SESSION} --labels a --out out", "over 500 MB"),
    "unpacked size": (bomb, "replay a", "the limit is 500 MB"),
    "size of Avro": (lambda: sparse("a", "Obj\x01"), "replay a", "the limit is 50 MB"),
    "size of a model": (lambda: sparse("a"), "demo --model a", "at most 64"),
    "size of a config": (lambda: sparse("a"), "replay x --config a", "the limit of 100 kB"),
    "nesting": (write("a: " + "[" * 90_000), "replay x --config a", "The limit is 5 levels"),
    "aliases": (write(f"a: &a [{'x, ' * 2000}]\n{ALIASES}"), "replay x --config a", "its aliases (*name) written out"),
}


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit_the_command_refuses(case):
    prepare, arguments, *messages = CASES[case]
    prepare()
    capped = f"ulimit -d 400000; ulimit -t 10; exec {shlex.quote(COMMAND)} {arguments}"
    said = refusal(subprocess.run(["sh", "-c", capped], input="", capture_output=True, encoding="utf-8", timeout=120))
    assert all(message in said for message in messages), said


ELSEWHERE = {
    "channels in EDF": (lambda: edf(TOO_MANY, 100), "the limit is 1024"),
    "rate in EDF": (lambda: edf(1, TOO_FAST), "the limit is 20000"),
    "columns": (write("Cz,O1" + ",x" * TOO_MANY + "\n"), "the limit is 1024"),
    "rate of a table": (
        write("time,Cz\n" + "".join(f"{at / TOO_FAST},1\n" for at in range(500))),
        "the limit is 20000",
    ),
    "line in an E4 export": (
        lambda: Path("a").mkdir() or sparse("a/EDA.csv", f"{START}\n4\n1\n"),
        "line 4: it is longer",
    ),
}


@pytest.mark.parametrize("case", ELSEWHERE)
def test_the_other_readers_have_the_same_limits(case):
    prepare, message = ELSEWHERE[case]
    prepare()
    with bounded(), pytest.raises(MonitorError, match=message):
        list(files.read(Path("a")))


def test_the_docs_state_every_limit():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    for name, value in {**vars(limits), "MAX_MODEL_BYTES": MAX_BYTES}.items():
        if name.endswith("BYTES"):
            assert f"{value // 10**6} MB" in page or f" {value // 1000} kB" in page, name
        elif name.isupper():
            assert f" {value:,} " in page, name
