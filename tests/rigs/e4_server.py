"""Empatica's streaming server, on 127.0.0.1."""

import contextlib
import socket
import threading

from wer_monitor.devices.events import Kind

from rigs.signals import raw

TAGS = {Kind.PULSE: "E4_Bvp", Kind.EDA: "E4_Gsr", Kind.TEMPERATURE: "E4_Temperature", Kind.ACCELERATION: "E4_Acc"}


class Server:
    def __init__(self, bands=("9ff167",), decimal="."):
        self.bands, self.decimal = bands, decimal
        self.connected_to = []
        self.client = None
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._socket.accept()[0],), daemon=True).start()

    def _serve(self, connection):
        with connection, contextlib.suppress(OSError):
            for line in connection.makefile("rb"):
                assert line.endswith(b"\r\n")
                command, *words = line.decode().split()
                reply = "OK"
                if command == "device_list":
                    reply = " | ".join([str(len(self.bands)), *(f"{band} Empatica_E4" for band in self.bands)])
                elif command == "device_connect":
                    self.connected_to.append(words[0])
                    reply = "OK" if words[0] in self.bands else "ERR the device is not available"
                elif command == "device_subscribe":
                    reply = f"{words[0]} OK"
                elif command == "pause":
                    reply = words[0]
                connection.sendall(f"R {command} {reply}\n".encode())
                if (command, words) == ("pause", ["OFF"]):
                    self.client = connection
        if self.client is connection:
            self.client = None

    @property
    def listened_to(self):
        return self.client is not None

    def send(self, chunks):
        text = "".join(
            f"{TAGS[chunk.stream.kind]} {time:.6f} {' '.join(f'{value:.8g}' for value in row)}\r\n"
            for chunk in chunks
            for time, row in zip(chunk.times, raw(chunk), strict=True)
        )
        data = text.replace(".", self.decimal).encode()
        # In two pieces, so that lines are split between reads.
        self.client.sendall(data[:37])
        self.client.sendall(data[37:])

    def drop(self):
        client, self.client = self.client, None
        client.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()
