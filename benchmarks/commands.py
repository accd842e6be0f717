"""Times every command, through the CLI and the Python API, on a usual input and on ten times it.

The model is scripted and answers at once, so this is skillforge's own work.
"""

import itertools
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from harness import scratch, seconds

# isort: split
import acme
import skillforge
from brain import Brain
from wire import ModelServer

PAGES = 6
Step = tuple[str, Callable[[], object]]


def steps(size: int) -> dict[str, Step]:
    """By name, a command line and the same call. Each works on what those before it left."""
    names = itertools.islice(itertools.product(acme.NOUNS, "abcdefghij"), 0, None, 10 // size)
    nouns = [noun + letter for noun, letter in names][: PAGES * size]
    acme.write_docs(Path("docs"), nouns)
    acme.write_suite(acme.write_skill(Path("own/acme"), nouns), nouns)
    own, built = "own/acme", "outputs/acme"

    def changed_docs() -> None:
        for page in list(Path("docs").glob("*s.md"))[:size]:
            page.write_text(page.read_text().replace("--express", "--rush"))

    return {
        "docs": ("docs docs", lambda: skillforge.read_docs("docs")),
        "new": ("new --name acme --docs docs", lambda: skillforge.new(name="acme", docs=["docs"])),
        "lint": (f"lint {own} --docs docs", lambda: skillforge.lint(own, docs=["docs"])),
        "eval": (f"eval {own}", lambda: skillforge.evaluate(own)),
        "report": (f"report {own}", lambda: skillforge.report(own)),
        "export": (
            f"export {own} --to to --force",
            lambda: skillforge.export(own, "to", force=True),
        ),
        "improve": (
            f"improve {own} --docs docs --yes --feedback Brevity",
            lambda: skillforge.improve(own, docs=["docs"], feedback="Brevity"),
        ),
        "history": (f"history {own}", lambda: skillforge.history(own)),
        "revert": (f"revert {own} 1", lambda: skillforge.revert(own, 1)),
        "": ("", changed_docs),
        "stale": (f"stale {built}", lambda: skillforge.stale(built)),
        "refresh": (f"refresh {built}", lambda: skillforge.refresh(built)),
    }


def timed(size: int, by_cli: bool) -> dict[str, float]:
    times = {}
    with scratch():
        for name, (line, call) in steps(size).items():
            shutil.rmtree("cache", ignore_errors=True)
            started = time.perf_counter()
            seconds(*line.split()) if by_cli and line else call()
            times[name] = time.perf_counter() - started
    return times


if __name__ == "__main__":
    os.environ.update(ModelServer(Brain()).environment)
    columns = [timed(size, by_cli) for by_cli in (True, False) for size in (1, 10)]
    print("| Command | CLI | CLI, 10 times | API | API, 10 times |\n|---|---|---|---|---|")
    for name in filter(None, columns[0]):
        print(f"| `{name}` |", *(f"{column[name]:.2f} |" for column in columns))
