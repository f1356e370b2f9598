"""A fake BlueZ on a private D-Bus, with emulated devices in reach. bleak's real Linux back end talks to it."""
# ruff: noqa: F821, F722, UP037  (dbus-fast reads D-Bus signatures from string annotations.)

import asyncio
import itertools
import subprocess
import tempfile
import threading
from pathlib import Path

from dbus_fast import DBusError, PropertyAccess
from dbus_fast.aio import MessageBus
from dbus_fast.service import ServiceInterface, dbus_property, method
from wer_monitor.devices.ble.radio import uuid

ADAPTER = "/org/bluez/hci0"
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
    scans = 0

    @method()
    def SetDiscoveryFilter(self, _: "a{sv}"):
        pass

    @method()
    def StartDiscovery(self):
        self.scans += 1

    @method()
    def StopDiscovery(self):
        pass


Service = properties(UUID="s", Device="o")


class Characteristic(properties(UUID="s", Service="o", Flags="as", Value="ay")):
    notifying = False

    @method()
    def ReadValue(self, _: "a{sv}") -> "ay":
        return self.device.read()

    @method()
    def WriteValue(self, value: "ay", options: "a{sv}"):
        needed = "write" if options["type"].value == "request" else "write-without-response"
        if needed not in self.values["Flags"]:
            raise DBusError("org.bluez.Error.NotSupported", "Operation is not supported")
        self.device.written.append(bytes(value))
        self.device.obey(bytes(value))

    @method()
    def StartNotify(self):
        self.notifying = True

    @method()
    def StopNotify(self):
        self.notifying = False


def long(name):
    return uuid(name) if len(name) == 4 else name


class Device(
    properties(Address="s", Name="s", Alias="s", Adapter="o", UUIDs="as", RSSI="n", Connected="b", ServicesResolved="b")
):
    """`services` has the flags of each characteristic of each service. UUIDs may be short."""

    in_reach, connections = True, 0

    def __init__(self, address, name, services, advertised=()):
        super().__init__(
            "Device1", Address=address, Name=name, Alias=name, Adapter=ADAPTER, UUIDs=list(map(long, advertised)),
            RSSI=-50, Connected=False, ServicesResolved=False,
        )  # fmt: skip
        self.address, self.services = address, services
        self.characteristics, self.written, self.started = {}, [], set()

    def obey(self, command):
        """Keeps `started`: the characteristics on which it has been told to send."""

    def sends(self, characteristic, data):
        return characteristic in self.started

    @property
    def streaming(self):
        return bool(self.started)

    def notify(self, characteristic, data):
        if (one := self.characteristics[characteristic]).notifying:
            one.change(Value=data)

    @method()
    def Connect(self):
        self.connections += 1
        self.change(Connected=True, ServicesResolved=True)

    @method()
    def Disconnect(self):
        asyncio.get_running_loop().call_later(0.02, self.lose_link)

    def lose_link(self):
        self.started = set()
        for characteristic in self.characteristics.values():
            characteristic.notifying = False
        self.change(Connected=False, ServicesResolved=False)


class E4(Device):
    def __init__(self, address):
        sensors = dict.fromkeys(("3ea1", "3ea3", "3ea6", "3ea8"), "notify")
        services = {"3e70": {"3e71": "write"}, "3ea0": sensors, "3eb0": {"3eb2": "notify", "3eb3": "notify"}}
        super().__init__(address, "Empatica E4", services)

    def obey(self, command):
        self.started = set(self.characteristics) if command[0] == 1 else set()


class BlueZ:
    """Takes devices, or the addresses of E4 bands. Packets are (seconds since the start, characteristic, bytes)."""

    def __init__(self, *devices):
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")
        path, config = Path(self._folder.name, "bus"), Path(self._folder.name, "bus.conf")
        config.write_text(BUS.format(path))
        self.address = f"unix:path={path}"
        self._daemon = subprocess.Popen(
            ["dbus-daemon", f"--config-file={config}", "--nofork", "--nopidfile", "--print-address"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        # Its socket exists a moment before it listens.
        with self._daemon.stdout as printed:
            assert printed.readline()
        devices = [E4(device) if isinstance(device, str) else device for device in devices]
        self.bands = {device.address: device for device in devices}
        self.adapter = Adapter("Adapter1", Powered=True, Roles=["central"])
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._wait(self._serve())

    def _wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    async def _serve(self):
        self._bus = bus = await MessageBus(self.address).connect()
        bus.export(ADAPTER, self.adapter)
        for address, device in self.bands.items():
            path, handles = f"{ADAPTER}/dev_{address.replace(':', '_')}", itertools.count(1)
            bus.export(path, device)
            for service, characteristics in device.services.items():
                parent = f"{path}/service{next(handles):04x}"
                bus.export(parent, Service("GattService1", UUID=long(service), Device=path))
                for name, flags in characteristics.items():
                    one = Characteristic(
                        "GattCharacteristic1", UUID=long(name), Service=parent, Flags=flags.split(), Value=b""
                    )
                    one.device, device.characteristics[name] = device, one
                    bus.export(f"{parent}/char{next(handles):04x}", one)
        await bus.request_name("org.bluez")
        self._tasks = [asyncio.create_task(self._advertise())]

    async def _advertise(self):
        while True:
            for device in self.bands.values():
                if device.in_reach and not device.values["Connected"]:
                    device.change(RSSI=-50)
            await asyncio.sleep(0.05)

    def notify(self, address, packets):
        """Sends them as fast as the bus takes them, to a client that must be listening."""

        async def emit():
            for _, characteristic, data in packets:
                assert self.bands[address].characteristics[characteristic].notifying
                self.bands[address].notify(characteristic, data)
                await asyncio.sleep(0.001)

        self._wait(emit())

    def play(self, address, packets, speed=1):
        """Sends them at their times, in the background. What the device has not been asked for just then is lost."""

        async def emit():
            device, start = self.bands[address], self._loop.time()
            for seconds, characteristic, data in packets:
                await asyncio.sleep(start + seconds / speed - self._loop.time())
                if device.sends(characteristic, data):
                    device.notify(characteristic, data)

        self._loop.call_soon_threadsafe(lambda: self._tasks.append(self._loop.create_task(emit())))

    def drop(self, address):
        async def lose():
            self.bands[address].lose_link()

        self._wait(lose())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        async def stop():
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)
            self._bus.disconnect()

        self._wait(stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._daemon.terminate()
        self._daemon.wait()
        self._folder.cleanup()
