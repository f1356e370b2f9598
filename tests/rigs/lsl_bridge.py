"""The commonly copied E4-to-LSL bridge, with real outlets."""

import os
import secrets
import socket
from pathlib import Path

from wer_monitor.devices.events import Kind

from rigs.signals import raw

STREAMS = {
    Kind.ACCELERATION: ("acc", "ACC", 3, 32, "int32"),
    Kind.PULSE: ("bvp", "BVP", 1, 64, "float32"),
    Kind.EDA: ("gsr", "GSR", 1, 4, "float32"),
    Kind.TEMPERATURE: ("tmp", "Temp", 1, 4, "float32"),
}


def confined():
    return [name for _, name in socket.if_nameindex()] == ["lo"] and os.path.isfile(os.environ["LSLAPICFG"])  # noqa: PTH113


def untune(folder):
    """From now on liblsl searches as seldom as a user's does, and still on 127.0.0.1 alone."""
    assert confined()
    (config := folder / "lsl_api.cfg").write_text(Path(os.environ["LSLAPICFG"]).read_text().partition("[tuning]")[0])
    os.environ["LSLAPICFG"] = str(config)
    return config


class Bridge:
    def __init__(self, band="empatica_e4", kinds=tuple(STREAMS)):
        self.band, self.outlets = band, {}
        self.publish(*kinds)

    def publish(self, *kinds):
        assert confined()
        import pylsl

        for kind in kinds or STREAMS:
            # Without a band's name, like the id that pylsl makes up in each new process.
            source_id = f"{STREAMS[kind][1]}-{self.band}" if self.band else str(secrets.randbits(60))
            self.outlets[kind] = pylsl.StreamOutlet(pylsl.StreamInfo(*STREAMS[kind], source_id))

    @property
    def listened_to(self):
        return bool(self.outlets) and all(outlet.have_consumers() for outlet in self.outlets.values())

    def send(self, chunks):
        """With the recording's own Unix stamps, as the bridge passes them on."""
        for chunk in chunks:
            values = raw(chunk).astype(STREAMS[chunk.stream.kind][4])
            for time, row in zip(chunk.times.tolist(), values.tolist(), strict=True):
                self.outlets[chunk.stream.kind].push_sample(row, time)

    def drop(self):
        self.outlets.clear()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.drop()
