"""The pages in real Chromium."""

import json
import re
import signal
from pathlib import Path

from playwright.sync_api import expect
from rigs import sessions, signals
from rigs.command import Monitor
from wer_monitor.devices.events import Mark, Rating, Swap
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.monitor.control import client
from wer_monitor.monitor.dashboard.news import _electrodes

HOSTILE = "<img src=x onerror=alert(1)> & 'ü'"


def test_a_researcher_watches_marks_rates_swaps_and_takes_a_baseline(browser, tmp_path):
    other = sessions.variant("wearable", tmp_path / "other.onnx")
    Path("cut.onnx").write_bytes(other.content[:5000])
    with Monitor("demo", "--speed", 15, "--duration", 9000, "--record", "sessions", "--person", HOSTILE) as monitor:
        monitor.reach(1)
        url = client.find().status["url"]
        assert f"Dashboard: {url}" in monitor.said
        (page := browser.new_page()).goto(url)
        expect(page.locator("#arousal")).to_have_text(re.compile(r"[+−]\d\.\d\d"))
        expect(page.locator("#arousal")).not_to_have_text(page.locator("#arousal").inner_text())
        expect(page.locator("#people")).to_have_text(HOSTILE)
        expect(page.locator("#reference .ring")).to_have_count(3)
        expect(page.locator(".head .good")).to_have_count(8)
        for name in ("timeline", "traces"):
            inked = f"$('{name}').getContext('2d').getImageData(120, 20, 200, 150).data.filter(Boolean).length"
            monitor.wait_for(lambda inked=inked: page.evaluate(inked) > 500)

        page.get_by_label("Marker", exact=True).fill(HOSTILE)
        page.keyboard.press("Enter")
        expect(page.locator("#events")).to_contain_text(HOSTILE)
        page.locator("#events").focus()
        for key in ("Tab", "ArrowLeft", "ArrowLeft", "ArrowUp", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#events")).to_contain_text("rating valence -0.50, arousal +0.25")

        page.get_by_label("Rest, s").fill("60")
        page.get_by_label("Reading, s").fill("10")
        page.get_by_role("button", name="Start baseline").click()
        page.get_by_placeholder("my-model.onnx").fill("other.onnx")
        page.keyboard.press("Enter")
        expect(page.locator("#models")).to_contain_text(other.id)
        expect(page.locator("#guide")).to_have_text("Taken for wearable and eeg and voice, and kept for later runs.")

        monitor.process.send_signal(signal.SIGSTOP)
        expect(page.locator("#alarm")).to_contain_text("these values are old")
        monitor.process.send_signal(signal.SIGCONT)
        expect(page.locator("#connection")).to_contain_text("live")
        expect(page.locator("#events li", has_text=HOSTILE)).to_have_count(1)
        assert (browser.errors, page.locator("img").count()) == ([], 0)

        page.get_by_placeholder("my-model.onnx").fill("cut.onnx")
        page.keyboard.press("Enter")
        expect(page.locator("#said")).to_contain_text("cut.onnx is truncated")
        monitor.stop()
        expect(page.locator("#alarm")).to_have_text("The monitor has stopped.")
    assert all(one.startswith(url.partition("?")[0]) for one in browser.requests)
    session = sessions.only(Path("sessions"))
    assert [(one.valence, one.arousal) for one in sessions.events_of(session, Rating)] == [(-0.5, 0.25)]
    assert HOSTILE in [one.text for one in sessions.events_of(session, Mark)]
    assert sessions.events_of(session, Swap) == [Swap(other.id)]


def test_the_overview_leads_to_each_person_whose_own_page_has_prompts_and_no_estimates(browser):
    Path("config.yaml").write_text("wer_monitor: 1\nrating_scale: -3 to 3\n")
    with Monitor("demo", "--speed", 2, "--people", 2, "--record", "sessions") as monitor:
        monitor.reach(1)
        first, second = (remote.status for remote in client.everybody())
        (page := browser.new_page()).goto(first["url"])
        expect(page.locator("#overview svg.plot")).to_have_count(2)
        page.locator("#overview").get_by_role("link", name=second["person"]).click()
        expect(page.locator("#participant")).to_have_attribute("href", second["participant_url"])
        own, told = browser.new_page(), []
        own.on("websocket", lambda feed: feed.on("framereceived", lambda text: told.append(json.loads(text))))
        own.goto(second["participant_url"])
        page.get_by_role("button", name="Ask them").click()
        expect(own.locator("h1")).to_have_text("How do you feel?")
        own.get_by_role("radio", name="valence 3, arousal -3").click()
        own.get_by_role("button", name="Send").click()
        expect(own.locator("#said")).to_contain_text("Thank you")
        expect(own.locator("h1")).to_have_text("No question for now")
        assert {key for news in told for key in news} == {"person", "elapsed", "prompt", "rating_scale", "phase"}
        monitor.stop()
    assert browser.errors == []
    ratings = [sessions.events_of(sessions.only(Path(one["session"])), Rating) for one in (first, second)]
    assert [[(one.valence, one.arousal) for one in own] for own in ratings] == [[], [(1, -1)]]


def test_the_head_map_names_a_dead_electrode():
    chunk = signals.simulated_eeg(20)
    chunk.values[:, 1] = 0
    estimate = signals.estimates(Model(BUNDLED["eeg"]), [chunk])[-1]
    faults = _electrodes(estimate, [(chunk.stream, chunk.times[-1])])
    assert faults == dict.fromkeys(chunk.stream.electrodes, "") | {chunk.stream.electrodes[1]: "flat"}
