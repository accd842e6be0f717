"""Ctrl-C. Every write is atomic and every paid call is cached, so stopping is always safe."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
SECONDS_TO_TIDY_UP = 5
pressed = threading.Event()


def _announce() -> None:
    show_cursor = b"\x1b[?25h" * sys.stderr.isatty()
    os.write(2, show_cursor + b"\nInterrupted. Run the same command to go on where it stopped.\n")


def _stop_now(*_: object) -> None:
    _announce()
    os._exit(INTERRUPTED)


def _stop_tidily(*_: object) -> None:
    """Cancels the running tasks, so that Inspect can remove its sandboxes and close its logs."""
    import asyncio
    import logging

    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        return _stop_now()
    _announce()
    pressed.set()
    logging.disable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    deadline = threading.Timer(SECONDS_TO_TIDY_UP, os._exit, [INTERRUPTED])
    deadline.daemon = True
    deadline.start()
    for task in asyncio.all_tasks(loop):
        loop.call_soon_threadsafe(task.cancel)


@contextmanager
def interruptible(at_once: bool = False) -> Iterator[None]:
    """`at_once` is for a prompt, which blocks the tasks that would be cancelled."""
    previous = signal.signal(signal.SIGINT, _stop_now if at_once else _stop_tidily)
    try:
        yield
    finally:
        if pressed.is_set():
            os._exit(INTERRUPTED)
        signal.signal(signal.SIGINT, previous)
