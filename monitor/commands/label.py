from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ...devices.errors import MonitorError
from . import options


def label(
    sessions: Annotated[list[Path], typer.Argument(description="Sessions, or folders of them.")],
    labels: options.Labels = None,
    at: options.At = None,
    scale: options.Scale = None,
    config: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """List a session's labelled spans and unmatched markers. A file given with --labels is kept with it."""
    from ...devices.session.reader import Session
    from ...offline.labels.session import keep, labels_of, refuse_shared
    from .. import tables
    from ..config import load
    from ..terminal import say

    sources = options.label_sources(labels, at, scale, load(config))
    if strange := [path for path in sessions if not Session.below(path)]:
        raise MonitorError(f"{strange[0]} is not a session, or a folder of them. A label file goes after --labels.")
    found = [session for path in sessions for session in Session.below(path)]
    refuse_shared(sources.files, found)
    labelled = [(session, labels_of(session, session.events(quiet=True), sources)) for session in found]
    for session, _ in labelled:
        for path in sources.files:
            say(f"Kept {keep(session, path, sources.placing)}. To take it back, delete it.")
    if as_json:
        tables.print_json(
            [
                {
                    "session": str(session.folder),
                    "person": session.manifest.person,
                    **asdict(own),
                    "unmatched": {**own.unmatched},
                }
                for session, own in labelled
            ]
        )
    else:
        for session, own in labelled:
            tables.print_spans(f"{session.folder}, of {session.manifest.person}", own.spans, own.remarks())
