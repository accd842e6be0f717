"""What the benchmarks share: a scratch folder, a stopwatch, and the tests' scripted models."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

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


def show(what: str, figure: str, target: str = "", is_met: bool = True) -> None:
    print(
        f"{what}: {figure}" + (f"  [{target}: {'met' if is_met else 'MISSED'}]" if target else ""),
        flush=True,
    )
