from . import options


def status(person: options.Whose = None, pid: options.Pid = None, as_json: options.AsJson = False) -> None:
    """Show the running monitor's session, models and signals."""
    import json

    from ..control import client, replies

    found = [remote.status for remote in client.everybody(person, pid)]
    shared = {key: found[0][key] for key in ("pid", "command", "url", "websocket")}
    whole = found[0] if len(found) == 1 else shared | {"people": found}
    print(json.dumps(whole, indent=2) if as_json else "\n\n".join(map(replies.described, found)))
