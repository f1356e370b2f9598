"""Each reader on a simulated recording of a usual length and of ten times that, beside a peer.

Times are CPU time, with the imports done. Ours ends with stamped samples in standard units, and most peers only parse.
Memory is the peak of a process that does nothing but read.
"""

import logging
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import timing  # isort: skip

import edfio
import fastavro
import numpy as np
import pandas as pd
import pyxdf
import soundfile
import soxr
from rigs import formats, sessions
from rigs.lsl_publishers import EPOC, MUSE
from wer_monitor.devices import audio, files
from wer_monitor.devices.session.reader import Session

E4_FILES = ("BVP.csv", "EDA.csv", "TEMP.csv", "ACC.csv")
ALONE = """
import logging, sys
from pathlib import Path
from wer_monitor.devices import files
from wer_monitor.devices.session.reader import Session
logging.disable()
path = Path(sys.argv[1])
for _ in session.events() if (session := Session.at(path)) else files.read(path):
    pass
print(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""


def ours(path: Path) -> None:
    for _ in session.events() if (session := Session.at(path)) else files.read(path):
        pass


def e4(path: Path, **dialect: str) -> object:
    folder = path if path.is_dir() else zipfile.Path(path)
    return [pd.read_csv((folder / name).open("rb"), skiprows=2, header=None, **dialect) for name in E4_FILES]


def xdf(path: Path) -> object:
    return pyxdf.load_xdf(path / "session.xdf" if path.is_dir() else path, dejitter_timestamps=False)


def edf(path: Path, read: Callable[..., edfio.Edf] = edfio.read_edf) -> object:
    file = read(path)
    return [signal.data for signal in file.signals], file.annotations


def sound(path: Path) -> object:
    samples, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    mono = np.dot(samples, np.full(samples.shape[1], 1 / samples.shape[1], np.float32))
    return soxr.resample(mono, rate_hz, audio.RATE_HZ)


def avro(path: Path) -> None:
    for file in path.iterdir():
        with file.open("rb") as stream:
            for raw in (record["rawData"] for record in fastavro.reader(stream)):
                np.array([raw["accelerometer"][axis] for axis in "xyz"])
                np.array(raw["bvp"]["values"] + raw["eda"]["values"])


def table(*columns: str, **dialect: object) -> Callable[[Path], object]:
    """Only the columns that we read too."""
    return partial(pd.read_csv, usecols=columns, low_memory=False, **dialect)


def polar(column: str) -> Callable[[Path], object]:
    return table("Phone timestamp", column, sep=";", parse_dates=["Phone timestamp"])


def session(path: Path, seconds: int) -> Path:
    return sessions.record(path, sessions.simulated(["wearable"], seconds, block_s=1)).folder


PEERS = {
    "E4 folder": (120, "pandas", e4),
    "E4 with semicolons": (120, "pandas", partial(e4, sep=";", decimal=",")),
    "E4 zip": (120, "pandas", e4),
    "XDF": (15, "pyxdf", xdf),
    "EDF": (30, "edfio", edf),
    "BDF": (30, "edfio", partial(edf, read=edfio.read_bdf)),
    **dict.fromkeys(("WAV", "AIFF", "FLAC"), (2, "soundfile and soxr", sound)),
    **dict.fromkeys(("Ogg", "Opus", "MP3"), (1, "soundfile and soxr", sound)),
    "EmbracePlus": (120, "fastavro", avro),
    "Polar ECG": (20, "pandas", polar("ecg [uV]")),
    "Polar RR": (480, "pandas", polar("RR-interval [ms]")),
    "muselsl": (10, "pandas", table("timestamps", *MUSE, "Marker0")),
    "Mind Monitor": (5, "pandas", table("TimeStamp", *(f"RAW_{name}" for name in MUSE), "Elements", parse_dates=[0])),
    "OpenBCI": (
        5,
        "pandas",
        table(
            *(f"EXG Channel {at}" for at in range(8)), "Timestamp", "Marker Channel", skiprows=4, skipinitialspace=True
        ),
    ),
    "EmotivPRO": (10, "pandas", table("Timestamp", *(f"EEG.{name}" for name in EPOC), skiprows=1)),
    "session": (20, "pyxdf", xdf),
}
"""The usual length in minutes, and the peer."""


def best_s(path: Path, readers: list[Callable[[Path], object]], rounds: int) -> list[float]:
    """The readers take turns."""
    taken_s = np.empty((rounds, len(readers)))
    for turn, which in np.ndindex(taken_s.shape):
        began = time.process_time()
        readers[which](path)
        taken_s[turn, which] = time.process_time() - began
    return taken_s.min(0).tolist()


def measure(folder: Path) -> None:
    logging.disable()
    for name, (minutes, peer, theirs) in PEERS.items():
        times_s, peaks_mb = [], []
        for length, rounds in ((minutes, 4), (10 * minutes, 1)):
            (scratch := folder / "recording").mkdir()
            path = (formats.WRITERS | {"session": session})[name](scratch / "file", 60 * length)
            our_s, their_s = best_s(path, [ours, theirs], rounds)
            timing.report(f"{name}, {length} min, beside {peer}", 1000 * our_s, 1000 * their_s)
            times_s.append(our_s)
            peaks_mb.append(int(subprocess.check_output([sys.executable, "-c", ALONE, path])) * 1024 / 1e6)
            shutil.rmtree(scratch)
        print(
            f"{name}, ten times as long: {times_s[1] / times_s[0]:.1f} times the time; "
            f"memory from {peaks_mb[0]:.1f} to {peaks_mb[1]:.1f} MB"
        )
