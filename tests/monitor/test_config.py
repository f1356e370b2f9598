import re
from pathlib import Path

import pytest
from wer_monitor.devices.errors import MonitorError
from wer_monitor.monitor.config import Config, load, modalities_for
from wer_monitor.monitor.routes import Route

ROOT = Path(__file__).parents[2]


def loaded(text):
    Path("config.yaml").write_bytes(text.encode())
    return load(None)


def test_the_example_holds_the_defaults_and_its_comments_are_valid():
    assert load(ROOT / "config.yaml") == Config(profile=["empatica"])
    uncommented = loaded(re.sub(r"(?m)^# (?=[ -]*[\w-]+:)", "", (ROOT / "config.yaml").read_text()))
    assert uncommented.chosen(["bluetooth-only"])["bluetooth-only"].routes == [Route.E4_BLE]
    assert list(uncommented.chosen([])) == ["empatica"]
    assert uncommented.model_fields_set == set(Config.model_fields)


@pytest.mark.parametrize(
    ("names", "modalities"),
    [
        (["Voice", "polar", "empatica"], ["wearable", "voice"]),
        (["muse,voice"], ["eeg", "voice"]),
        (["lsl"], ["wearable", "eeg"]),
        (["cap"], ["eeg"]),
    ],
)
def test_profiles_fix_the_modalities(names, modalities):
    config = loaded("wer_monitor: 1\nprofiles: {cap: {routes: lsl, modalities: EEG}}")
    assert modalities_for(config.chosen(names).values()) == modalities


def test_a_list_of_one_needs_no_brackets():
    entry = "name: amp\n  kind: EEG\n  labels: Fp1, Cz\n  channels: 2"
    short = loaded(f"wer_monitor: 1\nprofile: muse, voice\nsource: USB, left\nstreams:\n  {entry}")
    streams = [{"name": "amp", "kind": "eeg", "labels": ["Fp1", "Cz"], "channels": ["2"]}]
    assert short == Config(profile=["muse", "voice"], source=["USB, left"], streams=streams)


def test_another_programs_config_is_left_alone():
    assert loaded("rate_hz: [broken") == Config()


def test_as_people_type_it():
    config = loaded("\ufeffWER_Monitor: 1\r\n\r\nDevice: CPU\r\nperson: 010\r\nsource: 11:22:33:44:55:56\r\nmodel:\r\n")
    assert config == Config(device="cpu", person="010", source="11:22:33:44:55:56")


def test_a_path_counts_from_the_file(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/c.yaml").write_text("model: m.onnx")
    assert load(Path("study/c.yaml")).model == [Path("study/m.onnx")]
    (tmp_path / "study/c.yaml").write_text("model: [m.onnx, ~/n.onnx]\nwhisper_folder: w")
    config = load(Path("study/c.yaml"))
    assert (config.model, config.whisper_folder) == ([Path("study/m.onnx"), Path.home() / "n.onnx"], Path("study/w"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("devise: cpu", "'devise' is not a key. The keys are: wer_monitor, profile, rate_hz, device"),
        ("device: gpu", "'device' is 'gpu', but should be 'auto', 'cuda' or 'cpu'"),
        ("rate_hz: 50", "'rate_hz' is '50', but should be a whole number from 1 to 10"),
        (
            "profiles: {mine: {routes: [usb]}}",
            "'profiles.mine.routes.1' is 'usb', but should be 'e4-lsl', 'e4-server', ",
        ),
        ("profiles: {mine: {route: [e4-ble]}}", "'profiles.mine.route' is not a key. The keys are: routes"),
        ("voice_front_end: hubert", "'voice_front_end' is 'hubert', but should be 'whisper' or 'attributes'"),
        ("voice_gate_db: 40", "'voice_gate_db' is '40', but should be a number from -100 to 0"),
        ("voice_gate_db: nan", "'voice_gate_db' is 'nan', but should be a number"),
        ("whisper_folder: [a, b]", "should be the path of one folder"),
        ("model: {eeg: m.onnx}", "should be the path of a model, or a list"),
        ("streams: [amp]", "'streams.1' is 'amp', but should hold keys"),
        ("streams: [{name: amp}]", "'streams.1.kind' is missing. It is one of: eeg, ecg"),
        ("streams: [{kind: eeg}]", "'streams.1' needs a 'name', 'type' or 'source_id'"),
        ("streams: [{name: a, kind: eeg, units: V}]", "'streams.1.units' is not a key. The keys are: name, type"),
        ("streams: [{name: a, kind: eda, unit: ohm}]", "has the unit 'ohm', but that of eda should be uS"),
        ("streams: [{name: a, kind: eeg, labels: [Fpl]}]", "has the label 'Fpl', which is no electrode"),
        ("device: cpu\ndevice: cuda", "line 3: 'device' is set twice"),
        ("device: [cpu", "not valid YAML"),
        ('"\\ud800": 1', "line 2: a backslash here makes a character that is no text"),
        ('model: "C:\\0.onnx"', "Use single quotes"),
        ('person: "\\U99999999"', "not valid YAML"),
        ("profiles: &a {x: *a}", "nested this deeply"),
    ],
)
def test_a_mistake_names_the_key_and_the_choices(line, message):
    with pytest.raises(MonitorError, match=re.escape(message)):
        loaded(f"wer_monitor: 1\n{line}\n")
