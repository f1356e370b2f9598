"""From markers, ratings and label files to spans."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import sessions
from rigs.command import answer, refusal, run
from rigs.signals import START
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Mark, Rating
from wer_monitor.devices.session.conditions import Condition
from wer_monitor.models.estimate import EMOTIONS, QUADRANTS
from wer_monitor.models.modalities import Modality
from wer_monitor.offline.labels.classes import class_of, classified
from wer_monitor.offline.labels.conditions import apply
from wer_monitor.offline.labels.session import Placing, Sources, labels_of
from wer_monitor.offline.recording import Span
from wer_monitor.offline.wearable.labels import CLASSES


def brief(spans):
    return [(span.start_s, span.end_s, span.label) for span in spans]


def applied(rules, *marks):
    return apply([Condition(**rule) for rule in rules], [Mark(*mark) for mark in marks], 100.0)


def test_a_condition_lasts_until_its_marker_for_its_seconds_or_until_the_next_one():
    rules = [
        {"marker": "Task *", "until": "done", "label": "Stressed"},
        {"marker": "7", "seconds": 5, "label": "happy"},
        {"marker": "rest", "label": "calm"},
    ]
    found = applied(rules, (0, "REST"), (10, "task  one"), (20, "done"), (30, "7.0"), (40, "oops"), (50, "rest"))
    assert sorted(brief(found.spans)) == [(0, 10, "calm"), (10, 20, "stress"), (30, 35, "happiness"), (50, 100, "calm")]
    assert found.unmatched == {"oops": 1}


def test_a_button_starts_and_ends_a_condition_or_is_counted():
    presses = [(at_s, "button") for at_s in (10, 20, 30, 40, 50)]
    toggled = applied([{"marker": "button", "until": "button", "label": "a"}], *presses)
    assert brief(toggled.spans) == [(10, 20, "a"), (30, 40, "a")]
    assert "at 50 s has no 'button'" in toggled.notes[0]
    assert brief(applied([{"marker": "button#2", "until": "button#5", "label": "a"}], *presses).spans) == [
        (20, 50, "a")
    ]


def test_a_marker_from_two_streams_needs_its_stream_named():
    marks = (1, "go", "Mine@here"), (2, "go", "Theirs@there")
    with pytest.raises(MonitorError, match="another experiment"):
        applied([{"marker": "go", "label": "a"}], *marks)
    assert brief(applied([{"marker": "go", "label": "a", "stream": "mine"}], *marks).spans) == [(1, 100, "a")]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    extra = Mark(START + 10, "video start"), Rating(START + 200, START + 140, 0.5, 1.0, None, (1, 9))
    events = [*sessions.simulated(["wearable"], 400), *extra]
    return sessions.record(tmp_path_factory.mktemp("one"), events, rules=sessions.conditions("calm", "stress", "after"))


def from_file(session, text, **placing):
    (path := Path("labels.csv")).write_bytes(text.encode())
    spans = labels_of(session, session.events(), Sources([path], Placing(**placing))).spans
    return [span for span in spans if path.name in span.origin]


@pytest.mark.parametrize(
    "text",
    [
        "start,end,label\n10.5,70,calm\n80,90,anger\n",
        "\ufeffMy study\r\n\r\nOnset (s);Duration;Emotion;Notes\r\n10,5;59,5;Relaxed;\r\n;;;\r\n80;10;ANGRY;late\r\n",
        "label\tfrom\tto\ncalm\t0:00:10.5\t0:01:10\nanger\t0:01:20\t0:01:30",
        f"start,end,label\n{START + 10.5},{START + 70},calm\n{START + 80},{START + 90},anger\n",
        "start,end,label\n2023-11-14 22:13:30.5,2023-11-14 22:14:30,calm\n2023-11-14T23:14:40+01:00,90,anger\n",
        "person,start,end,label\np01,10.5,70,calm\np02,0,50,fear\nP01,80,90,anger\n",
    ],
)
def test_a_table_of_spans_is_read_however_it_was_saved(session, text):
    assert brief(from_file(session, text)) == [(10.5, 70, "calm"), (80, 90, "anger")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "no header that is known"),
        ("start,end,label\n5,2,calm\n", "line 2"),
        ("start,end,label\n1:30,2:00,calm\n", "hours or minutes"),
        ("start,end,label\n5000,6000,calm\n", "lie outside"),
        pytest.param(f"start,end,label\n1,{'9' * 5000}:00:00,calm\n", "not a number of seconds", id="endless hours"),
        ("start,end,valence\n0,9,3\n", "--scale"),
        ("start,onset,end,label\n0,1,9,calm\n", "two columns mean"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(session, text, cause):
    with pytest.raises(MonitorError, match=cause):
        from_file(session, text)


def test_ratings_in_a_table_take_its_scale_and_its_zero(session):
    (span,) = from_file(session, "start,end,valence,arousal\n0,30,5,2\n", scale=(1, 5), at="video start")
    assert (span.start_s, span.end_s, span.valence, span.arousal) == (10, 40, 1, -0.5)


FACEREADER = "Video analysis detailed log\n\nFace Model\tGeneral\nFrame rate\t1\n\nVideo Time\t{}\n"


def test_facereader_logs_count_from_the_video_and_skip_what_had_no_face(session):
    rows = ["0.1\t0.3\t0"] * 20 + ["FIND_FAILED\tFIND_FAILED\tFIND_FAILED"] * 20 + ["0\t0\t0.8"] * 20
    lines = [f"00:00:{second:02}.000\t{row}" for second, row in enumerate(rows)]
    spans = from_file(session, FACEREADER.format("Neutral\tHappy\tScared") + "\n".join(lines))
    assert brief(spans) == [(10, 30, "happiness"), (50, 69, "fear")]
    assert spans[0].shares == {"neutral": 0.25, "happiness": 0.75, "fear": 0}
    states = FACEREADER.format("Dominant Expression") + "00:00:00.000\tUnknown\n00:00:05.000\tSad\n00:00:25.000\tEND"
    assert brief(from_file(session, states, at="100s")) == [(105, 125, "sadness")]


def test_a_rating_wins_over_the_condition_that_it_lies_in(session):
    blocks = classified(labels_of(session, session.events(), Sources()).spans, Modality.WEARABLE, CLASSES)
    assert brief(blocks) == [(0, 120, "calm"), (120, 140, "stress"), (140, 200, "excitement"), (200, 300, "stress")]


def test_a_label_counts_only_for_a_class_that_it_fits():
    rated = Span(0, 1, "", arousal=0.5, valence=-0.5)
    assert class_of(rated, Modality.EEG, QUADRANTS) == "lvha"
    assert class_of(rated, Modality.EEG, ("rest", "arithmetic")) == "arithmetic"
    assert class_of(rated, Modality.VOICE, EMOTIONS) is None
    assert class_of(Span(0, 1, "", arousal=0.0, valence=0.0), Modality.WEARABLE, CLASSES) is None
    assert class_of(Span(0, 1, "coffee"), Modality.EEG, ("rest", "arithmetic")) is None


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 30), st.sampled_from(["calm", "stress"])), max_size=8))
def test_blocks_never_overlap_and_the_first_span_holds(rows):
    spans = [Span(start, start + length, label) for start, length, label in rows]
    blocks = classified(spans, Modality.WEARABLE, CLASSES)
    for second in (at + 0.5 for at in range(80)):
        first, own = ([one.label for one in some if one.start_s < second < one.end_s] for some in (spans, blocks))
        assert own == first[:1]


def test_a_table_given_afterwards_is_kept_and_replaces_the_recorded_conditions(tmp_path):
    folder = sessions.scripted(tmp_path / "sessions", seconds=310).folder
    (table := Path("conditions.csv")).write_text("Marker;Label;Seconds\nsimulated stress;fear;60\n")
    answer("label", folder, "--labels", table)
    table.unlink()
    (found,) = answer("label", folder)
    assert [(span["start_s"], span["end_s"], span["label"]) for span in found["spans"]] == [(120, 180, "fear")]
    assert found["unmatched"] == {"simulated calm": 1, "simulated recovery": 1}
    sessions.scripted(tmp_path / "sessions", seconds=5, seed=1)
    table.write_text("start,end,label\n0,4,calm\n")
    assert "which of the 2 sessions" in refusal(run("label", "sessions", "--labels", table))


def test_a_label_that_the_terminal_cannot_show_is_no_crash(session, monkeypatch):
    Path("config.yaml").write_text("wer_monitor: 1\nconditions: [{marker: video start, label: 安静}]", "utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "??" in run("label", session.folder).stdout


def test_a_rating_that_follows_at_once_corrects_the_one_before(tmp_path):
    given = ((130, 1.0), (135, -1.0), (200, 0.5))
    ratings = [Rating(START + at_s, START + at_s - 120, value, value, None, (1, 9)) for at_s, value in given]
    session = sessions.record(tmp_path, [*sessions.simulated(["wearable"], 200), *ratings])
    found = labels_of(session, session.events(), Sources())
    assert [span.arousal for span in found.spans] == [-1, 0.5]
    assert "130 s is replaced" in found.notes[0]


def test_a_session_keeps_only_its_own_rows_and_never_loses_a_replaced_file(tmp_path):
    folder = sessions.scripted(tmp_path / "sessions", seconds=20, labels=None).folder
    for label in ("calm", "fear"):
        Path("study.csv").write_text(f"Subject;From;To;Label\np01;0,5;9;{label}\np02;0;9;secret\n")
        for arguments in (("--labels", "study.csv"), ()):
            (found,) = answer("label", folder, *arguments)
            assert [(span["start_s"], span["label"]) for span in found["spans"]] == [(0.5, label)]
    kept = "".join(path.read_text() for path in (folder / "labels").iterdir())
    assert "calm" in kept
    assert "secret" not in kept
