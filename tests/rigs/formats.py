"""A simulated recording of any length in each format that is read, laid out as its program writes it."""

import datetime
import shutil
from functools import partial

import edfio
import fastavro
import numpy as np
import soundfile
from wer_monitor.devices.electrodes import ULTRACORTEX

from rigs import xdf
from rigs.lsl_publishers import EPOC, MUSE, PUBLISHERS, Outlet
from rigs.signals import START

_BANDS = ("Delta", "Theta", "Alpha", "Beta", "Gamma")


def _noise(rows, columns, mean=0.0, spread=30.0):
    return np.random.default_rng(0).normal(mean, spread, (rows, columns))


def _cells(count, form, columns, mean=0.0, separator=","):
    """Rows of text, which repeat after a while."""
    some = [separator.join([form] * columns) % tuple(row) for row in _noise(min(count, 2000), columns, mean).tolist()]
    return (some * (count // len(some) + 1))[:count]


def _stamps(seconds, rate_hz, burst=1):
    return START + (np.arange(round(seconds * rate_hz)) // burst * burst + burst - 1) / rate_hz


def _dates(stamps, between="T"):
    return [date.replace("T", between) for date in np.datetime_as_string((stamps * 1000).astype("M8[ms]")).tolist()]


def _text(path, header, form, *columns):
    with path.open("w", encoding="utf-8") as file:
        file.write(header + "\n")
        file.writelines(form % row + "\n" for row in zip(*columns, strict=True))
    return path


def e4(path, seconds, change=lambda text: text):
    path.mkdir()
    sensors = {
        "BVP": (64, "%.2f", 1, 0),
        "EDA": (4, "%.6f", 1, 200),
        "TEMP": (4, "%.2f", 1, 0),
        "ACC": (32, "%d", 3, 0),
    }
    for name, (rate_hz, *layout) in sensors.items():
        header = [", ".join([f"{number:.6f}"] * layout[1]) for number in (START, rate_hz)]
        (path / f"{name}.csv").write_text(change("\n".join([*header, *_cells(seconds * rate_hz, *layout), ""])))
    (path / "tags.csv").write_text(change(f"{START + 0.5}\n"))
    return path


def german(text):
    return text.replace(",", ";").replace(".", ",")


def e4_zip(path, seconds):
    archive = shutil.make_archive(path, "zip", e4(path, seconds))
    shutil.rmtree(path)
    return shutil.move(archive, path)


def lab_recorder(path, seconds):
    stamps = _stamps(seconds, 128) - START + 500
    markers = Outlet("PsychoPy", "Markers", "m", 0, format="string")
    eeg = PUBLISHERS["emotivpro"][0], stamps, _noise(len(stamps), 19, 4200), 70.0
    return xdf.write(path, eeg, (markers, stamps[::1280] + 70, ["go"] * len(stamps[::1280]), 0.0))


def many_streams(path, seconds):
    """XDF with beats, motion in a stream for each axis, and EEG that is stamped in Unix time."""
    counts = np.arange(50 * seconds)[:, None]
    stamps, unix = 500 + counts[::2, 0] / 50, START + counts[:, 0] / 50
    axes = [Outlet(f"ACC_{axis}", f"Accelerometer{axis}", "e", 25, "a") for axis in "XYZ"]
    return xdf.write(
        path,
        (Outlet("strap", "RR", "s", 0, "RR"), stamps[::25], np.full((seconds, 1), 1000), 0.0),
        (Outlet("amp", "EEG", "a", 50, "Cz"), unix, counts, 500 - START),
        *((axis, stamps + late_s, counts[::2], 0.0) for axis, late_s in zip(axes, (0, -0.02, 0.02), strict=True)),
    )


def edf(path, seconds, file=edfio.Edf, signal=edfio.EdfSignal, electrodes=ULTRACORTEX, rate_hz=256):
    values = _noise(seconds * rate_hz, 1)[:, 0]
    channels = [
        signal(np.roll(values, at), rate_hz, label=label, physical_dimension="uV")
        for at, label in enumerate(electrodes)
    ]
    recording = edfio.Recording(startdate=datetime.date(2023, 11, 14))
    file(channels, recording=recording, annotations=[edfio.EdfAnnotation(0.5, None, "go")]).write(path)
    return path


def sound(path, seconds, form, subtype=None, rate_hz=48_000, channels=2):
    second = 0.2 * np.sin(np.arange(rate_hz)[:, None] * 2 * np.pi * 220 / rate_hz) + _noise(rate_hz, channels, 0, 0.01)
    with soundfile.SoundFile(path, "w", rate_hz, channels, subtype, format=form) as file:
        for _ in range(seconds):
            file.write(second)
    return path


def avro(path, start, person="p1", minor=5, seconds=60, codec="null"):
    """One file of an EmbracePlus, with no temperature."""

    def schema(value, name):
        if isinstance(value, dict):
            fields = [{"name": key, "type": schema(item, f"{name}_{key}")} for key, item in value.items()]
            return {"type": "record", "name": name, "fields": fields}
        if isinstance(value, list):
            return {"type": "array", "items": "long" if value and isinstance(value[0], int) else "float"}
        return {int: "long", float: "double", str: "string"}[type(value)]

    def sensor(rate_hz, **fields):
        return {"timestampStart": int(start * 1e6), "samplingFrequency": rate_hz, **fields}

    imu = {"physicalMin": -16, "physicalMax": 16, "digitalMin": -32768, "digitalMax": 32768, "conversionFactor": 0.001}
    count = 64 * seconds
    record = {
        "schemaVersion": {"major": 6, "minor": minor, "patch": 0},
        "enrollment": {"participantID": person},
        "rawData": {
            "accelerometer": sensor(64.0, imuParams=imu, x=[0] * count, y=[0] * count, z=[2048] * count),
            "bvp": sensor(64.0, values=[0.1] * count),
            "eda": sensor(4.0, values=[0.5] * 4 * seconds),
            "temperature": sensor(0.0, values=[]),
            "tags": {"tagsTimeMicros": [int((start + 5) * 1e6)]},
        },
    }
    with path.open("wb") as file:
        fastavro.writer(file, schema(record, "record"), [record], codec)
    return path


def embraceplus(path, seconds):
    """The watch starts a new file every half hour."""
    path.mkdir()
    for done in range(0, seconds, 1800):
        avro(path / f"p1_{START + done:.0f}.avro", START + done, seconds=min(1800, seconds - done))
    return path


def polar_ecg(path, seconds):
    stamps = _stamps(seconds, 130)
    header = "Phone timestamp;sensor timestamp [ns];timestamp [ms];ecg [uV]"
    clocks = ((stamps - 1e9) * 1e9).tolist(), ((stamps - START) * 1e3).tolist()
    return _text(path, header, "%s;%d;%.6f;%s", _dates(stamps), *clocks, _cells(len(stamps), "%d", 1))


def polar_rr(path, seconds):
    intervals_ms = _noise(round(seconds / 0.8), 1, 800)[:, 0].round()
    dates = _dates(START + np.ceil(intervals_ms.cumsum() / 1000))
    return _text(path, "Phone timestamp;RR-interval [ms]", "%s;%d", dates, intervals_ms.tolist())


def muselsl(path, seconds):
    stamps = _stamps(seconds, 256).tolist()
    header = f"timestamps,{','.join(MUSE)},Right AUX,Marker0"
    markers = [at % 2560 == 100 for at in range(len(stamps))]
    return _text(path, header, "%.3f,%s,%d", stamps, _cells(len(stamps), "%.3f", 5), markers)


def mind_monitor(path, seconds):
    dates = _dates(_stamps(seconds, 256, 12), " ")
    names = [f"{band}_{name}" for band in (*_BANDS, "RAW") for name in MUSE]
    rows = _cells(len(dates), "%.5f", len(names) + 1, 800)
    rows[100::256] = ["," * (len(names) + 1) + "/muse/elements/blink"] * len(rows[100::256])
    return _text(path, f"TimeStamp,{','.join(names)},AUX_RIGHT,Elements", "%s,%s", dates, rows)


def openbci(path, seconds):
    stamps = _stamps(seconds, 250, 10)
    title = "%OpenBCI Raw EXG Data\n%Number of channels = 8\n%Sample Rate = 250 Hz\n%Board = BoardCytonSerial"
    names = [f"{kind} Channel {at}" for kind, count in (("EXG", 8), ("Accel", 3)) for at in range(count)]
    header = f"{title}\nSample Index, {', '.join(names)}, Timestamp, Marker Channel, Timestamp (Formatted)"
    counts, rows = (np.arange(len(stamps)) % 256).tolist(), _cells(len(stamps), "%.6f", 11, 5000, ", ")
    return _text(path, header, "%d, %s, %.6f, 0.0, %s", counts, rows, stamps.tolist(), _dates(stamps, " "))


def emotivpro(path, seconds):
    """Band powers fill every sixteenth row."""
    stamps = _stamps(seconds, 128).tolist()
    title = f"title:p01, start timestamp:{START}, sampling rate:eeg_128;mot_64;pm_0.1;pow_8, samples:{len(stamps)}"
    names = [f"{kind}.{name}" for kind in ("EEG", "CQ", "POW") for name in EPOC]
    powers = ["," * 13] * len(stamps)
    powers[::16] = _cells(len(powers[::16]), "%.6f", 14, 100)
    form, rows = f"%.6f,%d,%s,{'4.000000,' * 14}%s", _cells(len(stamps), "%.6f", 14, 4200)
    counts = (np.arange(len(stamps)) % 128).tolist()
    return _text(path, f"{title}\nTimestamp,EEG.Counter,{','.join(names)}", form, stamps, counts, rows, powers)


WRITERS = {
    "E4 folder": e4,
    "E4 with semicolons": partial(e4, change=german),
    "E4 zip": e4_zip,
    "XDF": lab_recorder,
    "EDF": edf,
    "BDF": partial(edf, file=edfio.Bdf, signal=edfio.BdfSignal),
    "WAV": partial(sound, form="WAV"),
    "AIFF": partial(sound, form="AIFF"),
    "FLAC": partial(sound, form="FLAC"),
    "Ogg": partial(sound, form="OGG", channels=1),
    "Opus": partial(sound, form="OGG", subtype="OPUS", channels=1),
    "MP3": partial(sound, form="MP3", channels=1),
    "EmbracePlus": embraceplus,
    "Polar ECG": polar_ecg,
    "Polar RR": polar_rr,
    "muselsl": muselsl,
    "Mind Monitor": mind_monitor,
    "OpenBCI": openbci,
    "EmotivPRO": emotivpro,
}
"""Each takes a path and a number of seconds."""
