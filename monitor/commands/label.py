from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from ...devices.errors import MonitorError
from . import data_options, options

if TYPE_CHECKING:
    from ...devices.session.reader import Session


def label(
    sessions: options.Sessions,
    labels: options.Labels = None,
    at: options.At = None,
    scale: options.Scale = None,
    person: Annotated[
        str | None, typer.Option(metavar="ID", description="Say whose these sessions are, for good.")
    ] = None,
    config: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """List a session's labelled spans and unmatched markers. A file given with --labels is kept with it."""
    from ...devices.session.reader import Session
    from ...offline.labels.session import keep, labels_of, refuse_shared
    from .. import tables
    from ..config import load
    from ..terminal import say

    sources = data_options.label_sources(labels, at, scale, load(config))
    below = [(path, Session.below(path)) for path in sessions]
    if strange := [path for path, some in below if not some]:
        raise MonitorError(f"{strange[0]} is not a session, or a folder of them. A label file goes after --labels.")
    found = [session for _, some in below for session in some]
    if person:
        found = _renamed(found, person)
    refuse_shared(sources.files, found)
    labelled = [(session, labels_of(session, session.events(quiet=True), sources)) for session in found]
    for session, _ in labelled:
        for path in sources.files:
            say(keep(session, path, sources.placing))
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


def _renamed(sessions: list[Session], person: str) -> list[Session]:
    from ...devices.session.layout import checked_person, is_unnamed
    from ..terminal import say

    named = sorted(
        {session.manifest.person for session in sessions if not is_unnamed(session.manifest.person)} - {person}
    )
    if named and len(sessions) > 1:
        raise MonitorError(f"Some of these sessions are of {', '.join(named)}. To change that, give them one by one.")
    changed = {"person": checked_person(person)}
    renamed = [replace(session, manifest=session.manifest.model_copy(update=changed)) for session in sessions]
    for old, new in zip(sessions, renamed, strict=True):
        new.manifest.write(new.folder)
        say(f"{new.folder} was of {old.manifest.person}, and is now of {person}.")
    return renamed
