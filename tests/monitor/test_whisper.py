"""Where Whisper's weights come from, through the real command and a hub on 127.0.0.1."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import soundfile
from rigs import signals
from rigs.command import records, refusal, run
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.models.voice import whisper_weights


@pytest.fixture
def angry(data):
    soundfile.write("angry.wav", signals.speech(data, "03a01Wa", "03a02Wb"), 16_000)
    return "angry.wav"


@pytest.fixture
def hub(monkeypatch, whisper_folder):
    """Serves ranges of the weights, with one bit changed while `rig.corrupt` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            content = np.fromfile(whisper_folder / "model.safetensors", np.uint8, last + 1 - first, offset=first)
            content[1000] ^= server.corrupt
            self.send_response(206)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(content.data)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.corrupt = [], False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield server
        server.shutdown()


def voice(result):
    return records(result)[2]["modalities"]["voice"]


def test_the_weights_are_downloaded_once_and_only_kept_if_their_hash_is_right(hub, angry):
    hub.corrupt = True
    result = run("replay", angry)
    assert "expected hash" in result.stderr
    assert voice(result)["model"] == Model(BUNDLED["voice-attributes"]).id
    hub.corrupt = False
    first, second = run("replay", angry), run("replay", angry)
    assert "Downloading 45 MB" in first.stderr
    assert hub.requests == [f"/openai/whisper-base/resolve/{whisper_weights.REVISION}/model.safetensors"] * 2
    assert voice(first) == voice(second)
    assert voice(first)["model"] == Model(BUNDLED["voice-whisper"]).id
    assert max(voice(first)["classes"], key=voice(first)["classes"].get) == "anger"
    assert not second.stderr


def test_the_demo_downloads_nothing(hub):
    assert list(records(run("demo", "--speed", 1000, "--duration", 5))[-1]["modalities"]) == [
        "wearable",
        "eeg",
        "voice",
    ]
    assert not hub.requests


def test_only_the_default_falls_back(angry):
    result = run("replay", angry)
    assert "Whisper's weights cannot be had" in result.stderr
    assert voice(result)["status"] == "ok"
    assert "cannot be had" in refusal(run("replay", angry, "--model", BUNDLED["voice-whisper"]))
    Path("config.yaml").write_text("wer_monitor: 1\nvoice_front_end: whisper")
    assert "cannot be had" in refusal(run("replay", angry))
    assert "Change one" in refusal(run("replay", angry, "--model", BUNDLED["voice-attributes"]))


def test_a_folder_serves_in_place_of_the_download_if_it_holds_the_right_weights(angry, whisper_folder):
    Path("config.yaml").write_text(f"wer_monitor: 1\nwhisper_folder: {whisper_folder}")
    assert voice(run("replay", angry))["model"] == Model(BUNDLED["voice-whisper"]).id
    Path("config.yaml").write_text("wer_monitor: 1\nwhisper_folder: .")
    assert "There is no model.safetensors" in refusal(run("replay", angry))
    others = {f"model.encoder.{name}": np.zeros(1, np.float32) for name in whisper_weights.SHAPES}
    safetensors.numpy.save_file(others, "model.safetensors")
    assert "other weights" in refusal(run("replay", angry))
