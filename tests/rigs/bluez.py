"""A fake BlueZ on a private D-Bus, with E4 bands in reach. bleak's real Linux back end talks to it."""
# ruff: noqa: F821, F722  (dbus-fast reads D-Bus signatures from string annotations.)

import asyncio
import subprocess
import tempfile
import threading
from pathlib import Path

from dbus_fast import PropertyAccess
from dbus_fast.aio import MessageBus
from dbus_fast.service import ServiceInterface, dbus_property, method
from wer_monitor.devices.ble.radio import uuid

from rigs.command import wait_for

ADAPTER = "/org/bluez/hci0"
SERVICES = {"3e70": ["3e71"], "3ea0": ["3ea1", "3ea3", "3ea6", "3ea8"], "3eb0": ["3eb2", "3eb3"]}
BUS = """<busconfig><listen>unix:path={}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
</policy></busconfig>"""


def properties(**signatures):
    """A base class with read-only D-Bus properties that are kept in `values`."""

    def getter(name, signature):
        def get(self):
            return self.values[name]

        get.__name__, get.__annotations__ = name, {"return": signature}
        return dbus_property(PropertyAccess.READ)(get)

    def initialise(self, interface, **values):
        ServiceInterface.__init__(self, f"org.bluez.{interface}")
        self.values = values

    def change(self, **values):
        self.values.update(values)
        self.emit_properties_changed(values)

    members = {name: getter(name, signature) for name, signature in signatures.items()}
    return type("Properties", (ServiceInterface,), {"__init__": initialise, "change": change, **members})


class Adapter(properties(Powered="b", Roles="as")):
    @method()
    def SetDiscoveryFilter(self, _: "a{sv}"):
        pass

    @method()
    def StartDiscovery(self):
        pass

    @method()
    def StopDiscovery(self):
        pass


Service = properties(UUID="s", Device="o")


class Characteristic(properties(UUID="s", Service="o", Flags="as", Value="ay")):
    notifying = False

    @method()
    def WriteValue(self, value: "ay", _: "a{sv}"):
        self.band.written.append(bytes(value))
        self.band.streaming = value[0] == 1

    @method()
    def StartNotify(self):
        self.notifying = True

    @method()
    def StopNotify(self):
        self.notifying = False


class Band(
    properties(Address="s", Name="s", Alias="s", Adapter="o", UUIDs="as", RSSI="n", Connected="b", ServicesResolved="b")
):
    streaming, in_reach = False, True

    @method()
    def Connect(self):
        self.change(Connected=True, ServicesResolved=True)

    @method()
    def Disconnect(self):
        asyncio.get_running_loop().call_later(0.02, self.lose_link)

    def lose_link(self):
        self.streaming = False
        for characteristic in self.characteristics.values():
            characteristic.notifying = False
        self.change(Connected=False, ServicesResolved=False)


class BlueZ:
    def __init__(self, *addresses):
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")
        path, config = Path(self._folder.name, "bus"), Path(self._folder.name, "bus.conf")
        config.write_text(BUS.format(path))
        self.address = f"unix:path={path}"
        self._daemon = subprocess.Popen(
            ["dbus-daemon", f"--config-file={config}", "--nofork", "--nopidfile"], stderr=subprocess.DEVNULL
        )
        wait_for(path.exists)
        self.bands = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._wait(self._serve(addresses))

    def _wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(10)

    async def _serve(self, addresses):
        self._bus = bus = await MessageBus(self.address).connect()
        bus.export(ADAPTER, Adapter("Adapter1", Powered=True, Roles=["central"]))
        for address in addresses:
            path = f"{ADAPTER}/dev_{address.replace(':', '_')}"
            band = self.bands[address] = Band(
                "Device1", Address=address, Name="Empatica E4", Alias="Empatica E4", Adapter=ADAPTER, UUIDs=[],
                RSSI=-50, Connected=False, ServicesResolved=False,
            )  # fmt: skip
            band.characteristics, band.written = {}, []
            bus.export(path, band)
            for service, shorts in SERVICES.items():
                parent = f"{path}/service{service}"
                bus.export(parent, Service("GattService1", UUID=uuid(service), Device=path))
                for short in shorts:
                    flags = ["write"] if short == "3e71" else ["notify"]
                    one = Characteristic(
                        "GattCharacteristic1", UUID=uuid(short), Service=parent, Flags=flags, Value=b""
                    )
                    one.band, band.characteristics[short] = band, one
                    bus.export(f"{parent}/char{short}", one)
        await bus.request_name("org.bluez")
        self._advertising = asyncio.create_task(self._advertise())

    async def _advertise(self):
        while True:
            for band in self.bands.values():
                if band.in_reach and not band.values["Connected"]:
                    band.change(RSSI=-50)
            await asyncio.sleep(0.05)

    def notify(self, address, packets):
        async def emit():
            for _, short, data in packets:
                characteristic = self.bands[address].characteristics[short]
                assert characteristic.notifying
                characteristic.change(Value=data)
                await asyncio.sleep(0.001)

        self._wait(emit())

    def drop(self, address):
        self._loop.call_soon_threadsafe(self.bands[address].lose_link)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        async def stop():
            self._advertising.cancel()
            self._bus.disconnect()

        self._wait(stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._daemon.terminate()
        self._daemon.wait()
        self._folder.cleanup()
