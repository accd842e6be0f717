"""What the benchmarks share: a scratch folder, a stopwatch, and the tests' scripted models."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from skillforge.models.gateway import Gateway
from skillforge.models.requests import Reply, Request

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

COMMAND = str(Path(sys.executable).with_name("skillforge"))


def data_folder() -> Path:
    if len(sys.argv) < 2:
        sys.exit(f"Usage: {sys.argv[0]} DATA_FOLDER (docs/figures.md gives its layout)")
    return Path(sys.argv[1]).resolve()


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """An empty working folder, with an empty cache."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["SKILLFORGE_CACHE_DIR"] = f"{folder}/cache"
        yield Path(folder)


def seconds(*arguments: object, runs: int = 1, statuses: tuple[int, ...] = (0, 1)) -> float:
    """The best wall time of a skillforge command, start-up included."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True)
        times.append(time.perf_counter() - started)
        if done.returncode not in statuses:
            sys.exit(done.stdout[-2000:] + done.stderr[-2000:])
    return min(times)


@contextlib.contextmanager
def recorded_replies() -> Iterator[dict[str, tuple[str, Reply]]]:
    """Each distinct request's prompt file and reply, whether or not the cache had it."""
    replies, ask = {}, Gateway.ask

    async def recording(gateway: Gateway, model: str, request: Request) -> Reply:
        reply = await ask(gateway, model, request)
        replies[request.key(model)] = prompt_name(request.text), reply
        return reply

    with mock.patch.object(Gateway, "ask", recording):
        yield replies


def prompt_name(text: str) -> str:
    """The prompt file that a request was made from."""
    if text.startswith("You are a coding assistant."):
        return "choose_reference" if "the one file to read" in text else "solve"
    openings = {
        file.stem: file.read_text().split("\n")[1].partition("{")[0][:60]
        for file in Path(__file__).parent.parent.glob("*/prompts/*.md")
    }
    return next((name for name, opening in openings.items() if text.startswith(opening)), "other")


def show(what: str, figure: str, target: str = "", is_met: bool = True) -> None:
    print(
        f"{what}: {figure}" + (f"  [{target}: {'met' if is_met else 'MISSED'}]" if target else ""),
        flush=True,
    )
