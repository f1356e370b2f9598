"""A private PulseAudio whose only microphone hears what a test plays. Real sounddevice reaches it through ALSA.

ALSA reads its environment once, so whatever listens must be a subprocess.
"""

import os
import subprocess
import tempfile
import threading
from pathlib import Path

import soundfile

from rigs.command import wait_for

DAEMON = "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm=yes --realtime=no --high-priority=no"


class Microphone:
    """The server runs at `rate_hz`. PortAudio takes any sound server for a device of 44.1 kHz."""

    def __init__(self, rate_hz=16_000, channels=1):
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")
        self._home, self._rate_hz, self._channels = Path(self._folder.name), rate_hz, channels
        self.environment = {
            "PULSE_SERVER": f"unix:{self._home}/socket",
            "PULSE_COOKIE": str(self._home / "cookie"),
            "ALSA_CONFIG_PATH": str(self._home / "alsa.conf"),
        }
        self._private = {
            **os.environ,
            **self.environment,
            **dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(self._home)),
            **dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), f"unix:path={self._home}/none"),
        }
        self.name("default")
        self._player, self._looping, self._lock = None, None, threading.Lock()
        self.restart()

    def name(self, *names):
        """The ALSA devices through which it can be heard."""
        device = 'type pulse device "mic.monitor"'
        (self._home / "alsa.conf").write_text("".join(f"pcm.{name} {{ {device} }}\n" for name in names))

    def restart(self):
        sink = f"sink_name=mic rate={self._rate_hz} channels={self._channels} format=s16le norewinds=1"
        protocol = f"module-native-protocol-unix socket={self._home}/socket auth-anonymous=1"
        self._daemon = self._start("pulseaudio", *DAEMON.split(), "-L", f"module-null-sink {sink}", "-L", protocol)
        wait_for(lambda: self._start("pactl", "info").wait() == 0)

    def kill(self):
        """As if the microphone were unplugged."""
        self.silence()
        self._daemon.kill()
        self._daemon.wait()

    def play(self, clip, rate_hz=16_000, loop=False):
        """A file, or samples with full scale at 1, in the background and in place of what was playing."""
        self.silence()
        if not isinstance(clip, Path):
            soundfile.write(self._home / "clip.wav", clip, rate_hz, "PCM_16")
            clip = self._home / "clip.wav"
        self._looping = looping = object()

        def run():
            while True:
                with self._lock:
                    if self._looping is not looping:
                        return
                    player = self._player = self._start("paplay", "-d", "mic", "--latency-msec=300", clip)
                if player.wait() or not loop:
                    return

        threading.Thread(target=run, daemon=True).start()

    def silence(self):
        with self._lock:
            self._looping = None
            if self._player:
                self._player.kill()
                self._player.wait()

    def _start(self, *command):
        return subprocess.Popen(command, env=self._private, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()
