from . import options


def status(person: options.Whose = None, pid: options.Pid = None, as_json: options.AsJson = False) -> None:
    """Show the running monitor's session, models and signals."""
    import json

    from ..control import client, replies

    found = client.find(person, pid).status
    print(json.dumps(found, indent=2) if as_json else replies.described(found))
