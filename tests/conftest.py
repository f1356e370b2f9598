import os
import shutil
import signal
import socket
from pathlib import Path

import pytest
import threadpoolctl
from hypothesis import settings
from rigs import lsl_bridge, signals
from wer_monitor.models.model import BUNDLED, Model

os.environ["LSLAPICFG"] = str(Path(__file__).parent / "rigs" / "lsl_api.cfg")
# A background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=1500)
settings.load_profile("seeded")


def unavailable(what):
    """CI sets WER_MONITOR_NO_SKIPS, so that a missing rig or dataset fails there."""
    (pytest.fail if os.environ.get("WER_MONITOR_NO_SKIPS") else pytest.skip)(what)


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """As in the command. Idle BLAS threads would spin on the cores that other tests need."""
    with threadpoolctl.threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def _private_surroundings(tmp_path, monkeypatch):
    """No test sees the user's remembered bands, config file, Bluetooth or microphone, or reaches the hub."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("WER_MONITOR_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/nonexistent")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(Path(__file__).parent / "rigs" / "no_sound.conf"))
    monkeypatch.chdir(tmp_path)
    if not lsl_bridge.confined():
        # Every `start` looks for marker streams, and liblsl would multicast.
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "rigs" / "no_lsl"), prepend=os.pathsep)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("WER_MONITOR_DATA"):
        unavailable("WER_MONITOR_DATA does not name the folder with the public datasets")
    return Path(os.environ["WER_MONITOR_DATA"])


@pytest.fixture(scope="session")
def whisper_folder():
    if not os.environ.get("WER_MONITOR_WHISPER"):
        unavailable("WER_MONITOR_WHISPER does not name a folder with the model.safetensors of openai/whisper-base")
    return Path(os.environ["WER_MONITOR_WHISPER"])


@pytest.fixture(scope="session")
def model():
    return Model(BUNDLED["wearable"])


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """A simulated E4 export of 200 s."""
    return signals.write_export(tmp_path_factory.mktemp("export"), signals.simulated(200), [signals.START + 30])


@pytest.fixture(scope="session")
def wesad(data):
    """150 s of a real recording, in which the stress task begins."""
    return signals.excerpt(data / "wesad/S4/S4_E4_Data", 5010, 5160)


@pytest.fixture
def lab(monkeypatch, capfd):
    from rigs.lab import Lab

    return Lab(monkeypatch, capfd)


@pytest.fixture
def loopback():
    """For whatever may start liblsl, which multicasts unless it is confined."""
    if not lsl_bridge.confined():
        unavailable("needs a network namespace with only loopback: run `make test` on Linux with iproute2")


@pytest.fixture
def browser():
    from rigs.browser import browsing, chromium

    if not chromium():
        unavailable("needs chromium on the PATH")
    with browsing() as context:
        yield context


@pytest.fixture
def bluez(monkeypatch):
    if not shutil.which("dbus-daemon") or not Path("/proc").is_dir():
        unavailable("needs Linux with dbus-daemon")
    from rigs.bluez import BlueZ

    def start(*devices):
        rig = BlueZ(*devices)
        monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", rig.address)
        return rig

    return start


@pytest.fixture
def microphone(monkeypatch):
    """Starts a sound server whose microphone is the only one that this test's subprocesses can hear."""
    if not (shutil.which("pulseaudio") and shutil.which("paplay")):
        unavailable("needs pulseaudio, pulseaudio-utils, libasound2-plugins and libportaudio2")
    from rigs.pulse_audio import Microphone

    def start(**settings):
        rig = Microphone(**settings)
        for name, value in rig.environment.items():
            monkeypatch.setenv(name, value)
        return rig

    return start


@pytest.fixture
def configure():
    """Writes ./config.yaml with a server port of the test's own, and a profile for each single route."""

    def write(port=None):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            port = port or unused.getsockname()[1]
        routes = {"bridge": "e4-lsl", "server": "e4-server", "ble": "e4-ble"}
        profiles = "".join(f"  {name}: {{routes: [{route}]}}\n" for name, route in routes.items())
        Path("config.yaml").write_text(f"wer_monitor: 1\ne4_server_port: {port}\nprofiles:\n{profiles}")

    return write
