"""Real sounddevice against a private PulseAudio, and the stamping of its blocks."""

import sys

import numpy as np
import pytest
import soundfile
from rigs.ear import Ear
from wer_monitor.devices import microphone as route
from wer_monitor.devices.link import RouteError
from wer_monitor.devices.stamps.mapping import ClockMap


def likeness(heard, spoken):
    """The correlation where the two line up best."""
    start = np.correlate(heard, spoken[4000:8000]).argmax() - 4000
    return np.corrcoef(heard[start : start + len(spoken)], spoken)[0, 1]


@pytest.mark.parametrize(("rate_hz", "channels"), [(16_000, 1), (48_000, 2)])
def test_real_speech_is_heard_as_it_was_spoken(microphone, data, rate_hz, channels):
    clip = data / "formats/wav/03a01Nc.wav"
    spoken, _ = soundfile.read(clip)
    with microphone(rate_hz=rate_hz, channels=channels) as rig, Ear() as ear:
        assert ear.found == ["default"]
        ear.hear(0.1)
        rig.play(clip)
        stamps, heard = ear.hear_sound(len(spoken) / 16_000)
    assert likeness(heard, spoken) > 0.95
    assert np.abs(heard).max() == pytest.approx(np.abs(spoken).max(), rel=0.15)
    assert np.diff(stamps) * 16_000 == pytest.approx(1, abs=1e-3)


def test_a_lost_microphone_is_picked_up_again_but_never_another(microphone):
    with microphone() as rig:
        rig.name("default", "lapel")
        with Ear("lapel") as ear:
            assert ear.found == ["default", "lapel"]
            ear.hear(0.1)
            rig.kill()
            assert "sound server stopped" in ear.loss()
            assert "sound server is down" in ear.loss()
            rig.name("default", "webcam")
            rig.restart()
            assert "is unplugged" in ear.loss()
            rig.name("webcam", "default", "lapel")
            assert len(ear.hear(0.5)[1]) >= 8000


def test_no_microphone_is_one_message_with_the_remedy(microphone):
    with microphone() as rig:
        rig.kill()
        with Ear() as ear:
            assert "no microphone: plug one in" in ear.found


def test_no_portaudio_is_one_message_with_the_remedy(monkeypatch):
    monkeypatch.setattr("ctypes.util.find_library", lambda _: None)
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    monkeypatch.setattr(route, "_portaudio", route._PortAudio())
    with pytest.raises(RouteError, match="apt install libportaudio2"):
        route.find()


def stamped(rate_hz, channels, lost_before=None, late_s=0.0):
    """Two seconds of a tone of 440 Hz, in blocks of 0.2 s."""
    tone = np.sin(2 * np.pi * 440 * np.arange(2 * rate_hz) / rate_hz, dtype=np.float32)
    blocks, stamper, clock = np.split(np.tile(tone[:, None], channels), 10), route.Stamper(rate_hz), ClockMap()
    times, values = [], []
    for index, frames in enumerate(blocks):
        arrived_s = 50.2 + index / 5 + (late_s if index >= 5 else 0)
        stamps, samples = stamper.add(route.Block(frames, arrived_s, index == lost_before))
        times.append(clock.map(route.STREAM, stamps, arrived_s) if len(stamps) else stamps)
        values.append(samples[:, 0])
    return np.concatenate(times), np.concatenate(values)


@pytest.mark.parametrize(("rate_hz", "channels"), [(8000, 1), (16_000, 1), (44_100, 2), (48_000, 1), (192_000, 4)])
def test_any_rate_becomes_an_unbroken_16_khz_even_after_a_stall(rate_hz, channels):
    times, values = stamped(rate_hz, channels, late_s=1.5)
    assert len(values) > 29_000
    assert times == pytest.approx(times[0] + np.arange(len(times)) / 16_000, abs=1e-6)
    assert values[400:] == pytest.approx(np.sin(2 * np.pi * 440 * np.arange(400, len(values)) / 16_000), abs=0.01)


@pytest.mark.parametrize(("late_s", "gap_s"), [(0.0, 0.2), (1.5, 1.5)])
def test_an_overflow_is_a_gap(late_s, gap_s):
    steps_s = np.sort(np.diff(stamped(48_000, 1, 5, late_s)[0]))
    assert steps_s[-1] == pytest.approx(gap_s, abs=0.05)
    assert steps_s[-2] < 1.01 / 16_000


@pytest.mark.parametrize("ppm", [-2000, 2000])
def test_neither_drift_nor_a_stall_becomes_part_of_an_overflow(ppm):
    stamper, silence = route.Stamper(16_000), np.zeros((3200, 1), np.float32)
    stamps = [
        stamper.add(route.Block(silence, max(index, 505 * (index > 500)) / 5 * (1 + ppm * 1e-6), index == 503))[0]
        for index in (*range(500), *range(503, 510))
    ]
    assert np.diff(np.concatenate(stamps[-10:])).max() == pytest.approx(0.6, abs=0.01)


def test_the_sound_between_frequent_overflows_is_kept():
    stamper, silence = route.Stamper(16_000), np.zeros((3200, 1), np.float32)
    blocks = [route.Block(silence, (index + index // 4) / 5, index % 4 == 0) for index in range(101)]
    stamps = np.concatenate([stamper.add(block)[0] for block in blocks])
    assert len(stamps) == 100 * 3200
    assert np.diff(stamps).min() > 0
    assert stamps[-1] == pytest.approx(blocks[-2].arrived_s, abs=0.01)
