"""`new` at the sizes of a hosted model, against a scripted one that takes 2 s a call."""

import os
import subprocess
import threading
import time
from pathlib import Path

import psutil
from harness import COMMAND, data_folder, scratch, seconds, show

# isort: split
from brain import Brain
from skillforge.models.spend import dollars, price
from wire import Asked, ModelServer

LATENCY, PRICED_AS = 2.0, "google/gemini-3.8-flash"


def longest_chain(arguments: list[str]) -> int:
    """Holds every call until the program can do nothing more, answers them all, and counts that."""
    brain, held, waves = Brain(), [], 0

    def in_waves(asked: Asked) -> object:
        held.append(turn := threading.Event())
        turn.wait()
        return brain(asked)

    environment = ModelServer(in_waves).environment | {"SKILLFORGE_CONNECTIONS": "1000"}
    run = psutil.Popen(
        [COMMAND, *arguments],
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while run.poll() is None:
        before = len(held), sum(run.cpu_times()[:2])
        time.sleep(0.25)
        is_idle = run.poll() is None and sum(run.cpu_times()[:2]) - before[1] < 0.03
        if is_idle and 0 < before[0] == len(held):
            waves += 1
            for _ in range(before[0]):
                held.pop(0).set()
    return waves


def main(docs: Path) -> None:
    arguments = ["new", "--name", "acme", "--docs", str(docs)]
    with scratch():
        chain = longest_chain(arguments)
    brain, written = Brain(), []

    def counted(asked: Asked) -> object:
        written.append(len(str(reply := brain(asked))) // 4)
        return reply

    server = ModelServer(counted, LATENCY)
    os.environ.update(server.environment)
    with scratch():
        took = seconds(*arguments)
    ratio, read = took / (chain * LATENCY), sum(len(asked.text) // 4 for asked in server.requests)
    show("new", f"{took:.0f} s, {len(server.requests)} calls", "under 180 s", took < 180)
    show(f"Against its longest chain of {chain} calls", f"{ratio:.2f}", "1.3", ratio <= 1.3)
    cost = dollars(price(PRICED_AS, read, sum(written)))
    show("Tokens", f"{read:,} read, {sum(written):,} written; {cost} on {PRICED_AS}")


if __name__ == "__main__":
    main(data_folder() / "docs/uv")
