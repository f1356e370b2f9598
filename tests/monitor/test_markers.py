"""LSL markers, from real outlets."""

import time
from pathlib import Path

import pytest
from rigs import ordeals, sessions
from wer_monitor.devices.events import Mark


@pytest.mark.xdist_group("lsl")
def test_text_and_integer_markers_are_recorded_also_from_a_stream_that_appears_late(loopback):
    import pylsl

    def outlet(name, form):
        return pylsl.StreamOutlet(pylsl.StreamInfo(name, "Markers", 1, 0, form, name))

    early = outlet("PsychoPy", "string")
    with ordeals.counting(Path("run")) as (monitor, _):
        monitor.wait_for(early.have_consumers)
        monitor.reach(1)
        sent = time.time()
        early.push_sample(["Stroop – start"], pylsl.local_clock() - 0.5)  # noqa: RUF001
        late = outlet("Triggers", "int32")
        monitor.wait_for(late.have_consumers)
        late.push_sample([12])
        monitor.reach(monitor.records[-1]["elapsed"] + 2)
        monitor.stop()
    text, number = sessions.events_of(sessions.only(Path("run")), Mark)
    assert (text.text, number.text) == ("Stroop – start", "12")  # noqa: RUF001
    assert [one.source.partition("@")[0] for one in (text, number)] == ["PsychoPy", "Triggers"]
    assert text.time == pytest.approx(sent - 0.5, abs=0.2)
