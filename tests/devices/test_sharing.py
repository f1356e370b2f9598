"""Work that several threads want at once."""

import contextlib
from concurrent.futures import Future, ThreadPoolExecutor

import pytest
from rigs.command import wait_for
from wer_monitor.devices import sharing


def test_a_context_is_open_from_the_first_who_enters_to_the_last_who_leaves():
    history = []

    @sharing.shared_context
    @contextlib.contextmanager
    def opened():
        history.append("opened")
        yield object()
        history.append("closed")

    with opened() as first:
        with pytest.raises(KeyError), opened() as second:
            raise KeyError
        assert (second, history) == (first, ["opened"])
    with opened() as third:
        assert third is not first
    assert history == ["opened", "closed"] * 2


@pytest.mark.parametrize("fails", [False, True])
def test_a_call_under_way_serves_whoever_asks_the_same_and_nobody_later(monkeypatch, fails):
    calls, waiting = [], []

    class Watched(Future):
        def result(self, timeout=None):
            waiting.append(self)
            return super().result(timeout)

    @sharing.shared_call
    def look(what):
        calls.append(what)
        wait_for(lambda: len(waiting) >= 2)
        if fails:
            raise KeyError(what)
        return what

    monkeypatch.setattr(sharing, "Future", Watched)
    with ThreadPoolExecutor(4) as pool:
        asked = [pool.submit(look, what) for what in "aaba"]
    assert [one.exception().args[0] if fails else one.result() for one in asked] == [*"aaba"]
    assert sorted(calls) == ["a", "b"]
    with contextlib.suppress(KeyError):
        look("a")
    assert calls.count("a") == 2
