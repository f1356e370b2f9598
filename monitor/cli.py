"""The `wer-monitor` command."""

import errno
import io
import os
import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from ..devices.errors import MonitorError
from .commands.baseline import baseline
from .commands.demo import demo
from .commands.devices import devices
from .commands.doctor import doctor
from .commands.evaluate import evaluate
from .commands.experiment import experiment
from .commands.export import export
from .commands.label import label
from .commands.mark import mark
from .commands.models import models
from .commands.rate import rate
from .commands.replay import replay
from .commands.report import report
from .commands.start import start
from .commands.status import status
from .commands.swap import swap
from .commands.train import train
from .targets import LOCKED

_EXTRA_OF = {
    **dict.fromkeys(("torch", "torch_geometric", "sklearn", "joblib", "psutil", "threadpoolctl"), "train"),
    "distributed": "cluster",
}
_OPEN_FILES = 10_240
"""The most that macOS grants."""

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("wer-monitor"))
        raise typer.Exit


@app.callback()
def wer_monitor(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, description="Show the version.")
    ] = False,
) -> None:
    """Live emotion estimates from wearables, EEG and voice. Research software, not a medical device."""


def _ending_cleanly(command: Callable[..., None], stops_on_request: bool) -> Callable[..., None]:
    """A user's mistake is one message and status 2. Ctrl-C and a closed pipe are the usual ways to stop a monitor."""

    @wraps(command)
    def guarded(**arguments: Any) -> None:
        from .terminal import say, show_messages

        show_messages()
        try:
            command(**arguments)
            sys.stdout.flush()
            return
        except KeyboardInterrupt:
            raise typer.Exit(0 if stops_on_request else 130) from None
        except MonitorError as error:
            say(str(error))
        except OSError as error:
            # Windows reports a closed pipe as an invalid argument.
            if error.errno in (errno.EPIPE, errno.EINVAL) and error.filename is None:
                # Or Python would try to flush again as it exits, and complain.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                if arguments.get("out") and command is replay:
                    say(f"Standard output was closed, so {arguments['out']} is incomplete.")
                return
            locked = f" {LOCKED}" * (error.errno in (errno.EACCES, errno.EBUSY))
            say(f"{error.filename or 'Reading or writing failed'}: {error.strerror or error}.{locked}")
        except ModuleNotFoundError as error:
            if error.name not in _EXTRA_OF:
                raise
            say(f'This needs {error.name}. In the project\'s folder, run: pip install ".[{_EXTRA_OF[error.name]}]"')
        raise typer.Exit(2)

    return guarded


for _command in (
    start,
    demo,
    replay,
    devices,
    doctor,
    status,
    mark,
    rate,
    baseline,
    swap,
    label,
    train,
    evaluate,
    experiment,
    models,
    report,
    export,
):
    app.command()(_ending_cleanly(_command, stops_on_request=_command in (start, demo, rate)))


def allow_many_files() -> None:
    """liblsl opens about ten for each stream. Linux usually starts a program with room for 1,024, and macOS for 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def main() -> None:
    allow_many_files()
    # Every matrix here is small, and idle BLAS threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A table holds users' text, and on Windows a pipe has the locale's code page.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # pyright: ignore[reportUnknownMemberType]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A closed terminal, unless `nohup` has asked to outlive it.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    app()
