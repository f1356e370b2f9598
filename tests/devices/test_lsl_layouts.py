"""What stream descriptions are taken to mean."""

import re

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from rigs.lsl_publishers import MAC, PUBLISHERS, Outlet
from wer_monitor.devices.electrodes import NAMES
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Kind
from wer_monitor.devices.lsl import finder
from wer_monitor.devices.lsl.axes import Axes
from wer_monitor.devices.lsl.checks import Checks
from wer_monitor.devices.lsl.custom import Custom
from wer_monitor.devices.lsl.inlets import Published
from wer_monitor.devices.lsl.publishers import Description, layouts

AMP = Outlet("amp", "EEG", "a1", 500, "Fp1,Cz,O2")


def converted(outlet, row, **custom):
    """By kind, what one published sample becomes."""
    found = layouts(outlet.description, [Custom(name=outlet.name, **custom)] if custom else [])
    return {layout.stream.kind: pytest.approx(layout.convert(np.array([row]))[0].tolist()) for layout in found}


@pytest.mark.parametrize(
    ("outlet", "row", "expected"),
    [
        (AMP, [1, 2, 3], {Kind.EEG: [1, 2, 3]}),
        (AMP.but(unit="V"), [1e-6, 2e-6, 3e-6], {Kind.EEG: [1, 2, 3]}),
        (AMP.but(unit="0", type="eeg"), [1e-6, 2e-6, 3e-6], {Kind.EEG: [1, 2, 3]}),
        (AMP.but(unit="µV", channels="Trig1,EEG T3-REF,ECG"), [1, 2, 3], {Kind.EEG: [2], Kind.ECG: [3]}),
        (AMP.but(channels="Cz,GSR"), [1, 2], {Kind.EEG: [1]}),
        (Outlet("Polar", "ECG", "p", 130, 1, "millivolts"), [1.5], {Kind.ECG: [1500]}),
        (Outlet("ecg", "", "p", 130, "time,ECG"), [7, 8], {Kind.ECG: [8]}),
        (Outlet("Shimmer", "GSR", "s", 128, 1, "S"), [2e-6], {Kind.EDA: [2]}),
        (Outlet("finger", "PPG", "f", 100, 1, "a.u."), [9], {Kind.PULSE: [9]}),
        (Outlet("strap", "RR", "s", 0), [800], {Kind.BEATS: [0.8]}),
        (Outlet("strap", "IBI", "s", 0), [0.8], {Kind.BEATS: [0.8]}),
        (Outlet("strap", "HR", "s", 0, "HR,RR"), [75, 800], {Kind.BEATS: [0.8]}),
        (Outlet("strap", "HR", "s", 1, "HR,RR"), [75, 800], {}),
        (Outlet("acc", "ACC", "ACC-empatica_e4", 32, 3), [64, 0, -32], {Kind.ACCELERATION: [1, 0, -0.5]}),
        (Outlet("acc", "ACC", "ACC-empatica_e4", 32, 3, "g"), [1, 0, 0], {Kind.ACCELERATION: [1, 0, 0]}),
        (Outlet("ibi", "Ibi", "IBI-empatica_e4", 2), [0.8], {}),
        (AMP.but(type="EEG-Quality"), [4, 4, 4], {}),
        (Outlet("EEG", "Markers", "m", 0), [1], {}),
        (Outlet("room", "Temperature", "r", 1, 1, "C"), [21], {}),
    ],
)
def test_a_stream_whose_metadata_suffices(outlet, row, expected):
    assert converted(outlet, row) == expected


@pytest.mark.parametrize(
    ("outlet", "cause"),
    [
        (AMP.but(channels=3), "does not say which electrodes"),
        (AMP.but(channels="ch1,ch2"), "names no electrode of the 10-10 system (its labels are 'ch1', 'ch2')"),
        (AMP.but(channels="T3,T7"), "two channels for the electrode T7"),
        (AMP.but(unit="counts"), "the unknown unit 'counts'"),
        (Outlet("skin", "EDA", "s", 128), "declares no unit"),
        (Outlet("skin", "GSR", "s", 128, 1, "kOhms"), "the unknown unit 'kOhms'"),
        (Outlet("leads", "ECG", "s", 500, 3), "offers 3 channels where 1 should be chosen"),
        (Outlet('a: "b" #c', "RR", "s", 1), "declares a regular rate"),
    ],
)
def test_a_refusal_names_the_cause_and_gives_lines_that_mend_it(outlet, cause):
    with pytest.raises(MonitorError, match=re.escape(cause)) as refusal:
        layouts(outlet.description)
    (entry,) = yaml.load(str(refusal.value).partition("lines:\n")[2], yaml.BaseLoader)["streams"]
    if "labels" in entry:
        entry["labels"] = NAMES[: outlet.description.channels]
    assert layouts(outlet.description, [Custom(**entry)])


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        (AMP.but(rate_hz=0).description, "declares no regular rate"),
        (AMP.but(rate_hz=10).description, "declares 10 Hz"),
        (Description("amp", "EEG", "", 500, 3, ("Cz",)), "3 channels but 1 labels"),
        (PUBLISHERS["openbci"][1].description, "125 channels, so it is no time series"),
        (PUBLISHERS["openbci"][1].but(channels=6).description, "choose TimeSeriesRaw"),
    ],
)
def test_what_only_the_publisher_can_mend(description, cause):
    with pytest.raises(MonitorError, match=cause):
        layouts(description)


def test_unknown_labels_are_named_and_auxiliary_ones_are_not():
    (layout,) = layouts(AMP.but(channels="Cz,Fpl,Counter,AUX1").description)
    assert layout.stream.electrodes == ("Cz",)
    assert layout.note.startswith("Leaving out 'Fpl' of")


def test_the_config_overrules_the_stream():
    wrong = AMP.but(type="misc", unit="V")
    assert converted(wrong, [1, 2, 3], kind="eeg", labels=["skip", "C3", "C4"], unit="uV") == {Kind.EEG: [2, 3]}
    assert converted(wrong, [1, 2, 3], kind="eeg", channels=["o2", "1"], unit="mV") == {Kind.EEG: [3000, 1000]}
    assert converted(PUBLISHERS["muselsl"][1], [1, 2, 3], kind="ppg", channels=["PPG2"]) == {Kind.PULSE: [2]}
    assert converted(AMP, [1, 2, 3], kind="ignore") == {}
    assert layouts(AMP.description, [Custom(name="A*", type="ecg", kind="ignore")])
    assert not layouts(AMP.description, [Custom(name="A*", type="eeg", kind="ignore")])
    with pytest.raises(MonitorError, match=r"asks for the channel '4'\. It has: Fp1, Cz, O2, the numbers 1 to 3"):
        converted(AMP, [], kind="ecg", channels=["4"])
    with pytest.raises(MonitorError, match="has 2 labels, but the stream has 3 channels"):
        converted(AMP, [], kind="eeg", labels=["C3", "C4"])


@given(st.permutations(["Fp1", "Cz", "O2", "T7", "Counter", "AUX"]))
def test_the_order_of_channels_does_not_matter(labels):
    (layout,) = layouts(AMP.but(channels=",".join(labels)).description)
    row = [[NAMES.index(label) if label in NAMES else -1 for label in labels]]
    assert [NAMES[int(value)] for value in layout.convert(np.array(row))[0]] == list(layout.stream.electrodes)
    assert len(layout.stream.electrodes) == 4


_TEXT = (
    st.sampled_from(["", "EEG", "ECG", "RR", "EDA", "acc", "Muse", "obci_eeg1", "Cz", "PPG_GRN", "V", "0"]) | st.text()
)
_TEXTS = st.lists(_TEXT, max_size=4).map(tuple)


@given(
    st.builds(
        Description, _TEXT, _TEXT, _TEXT, st.sampled_from([0, 4, 32, 250, np.nan]), st.integers(0, 4), _TEXTS, _TEXTS
    )
)
def test_any_description_gives_layouts_that_work_or_a_refusal(description):
    try:
        found = layouts(description)
    except MonitorError as error:
        assert repr(description.name) in str(error)  # noqa: PT017
        return
    assert all(one.convert(np.ones((2, description.channels))).shape == (2, one.stream.channels) for one in found)


def published(outlets, host="lab"):
    return [Published(outlet.description, host) for outlet in outlets]


def bridge(name="{}", source="{}-empatica_e4", host="lab"):
    sensors = (("acc", 32, 3), ("bvp", 64, 1), ("gsr", 4, 1), ("tmp", 4, 1))
    return published(
        [Outlet(name.format(word), word, source.format(word.upper()), *shape) for word, *shape in sensors], host
    )


@pytest.mark.parametrize(
    ("streams", "addresses"),
    [
        (bridge(), ["empatica_e4@lab"]),
        (bridge() + bridge(host="other"), ["empatica_e4@lab", "empatica_e4@other"]),
        (bridge("{}_ann", "") + bridge("{}_bob", ""), ["ann@lab", "bob@lab"]),
        (bridge(source="x{}91"), ["e4@lab"]),
        (bridge()[::3], []),
        (published(PUBLISHERS["emotibit"]), ["MD-V5-0000123@lab"]),
        (published(PUBLISHERS["muselsl"] * 2), [f"Muse/Muse{MAC}@lab"]),
        (published(PUBLISHERS["openbci"]), ["obci_eeg1@lab", "obci_eeg2@lab"]),
        (
            published([AMP, AMP.but(source_id="a2"), AMP.but(source_id="-4611686018427387904")]),
            ["amp@lab", "amp/a1@lab", "amp/a2@lab"],
        ),
    ],
)
def test_streams_are_sorted_into_devices(streams, addresses):
    assert [sender.address for sender in finder.sort(streams).devices] == addresses


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 9)), max_size=30), st.integers(0, 20))
def test_axes_are_joined_sample_by_sample_however_they_arrive(turns, missed):
    axes, next_of, joined = Axes(), [0, missed, 0], []
    for axis, count in [*turns, (0, 50), (1, 50), (2, 50)]:
        numbers = np.arange(next_of[axis], next_of[axis] + count, dtype=float)
        next_of[axis] += count
        joined += filter(None, [axes.join(axis, numbers / 25 + axis * 0.002, numbers + 1000 * axis)])
    values = np.concatenate([values for _, values in joined])
    assert values.tolist() == [[n, n + 1000, n + 2000] for n in range(missed, min(next_of))]


@pytest.mark.parametrize(
    ("true_hz", "scale", "outage_s", "message"),
    [
        (500, 1, 0, None),
        (500, 1, 30, None),
        (1000, 1, 0, "far more"),
        (25, 1, 0, "far fewer"),
        (500, 1e-6, 0, "unit: V"),
        (500, 1e6, 0, "unit: uV"),
    ],
)
def test_eeg_is_held_against_its_declared_rate_and_unit(true_hz, scale, outage_s, message):
    said, rng = [], np.random.default_rng(0)
    checks = Checks(AMP.description, layouts(AMP.description), said.append)
    for second in range(6):
        stamps = second + (second > 2) * outage_s + np.arange(true_hz) / true_hz
        trusted = checks.allow(stamps, (4200 + rng.normal(0, 20, (true_hz, 3))) * scale)
    assert trusted == (true_hz == 500)
    assert [message in text for text in said] == [True] * bool(message)
