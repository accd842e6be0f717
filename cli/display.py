"""Progress on standard error: a live display in a terminal, plain lines in a pipe."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..support import progress
from .output import plain, say

SECONDS_BETWEEN_LINES = 20


class _Lines:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._printed: dict[str, float] = {}
        self._tokens, self._cost = 0, None

    def _totals(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        tokens = f", {self._tokens:,} tokens" if self._tokens else ""
        return f"{minutes}:{seconds:02}{tokens}" + (f", ${self._cost:.2f}" if self._cost else "")

    def note(self, text: str) -> None:
        say(text, to_error=True)

    def spent(self, tokens: int, cost: float | None) -> None:
        self._tokens, self._cost = tokens, cost

    def step(self, stage: str, done: int, total: int) -> None:
        waited = time.monotonic() - self._printed.get(stage, -SECONDS_BETWEEN_LINES * 1e6)
        if waited >= SECONDS_BETWEEN_LINES or (done == total and waited > 1):
            self._printed[stage] = time.monotonic()
            self.note(f"{stage}: {done}/{total} ({self._totals()})")


class _Live(_Lines):
    def __init__(self) -> None:
        from rich.console import Console, Group
        from rich.live import Live
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
        from rich.spinner import Spinner

        super().__init__()
        self._bars = Progress(
            TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        )
        spinner = Spinner("dots")

        def render() -> Group:
            spinner.update(text=self._totals())
            return Group(self._bars, spinner)

        self.live = Live(
            get_renderable=render,
            console=Console(stderr=True),
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
        )

    def note(self, text: str) -> None:
        self.live.console.print(plain(text), markup=False, highlight=False, emoji=False)

    def step(self, stage: str, done: int, total: int) -> None:
        stage = plain(stage)
        known = [task.id for task in self._bars.tasks if task.description == stage]
        bar = known[0] if known else self._bars.add_task(stage)
        self._bars.update(bar, completed=done, total=total, visible=done < total)


class Display:
    def __init__(self) -> None:
        self.listener = _Live() if sys.stderr.isatty() else _Lines()

    def start(self) -> None:
        if isinstance(self.listener, _Live):
            self.listener.live.start()

    def stop(self) -> None:
        if isinstance(self.listener, _Live):
            self.listener.live.stop()


@contextmanager
def showing_progress() -> Iterator[Display]:
    display = Display()
    display.start()
    try:
        with progress.listening(display.listener):
            yield display
    finally:
        display.stop()
