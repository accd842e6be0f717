"""How long work reports on itself. It is silent unless a caller listens."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Listener(Protocol):
    def note(self, text: str) -> None: ...
    def step(self, stage: str, done: int, total: int) -> None: ...
    def spent(self, tokens: int, cost: float | None) -> None: ...


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def note(text: str) -> None:
    if listener := _listener.get():
        listener.note(text)


def step(stage: str, done: int, total: int) -> None:
    if listener := _listener.get():
        listener.step(stage, done, total)


def spent(tokens: int, cost: float | None) -> None:
    if listener := _listener.get():
        listener.spent(tokens, cost)


class Stage:
    """A counted piece of work."""

    def __init__(self, name: str, total: int) -> None:
        self.name, self.total, self.done = name, total, 0
        if total:
            step(name, 0, total)

    def advance(self) -> None:
        self.done += 1
        step(self.name, self.done, self.total)
