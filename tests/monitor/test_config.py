import re
from pathlib import Path

import pytest
from wer_monitor.devices.errors import MonitorError
from wer_monitor.monitor.config import Config, Route, load

ROOT = Path(__file__).parents[2]


def loaded(text):
    Path("config.yaml").write_bytes(text.encode())
    return load(None)


def test_the_example_holds_the_defaults_and_its_comments_are_valid():
    assert load(ROOT / "config.yaml") == Config(profile="empatica")
    uncommented = loaded(re.sub(r"(?m)^# (?=\s*[\w-]+:)", "", (ROOT / "config.yaml").read_text()))
    assert uncommented.routes(["bluetooth-only"]) == [Route.E4_BLE]
    assert uncommented.routes([]) == list(Route)


def test_another_programs_config_is_left_alone():
    assert loaded("rate_hz: [broken") == Config()


def test_as_people_type_it():
    config = loaded("\ufeffWER_Monitor: 1\r\n\r\nDevice: CPU\r\nperson: 010\r\nsource: 11:22:33:44:55:56\r\nmodel:\r\n")
    assert config == Config(device="cpu", person="010", source="11:22:33:44:55:56")


def test_a_model_path_counts_from_the_file(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/c.yaml").write_text("model: m.onnx")
    assert load(Path("study/c.yaml")).model == Path("study/m.onnx")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("devise: cpu", "'devise' is not a key. The keys are: wer_monitor, profile, rate_hz, device"),
        ("device: gpu", "'device' is 'gpu', but should be 'auto', 'cuda' or 'cpu'"),
        ("rate_hz: 50", "'rate_hz' is '50', but should be a whole number from 1 to 10"),
        (
            "profiles: {mine: {routes: [usb]}}",
            "'profiles.mine.routes.0' is 'usb', but should be 'e4-lsl', 'e4-server' or",
        ),
        ("profiles: {mine: {route: [e4-ble]}}", "'profiles.mine.route' is not a key. The keys are: routes"),
        ("device: cpu\ndevice: cuda", "line 3: 'device' is set twice"),
        ("device: [cpu", "not valid YAML"),
        ("profiles: &a {x: *a}", "nested this deeply"),
    ],
)
def test_a_mistake_names_the_key_and_the_choices(line, message):
    with pytest.raises(MonitorError, match=re.escape(message)):
        loaded(f"wer_monitor: 1\n{line}\n")
