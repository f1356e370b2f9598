"""A monitor's replies, in words."""

from typing import Any

from ..terminal import printable, say


def noted(what: str, reply: dict[str, Any]) -> None:
    when = "before the first sample" if reply["elapsed"] is None else f"at {reply['elapsed']:g} s"
    say(f"{what} {when}." if reply["stored"] else f"{what} {when}, but it is NOT STORED: the monitor is not recording.")


def swapped(reply: dict[str, Any]) -> None:
    old, new = reply["old"], reply["new"]
    say(f"{new} is running already." if old == new else f"{new} has taken over from {old}.")
    if reply["doubt"]:
        say(reply["doubt"])


def described(status: dict[str, Any]) -> str:
    minutes, seconds = divmod(int(status["elapsed"]), 60)
    stopped = status["recording_stopped"] and f"   RECORDING HAS STOPPED: {status['recording_stopped']}"
    rows = {
        "person": status["person"],
        "monitor": f"{status['command']}, process {status['pid']}, {minutes}:{seconds:02} of signal",
        "dashboard": status["url"],
        "their page": status["participant_url"],
        "session": f"{status['session'] or 'not recording'}{stopped or ''}",
    }
    for modality, reading in status["estimate"]["modalities"].items():
        state = ": ".join(filter(None, (reading["status"].replace("_", " "), reading["reason"])))
        rows[modality] = f"{status['models'][modality]}   quality {reading['quality']:.2f}   {state}"
    rows |= {"rollback": status["rollback"], "prompt": status["prompt"] and status["prompt"]["text"]}
    return printable("\n".join(f"{name:<12}{text}" for name, text in rows.items() if text))
