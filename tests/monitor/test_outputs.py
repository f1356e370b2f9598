"""OSC, LSL and the WebSocket, each with a real client, and who may use the port."""

import asyncio
import contextlib
import http.client
import json
import math
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from aiohttp import web
from rigs import receivers, sessions, signals
from rigs.command import Monitor, refusal, run, wait_for, wearable
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Mark, Rating
from wer_monitor.monitor import targets
from wer_monitor.monitor.control import client, sockets


@pytest.mark.xdist_group("lsl")
def test_each_client_receives_what_out_wrote(loopback, export):
    person, prefix = "ann/b *'", "/wer/ann%2Fb%20%2A%27"
    arguments = "replay", export, "--speed", 8, "--person", person, "--out", "out.jsonl", "--lsl"
    with receivers.Osc() as osc, Monitor(*arguments, "--osc", osc.target) as monitor:
        monitor.reach(1)
        inlet, address = receivers.Inlet("wer-monitor ann/b *\u2019"), client.find().status["websocket"]
        reader = receivers.WebSocket(address)
        with receivers.deaf(address):
            monitor.wait_for(lambda: min(len(reader.messages), len(inlet.samples)) > 5)
            monitor.reach(30)
            monitor.process.terminate()
            assert monitor.finish() == 130
        reader.thread.join()
        inlet.thread.join()
        written = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
        # The last tick may have been passed on just as the run was stopped.
        wait_for(lambda: len(osc.values(f"{prefix}/wearable/measures/temperature_c/valid")) > len(written))
    by_second = {one["elapsed"]: one for one in written}

    received = [one for one in reader.messages if one["elapsed"] in by_second]
    assert received == written[-len(received) :]

    assert (inlet.info.type(), inlet.info.desc().child_value("person")) == ("Emotion", person)
    assert all(0 <= age_s < 2 for age_s in inlet.ages_s)
    samples = [one for one in inlet.samples if one["elapsed"] in by_second]
    for sample, one in zip(samples, written[-len(samples) :], strict=True):
        expected = one["arousal"], (one["quadrants"] or {}).get("lvha"), wearable(one)["measures"]["eda_us"], None
        names = "arousal", "quadrants.lvha", "wearable.measures.eda_us", "emotions.fear"
        assert tuple(None if math.isnan(sample[name]) else sample[name] for name in names) == expected

    known = [one for one in written if one["arousal"] is not None]
    assert 0 < len(known) < len(written)
    assert osc.values(f"{prefix}/arousal")[: len(known)] == pytest.approx([one["arousal"] for one in known])
    stress = [wearable(one)["classes"]["stress"] for one in known]
    assert osc.values(f"{prefix}/wearable/classes/stress")[: len(known)] == pytest.approx(stress)
    assert osc.values(f"{prefix}/arousal/valid")[: len(written)] == [int(one in known) for one in written]
    last = {address: value for address, value, _ in osc.messages}
    assert {type(value) for address, value in last.items() if not address.endswith("/valid")} == {float}
    assert {repr(value) for address, value in last.items() if address.endswith("/valid")} == {"0"}
    assert not any(osc.values(f"{prefix}/emotions/valid"))


def test_a_client_that_never_reads_has_a_bounded_queue_and_costs_the_others_nothing(model):
    estimates = signals.estimates(model, signals.simulated(100))

    async def served():
        own, application = sockets.Sockets(), web.Application()
        application.router.add_get("/", own.estimates)
        await (runner := web.AppRunner(application)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        url = f"ws://127.0.0.1:{runner.addresses[0][1]}/"
        with await asyncio.to_thread(receivers.deaf, url):
            reader = receivers.WebSocket(url)
            await asyncio.to_thread(wait_for, lambda: len(own._clients) == 2)
            for sent in range(500, 20_001, 500):
                own.publish(estimates * 5)
                await asyncio.to_thread(wait_for, lambda sent=sent: len(reader.messages) == sent)
            assert sorted(map(len, own._queues.values())) == [0, sockets.MOST_WAITING]
            await own.end()
            await runner.cleanup()

    asyncio.run(served())


def test_without_its_token_or_from_elsewhere_nothing_is_read_or_changed(export):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = taken.getsockname()[1]
        with Monitor("replay", export, "--speed", 2, "--record", "sessions", "--port", busy) as monitor:
            monitor.reach(1)
            status = client.find().status
            owner, participant = (urlsplit(status[key]) for key in ("url", "participant_url"))

            def code(path, query, headers=(), body=None):
                with contextlib.closing(http.client.HTTPConnection(owner.netloc, timeout=20)) as connection:
                    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
                    upgrade = upgrade | {"Sec-WebSocket-Key": "A" * 22 + "=="} if path in ("feed", "estimates") else {}
                    connection.request("POST" if body else "GET", f"/{path}?{query}", body, upgrade | dict(headers))
                    return connection.getresponse().status

            asked = [("", None), ("page.css", None), ("feed", None), ("estimates", None), ("people", "{}")]
            asked += [("mark", '{"text": "x"}'), ("rate", '{"valence": 1}')]
            strangers = [("", {}), ("token=x", {}), (owner.query, {"Host": f"a.test:{owner.port}"})]
            strangers += [
                (owner.query, {"Origin": one}) for one in ("null", "http://a.test", f"http://127.0.0.1:{busy}")
            ]
            assert {code(path, *stranger, body) for path, body in asked for stranger in strangers} == {403}
            assert [code(path, participant.query, (), body) for path, body in asked[:-1]] == [
                200,
                200,
                101,
                404,
                404,
                404,
            ]
            assert [code(path, owner.query, (), body) for path, body in asked[:-2]] == [200, 200, 101, 101, 200]
            assert code("../pages.py", owner.query) == 404
            assert code("mark", owner.query, (), " " * 2**17) == 413
            assert code("", owner.query, {"X": "x" * 20_000}) == 400
            monitor.process.terminate()
            assert monitor.finish() == 130
    assert f"Port {busy} is in use" in monitor.said
    session = sessions.only(Path("sessions"))
    assert [one.text for one in sessions.events_of(session, Mark)] in ([], ["button"])
    assert not sessions.events_of(session, Rating)


def test_a_wrong_osc_address_and_a_locked_file_are_messages(monkeypatch):
    assert "not HOST:PORT" in refusal(run("demo", "--osc", "127.0.0.1"))

    def locked(*_):
        """As Windows answers while a spreadsheet has the file open."""
        raise PermissionError(13, "Permission denied")

    (file := Path("out.csv")).write_text("kept")
    monkeypatch.setattr(Path, "open", locked)
    with pytest.raises(MonitorError, match=r"out\.csv cannot be replaced.*another program has it open"):
        targets.check_file(file, [".csv"], overwrite=True)
