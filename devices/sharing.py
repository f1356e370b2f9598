"""Work that is done once, however many threads want it at the same time: one for each person, or each route."""

import contextlib
import threading
from collections.abc import Callable, Generator, Hashable
from concurrent.futures import Future
from contextlib import AbstractContextManager


def shared_context[T](opened: Callable[[], AbstractContextManager[T]]) -> Callable[[], AbstractContextManager[T]]:
    """The first to enter opens it, all get the same value, and the last to leave closes it."""
    lock, stack, held = threading.Lock(), contextlib.ExitStack(), list[T]()

    @contextlib.contextmanager
    def enter() -> Generator[T]:
        with lock:
            held.append(value := held[0] if held else stack.enter_context(opened()))
        try:
            yield value
        finally:
            with lock:
                held.pop()
                if not held:
                    stack.close()

    return enter


def shared_call[**P, T](work: Callable[P, T]) -> Callable[P, T]:
    """Whoever asks while a call with the same arguments is under way gets the outcome of that call."""
    under_way: dict[Hashable, Future[T]] = {}

    def call(*arguments: P.args, **named: P.kwargs) -> T:
        key, own = (arguments, *named.items()), Future[T]()
        if (outcome := under_way.setdefault(key, own)) is own:
            try:
                own.set_result(work(*arguments, **named))
            except BaseException as error:
                own.set_exception(error)
            finally:
                del under_way[key]
        return outcome.result()

    return call
