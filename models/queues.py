"""The order and the pace in which calls reach a model."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from os.path import commonprefix

import anyio

from .faults import Fault


class PrefixQueue:
    """One call at a time, and next the one that starts most like the last.

    A local server keeps the last prompt's state, so a shared beginning is not read again.
    """

    # Long enough for the caller that was just served to queue its follow-up.
    GRACE_SECONDS = 0.03

    def __init__(self) -> None:
        self._waiting: dict[asyncio.Future[None], str] = {}
        self._last = ""
        self._busy = False

    @asynccontextmanager
    async def turn(self, prompt: str) -> AsyncIterator[None]:
        called = asyncio.get_running_loop().create_future()
        self._waiting[called] = prompt
        if not self._busy:
            self._call_next_soon()
        try:
            await called
            yield
        finally:
            if self._waiting.pop(called, None) is None:
                self._call_next_soon()

    def _call_next_soon(self) -> None:
        self._busy = True
        asyncio.get_running_loop().call_later(self.GRACE_SECONDS, self._call_next)

    def _call_next(self) -> None:
        waiting = [called for called in self._waiting if not called.done()]
        if not waiting:
            self._busy = False
            return
        # These are prompts, not paths.
        called = max(
            waiting,
            key=lambda called: len(commonprefix([self._last, self._waiting[called]])),  # noqa: RUF071
        )
        self._last = self._waiting.pop(called)
        called.set_result(None)


class Pool:
    """As many calls at a time as a service takes, up to `most`.

    It doubles with each round of quick replies, halves when the service says that it is too much,
    and from then on grows by one a round.
    """

    FIRST, FEWEST = 32, 4
    # Replies from a server that queues its calls get slower, and more calls would time out.
    QUICK_SECONDS = 30

    def __init__(self, most: int) -> None:
        self._most = most
        self._slots = anyio.CapacityLimiter(min(most, self.FIRST))
        self._size = float(self._slots.total_tokens)
        self._halved_at = 0.0

    @asynccontextmanager
    async def turn(self, prompt: str) -> AsyncIterator[None]:
        async with self._slots:
            started = time.monotonic()
            try:
                yield
            except Exception as error:
                # Calls that were already on their way tell nothing about the new size.
                if Fault.of(error).is_overload and started > self._halved_at:
                    self._halved_at = time.monotonic()
                    self._resize(self._size / 2)
                raise
            is_in_demand = self._slots.statistics().tasks_waiting
            if is_in_demand and time.monotonic() - started < self.QUICK_SECONDS:
                self._resize(self._size + (1 / self._size if self._halved_at else 1))

    def _resize(self, size: float) -> None:
        self._size = min(max(size, self.FEWEST), self._most)
        self._slots.total_tokens = int(self._size)


class Pace:
    """Spaces calls evenly, to stay within a rate."""

    def __init__(self, per_minute: float | None) -> None:
        self._gap = 60 / per_minute if per_minute else 0
        # The first call waits too: the job that ran before this one may just have sent its last.
        self._next = time.monotonic() + self._gap

    async def wait(self) -> None:
        if self._gap:
            now = time.monotonic()
            mine = max(self._next, now)
            self._next = mine + self._gap
            await asyncio.sleep(mine - now)
