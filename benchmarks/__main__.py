"""Times every feature, beside its peer where it has one, and prints a line for each figure.

WER_MONITOR_DATA and WER_MONITOR_WHISPER name the folders with the datasets and with Whisper's weights.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent / "tests"
PARTS = sorted(file.stem for file in HERE.glob("*.py") if "\ndef measure(" in file.read_text("utf-8"))


def passes(part: str) -> bool:
    """Each part has a process and a folder of its own, so that it inherits no imports, memory or files."""
    print(f"\n## {part}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(HERE), str(TESTS), os.environ.get("PYTHONPATH", str(HERE))]),
            "LSLAPICFG": str(TESTS / "rigs" / "lsl_api.cfg"),
            "WER_MONITOR_HOME": str(Path(folder, "home")),
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/none",
        }
        call = f"import pathlib, timing, {part}; {part}.measure(pathlib.Path.cwd())"
        return not subprocess.call([sys.executable, "-u", "-c", call], cwd=folder, env=environment)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("tests/isolated python benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="all of them, if none is named")
    parts = parser.parse_args().parts or PARTS
    if parts != ["gpu"] and [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.error("liblsl would multicast: run this under tests/isolated, on Linux with iproute2")
    for name in ("WER_MONITOR_DATA", "WER_MONITOR_WHISPER"):
        os.environ[name] = str(Path(os.environ.get(name, name)).resolve())
    if failed := [part for part in parts if not passes(part)]:
        sys.exit(f"Failed: {', '.join(failed)}")
