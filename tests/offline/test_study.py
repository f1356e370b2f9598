"""`report` and `export`, on sessions of simulated people."""

import base64
import gzip
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import mne
import numpy as np
import pandas
import pytest
import scipy.signal
import scipy.stats
from rigs import sessions, signals
from rigs.command import answer, told
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Chunk, Kind, Mark, Rating, Stream
from wer_monitor.devices.session.conditions import Condition
from wer_monitor.devices.session.reader import Session
from wer_monitor.devices.ticks import with_ticks
from wer_monitor.monitor import replay
from wer_monitor.offline import datasets
from wer_monitor.offline.labels.session import Placing, Sources, keep
from wer_monitor.offline.study import findings, means, visits

HOSTILE = '=HYPERLINK("x")</svg><script>$\\x$\t\x07\nü'
PEOPLE = ("p-1", "p1", "@<b>cy")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The last person has a strap and a headset too, which loses 5 s."""
    folder = tmp_path_factory.mktemp("study")
    for seed, person in enumerate(PEOPLE):
        modalities = ["wearable", "eeg"][: 1 + seed // 2]
        beats = Chunk(Stream(Kind.BEATS, 0, "simulator"), signals.START + np.arange(1.0, 20), np.ones((19, 1)))
        events = [beats] * (seed == 2) + [Mark(signals.START + 200.5, HOSTILE)]
        events.append(Rating(signals.START + 250, signals.START + 130, 0.5, -0.5, None, (1, 9)))
        for event in sessions.simulated(modalities, 400, seed):
            if isinstance(event, Chunk) and event.stream.kind is Kind.EEG and event.time == signals.START + 30:
                event = event.between(event.time + 5, np.inf)
            events.append(event)
        sessions.record(folder, events, modalities, person, sessions.conditions("calm", "stress", HOSTILE))
    return folder


def given(folder):
    return {
        one.manifest.person: [json.loads(text) for some in one.given() for text in some]
        for one in Session.below(folder)
    }


def test_a_studys_means_leave_out_crossing_windows_and_its_intervals_are_over_people(study):
    found = answer("report", study, "--out", "study.html")
    own = {
        name: [
            np.mean([one["arousal"] for one in rows if start + 60 <= one["elapsed"] <= end])
            for rows in given(study).values()
        ]
        for name, start, end in (("calm", 0, 120), ("stress", 120, 300))
    }
    for level in found["conditions"][:2]:
        values = own[level["condition"]]
        assert level["mean"] == pytest.approx(np.mean(values))
        assert level["interval"] == pytest.approx(
            np.clip(scipy.stats.ttest_1samp(values, 0).confidence_interval(), -1, 1)
        )
    paired = scipy.stats.ttest_rel(own["stress"], own["calm"]).confidence_interval()
    assert found["contrasts"][0]["interval"] == pytest.approx(np.clip(paired, -2, 2))
    locked = next(one for one in found["markers"] if (one["marker"], one["series"]) == ("simulated stress", "arousal"))
    changes = [
        rows[149]["arousal"] - np.mean([one["arousal"] for one in rows[109:120]]) for rows in given(study).values()
    ]
    assert locked["mean"][locked["seconds"].index(30)] == pytest.approx(np.mean(changes), abs=1e-4)
    assert [flag.partition(":")[0] for flag in found["flags"]] == ["Simulated signals", "Mixed modalities"]

    page = Path("study.html").read_text("utf-8")
    assert not re.search(r"<script|<b>cy|https?:", page)
    assert "640 (1.2%)" in page or "640 (1.3%)" in page
    assert all(
        rows[0]["modalities"]["wearable"]["model"] in page.partition('id="methods"')[2]
        for rows in given(study).values()
    )
    files = sorted(Path("study-figures").iterdir())
    assert [file.stem for file in files] == ["conditions", "markers", "timeline-1", "timeline-2", "timeline-3"]
    for file in files:
        assert base64.b64encode(file.read_bytes()).decode() in page
        assert not [part for part in ElementTree.parse(file).iter() if part.tag.endswith("script")]


def test_mixed_models_and_people_who_were_trained_on_are_flagged_and_nobody_counts_twice(study, data):
    def flags():
        return " ".join(findings.of(visits.read([Path("sessions")], Sources()), 10, 90).flags)

    (recording,) = datasets.load([signals.linked(data, Path("set").absolute(), "wesad/S2")])
    events = [*with_ticks(recording.chunks, 1, 150)]
    first = sessions.record(Path("sessions"), events, person="renamed")
    assert re.fullmatch(r"wearable-\w+ was trained on renamed\..*", flags())
    other = sessions.variant("wearable", Path("other.onnx"))
    told("replay", Session.below(study)[0].folder, "--model", other.path, "--record", "sessions", "--duration", 30)
    assert re.search(rf"Mixed wearable models: .*{other.id} for ", flags())
    shutil.copytree(first.folder, "sessions/copy")
    with pytest.raises(MonitorError, match="hold the same samples"):
        flags()
    first.manifest.model_copy(update={"person": "p-0123abcd"}).write(first.folder)
    with pytest.raises(MonitorError, match="had no --person"):
        flags()


def test_conditions_that_fit_no_marker_and_a_cut_are_flagged_and_a_replay_keeps_its_label_files(study):
    session = Session.below(study)[0]
    shutil.copytree(session.folder, "one")
    session.manifest.model_copy(update={"conditions": [Condition(marker="rest", label="calm")]}).write(Path("one"))
    Path("one/session.xdf").write_bytes(Path("one/session.xdf").read_bytes()[:-5000])
    found = findings.of(visits.read([Path("one")], Sources()), 10, 90)
    assert ([flag[:12] for flag in found.flags[1:]], found.conditions) == (["Cut short or", "No condition"], [])
    Path("spans.csv").write_text("session,start,end,label\none,0,100,easy\n")
    keep(Session.at(Path("one")), Path("spans.csv"), Placing())
    replay("one", record="again", duration_s=110)
    assert [block.name for block in visits.read([Path("again")], Sources())[0].blocks] == ["easy"]


def test_one_person_in_both_groups_does_not_make_a_contrast_paired():
    def group(name, people, values):
        by_person = dict(zip(people, values, strict=True))
        return findings.Level(name, "arousal", 0, None, 1, 1, by_person), means.over_units(values)

    high, low = [0.5, 0.6, 0.8, -0.1], [-0.5, -0.3, -0.4, 0.0]
    contrast = findings._contrast(group("B", "abcx", high), group("A", "defx", low), 7)
    assert contrast.interval == pytest.approx(scipy.stats.ttest_ind(high, low, equal_var=False).confidence_interval())


def test_without_conditions_each_marker_starts_one(study):
    session = Session.below(study)[0]
    shutil.copytree(session.folder, "one")
    session.manifest.model_copy(update={"conditions": []}).write(Path("one"))
    (visit,) = visits.read([Path("one")], Sources())
    assert [(block.start_s, block.end_s) for block in visit.blocks] == [
        (0, 120),
        (120, 200.5),
        (200.5, 300),
        (300, 400),
    ]
    short = replace(visit, blocks=[replace(visit.blocks[0], end_s=59)])
    assert {(level.mean, level.coverage) for level in findings.of([short], 10, 90).conditions[:2]} == {(None, None)}


@pytest.mark.parametrize("memory_s", [1, 30, 120])
def test_an_interval_over_time_covers_the_mean_of_a_drifting_signal(memory_s):
    noise = np.random.default_rng(memory_s).normal(size=(200, 2500))
    drifts = scipy.signal.lfilter(np.ones(60), [1, -np.exp(-1 / memory_s)], noise)
    intervals = [means.over_time([one[1000:1400], one[2000:2400]], 60).interval for one in drifts]
    assert 0.9 <= np.mean([low < 0 < high for low, high in intervals]) < 1


def test_the_tables_hold_what_was_given_and_no_formula(study):
    told("export", study, "--out", "all.csv")
    told("export", study, "--format", "parquet")
    table, rows = pandas.read_parquet("export/estimates.parquet"), given(study)
    for person, own in table.groupby("person"):
        np.testing.assert_array_equal(own["arousal"], np.array([one["arousal"] for one in rows[person]], float))
    inside = table[table["inside"] & (table["condition"] == "stress")]
    assert (inside["elapsed"].min(), inside["elapsed"].max()) == (180, 300)
    conditions = pandas.read_parquet("export/conditions.parquet").query(
        "condition == 'stress' and measure == 'arousal'"
    )
    assert [*conditions["mean"]] == pytest.approx([*inside.groupby("person", sort=False)["arousal"].mean()], abs=1e-6)
    assert HOSTILE in {*pandas.read_parquet("export/events.parquet")["text"]}
    np.testing.assert_array_equal(pandas.read_csv("all.csv")["eeg.arousal"], table["eeg.arousal"])
    for name in ("all", "all-events", "all-conditions"):
        cells = pandas.read_csv(f"{name}.csv", dtype=str).stack().dropna()
        assert not cells.str.match(r"\s*([=@+]|-[^\d])").any()


def test_the_bids_validator_accepts_it_and_mne_reads_the_samples_back(study):
    told("export", study, "--format", "bids", "--out", "bids")
    validator = [Path(sys.executable).with_name("bids-validator-deno"), "bids", "--recursive", "--ignoreWarnings"]
    result = subprocess.run(validator, capture_output=True, text=True, env={"DENO_NO_UPDATE_CHECK": "1", "HOME": "."})
    assert result.returncode == 0, result.stdout + result.stderr
    assert sorted(path.name for path in Path("bids").glob("sub-*")) == ["sub-bcy", "sub-p1", "sub-p1x2"]
    chunks = sessions.events_of(next(one for one in Session.below(study) if one.manifest.person == PEOPLE[2]), Chunk)
    eeg, eda = (np.vstack([one.values for one in chunks if one.stream.kind is kind]) for kind in (Kind.EEG, Kind.EDA))
    start = "bids/sub-bcy/ses-01/eeg/sub-bcy_ses-01_task-monitor"
    read = mne.io.read_raw_brainvision(f"{start}_eeg.vhdr", verbose=False).get_data().T * 1e6
    assert np.flatnonzero(np.isnan(read[:, 0])).tolist() == [*range(30 * 128, 35 * 128)]
    np.testing.assert_allclose(read[~np.isnan(read[:, 0])], eeg, atol=1e-3)
    with gzip.open(f"{start}_recording-eda_physio.tsv.gz") as file:
        np.testing.assert_array_equal(np.loadtxt(file)[:, :1], eda)
    events = pandas.read_csv(f"{start}_events.tsv", sep="\t").set_index("trial_type")
    assert events.loc[["stress", "BAD_gap"], ["onset", "duration"]].to_numpy().tolist() == [[120, 180], [30, 5]]
