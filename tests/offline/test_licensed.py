"""K-EmoPhone, AMIGOS, DEAP and DREAMER, on generated files in their layouts. No real file of theirs was at hand."""

from pathlib import Path

import numpy as np
import pandas
import pytest
import scipy.io
import scipy.signal
from rigs import licensed, signals
from rigs.lab import by_name, recipe
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Chunk, Kind
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.offline import datasets, descriptors, skipping
from wer_monitor.offline.datasets import amigos, k_emophone, videos
from wer_monitor.offline.datasets.sessions import Reading

QUADRANT_OF = dict(zip(licensed.CORNERS, ("hvha", "lvha", "hvla", "lvla"), strict=True))


@pytest.mark.parametrize(
    ("name", "ratings", "first_s", "kinds"),
    [
        ("deap", "self", 3, {Kind.PULSE}),
        ("dreamer", "self", 55, {Kind.ECG}),
        ("amigos", "self", 5, {Kind.ECG, Kind.EDA}),
        ("amigos", "external", 5, {Kind.ECG, Kind.EDA}),
    ],
)
def test_ratings_land_on_their_trials_with_the_axes_the_right_way_round(name, ratings, first_s, kinds):
    (recording,) = datasets.load([getattr(licensed, name)(Path(name), 1)], "eeg", Reading(ratings=ratings))
    assert sorted(span.label for span in recording.spans) == sorted(QUADRANT_OF.values())
    for span in recording.spans:
        (part,) = filter(
            None, (one.between(span.start_s, span.end_s) for one in recording.chunks if one.stream.electrodes)
        )
        power = scipy.signal.welch(part.values.T, 128, nperseg=128)[1].mean(0)
        assert span.label == QUADRANT_OF[tuple(np.sign(power[[10, 24]] / power[16] - (8, 2)))]
    assert (recording.spans[0].start_s, recording.spans[0].length_s) == (first_s, 20)
    assert {chunk.stream.kind for chunk in recording.chunks} == {Kind.EEG, *kinds}
    assert all(4 < chunk.values.mean() < 6 for chunk in recording.chunks if chunk.stream.kind is Kind.EDA)
    assert (recording.baseline and recording.baseline.to_s) == (30 if name == "dreamer" else None)


def test_eeg_that_was_band_passed_as_amigoss_was_keeps_its_electrodes(data):
    raw = pandas.read_csv(next(data.glob("formats/emotiv-gameemo/*Raw*.csv")))[list(videos.EPOC)].to_numpy(float)
    passed = scipy.signal.sosfiltfilt(scipy.signal.butter(4, (4, 45), "bandpass", fs=128, output="sos"), raw, axis=0)
    found = signals.estimates(Model(BUNDLED["eeg"]), [Chunk.regular(amigos._EEG, 0, passed)])[10:]
    assert np.mean([one.modalities["eeg"].measures["good_electrodes"] for one in found]) > 12


def test_training_on_deap_and_testing_on_dreamer_finds_what_was_planted(lab):
    tested = [licensed.dreamer(Path("dreamer"), 2)]
    result = lab.evaluate("eeg", licensed.deap(Path("deap")), test=tested, task="arousal", figures=Path("figures"))
    assert (result["people"], list(result["confusion"])) == (2, ["low arousal", "high arousal"])
    assert min(result["auc"], result["logistic"]["auc"]) > 0.8
    assert {file.stem for file in Path("figures").iterdir()} == {"confusion", "reliability", "people", "graph"}


def test_graphemotionnets_six_experiments_run_on_amigos(lab):
    short = recipe("graphemotionnet", epochs=3, batch=64, learning_rate=0.01)
    result = lab.experiment(short, licensed.amigos(Path("amigos"), 8), folds="2", figures=Path("figures"))
    assert [table["title"][:2] for table in result["tables"]] == [f"{number}." for number in range(1, 7)]
    for table in result["tables"][:2]:
        assert table["rows"][0]["arousal_accuracy"] >= table["rows"][0]["accuracy"] > 0.4
    for table in result["tables"][2:]:
        rows = by_name(table)
        assert list(rows) == ["neutral", "happiness", "sadness", "anger", "all"]
        assert rows["all"]["cosine"] > rows["all"]["constant_cosine"]
        shares = [rows["all"][key] for key in ("consistent", "semi_consistent", "inconsistent")]
        assert sum(shares) == pytest.approx(1, abs=1e-3)
    plain, weighted = (by_name(result["tables"][at])["neutral"]["cosine"] for at in (2, 4))
    assert weighted < plain
    assert sum("its EEG is empty" in text for text in result["skipped"]) == 16
    assert len(list(Path("figures").glob("*.svg"))) == 6


def test_the_gcns_table_runs_on_k_emophone(lab):
    root = licensed.k_emophone(Path("k"))
    short = recipe("gcn-objectives", steps=10, labelled_nodes=32, attached=64, validation_people=2)
    short.write_text("\n".join(line for line in short.read_text().splitlines() if "bundled" not in line))
    result = lab.experiment(short, root, folds="4", task="arousal")
    rows = result["tables"][0]["rows"]
    assert [row["label_share"] for row in rows[:11]] == [1] + [0.25] * 10
    assert len({row["objective"] for row in rows[:13]}) == 13
    assert min(row["auc"] for row in rows[:13]) > 0.8
    assert (rows[0]["people"], rows[0]["windows"]) == (8, 8 * 36)
    assert result["skipped"] == ["k-emophone/P09 is left out: it has 18 scheduled answers, and the paper asks for 35."]
    assert lab.evaluate("wearable", root, task="valence", folds="2")["auc"] > 0.8
    with pytest.raises(MonitorError, match="which the monitor does not have"):
        datasets.load([root])


def test_descriptors_see_nothing_from_the_answer_on_and_name_no_app():
    times, ends = np.arange(100.0), np.array([50.0, 500.0])
    series = {"size": np.where(times < 50, 2.0, 1e6), "app": np.array(["Mail", "STILL"] * 50)}
    found = descriptors.describe("t", times, series, ends, [30], events=True)
    assert found["t.size.highest_30s"] == pytest.approx([np.arcsinh(2), np.nan], nan_ok=True)
    assert found["t.app.count_STILL_30s"] == pytest.approx([np.log(16), 0])
    assert not any("Mail" in name for name in found)


def test_k_emophones_counters_tell_no_time_and_a_stray_file_or_row_stops_nothing():
    root, rows = licensed.k_emophone(Path("k"), 2), np.arange(-3000, 12_000)
    steps = pandas.DataFrame({"timestamp": [0, *licensed.START_MS + 10_007 * rows[1:]], "totalSteps": 2 * rows})
    steps.to_csv(root / "Sensor/P01/StepCount.csv", index=False)
    (root / "Sensor/P01/._HR.csv").write_bytes(bytes(99))
    (root / "Sensor/P01/CallEvent.csv").write_text("\n")
    (view,) = k_emophone.views(root)
    assert np.ptp(view.features.values[:, np.char.startswith(view.features.names, "stepcount")], axis=0).max() == 0


def test_k_emophones_tables_give_the_same_after_a_spreadsheet_saved_them():
    root = licensed.k_emophone(Path("k"), 2)
    (before,) = k_emophone.views(root)
    for file in (root / "SubjData/EsmResponse.csv", root / "Sensor/P01/Acceleration.csv"):
        text = file.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n\r\n")
        file.write_text("Exported\n" + text.upper(), "utf-8-sig", newline="")
    (after,) = k_emophone.views(root)
    assert (after.features.names, after.labels.tolist()) == (before.features.names, before.labels.tolist())
    np.testing.assert_array_equal(after.features.values, before.features.values)
    (root / "Sensor/P01/HR.csv").write_text("timestamp,bpm\n1.56E+12,70\n1.56E+12,71\n")
    with pytest.raises(MonitorError, match=r"HR\.csv.*rounded"):
        k_emophone.views(root)


def test_a_folder_that_is_not_what_it_seems_says_what_was_expected():
    def refused(folder, **reading):
        with pytest.raises(MonitorError) as error:
            datasets.load([Path(folder)], "eeg", Reading(**reading))
        return str(error.value)

    for name, content in (("pickled/s01.dat", b"\x80"), ("cut/s01.mat", b"MATLAB 5.0"), ("other/DREAMER.mat", b"")):
        Path(name).parent.mkdir()
        Path(name).write_bytes(content)
    assert "is a pickle" in refused("pickled")
    assert "not a MATLAB file" in refused("cut")
    scipy.io.savemat("cut/s01.mat", {"data": np.ones((2, 32, 9)), "labels": np.ones((2, 4))})
    assert "is 2 x 32 x 9" in refused("cut")
    scipy.io.savemat("other/DREAMER.mat", {"DREAMER": {"Data": {"EEG": 1}}})
    assert "not laid out as published" in refused("other")
    logs = sorted((licensed.amigos(Path("amigos"), 1) / "logs").iterdir())
    logs.pop().unlink()
    with skipping.listed() as skipped:
        datasets.load([Path("amigos")], "eeg", Reading(ratings="facereader"))
    assert sum("no FaceReader log" in text for text in skipped) == 1
    for log in logs:
        log.unlink()
    assert "P1_80_face" in refused("amigos", ratings="facereader")
