"""`stale` on real drift and on large libraries; with `--cluster`, `refresh` on Dask."""

import csv
import os
import re
import shutil
import sys
import threading
from pathlib import Path

from harness import data_folder, scratch, seconds, show

# isort: split
import acme
import skillforge
from brain import Brain
from dask_cluster import dask_cluster
from wire import ModelServer

SKILLS, LATENCY = 40, 0.2


def drift(folder: Path) -> None:
    rows = list(csv.DictReader((folder / "CHANGES.tsv").read_text().splitlines(), delimiter="\t"))
    acme.write_skill(
        Path("hub"),
        [],
        extra="".join(
            f"## Task {n}\n\nUse `{row['identifier']}`.\n\n" for n, row in enumerate(rows)
        ),
    )
    flagged = {
        reason.identifier for reason in skillforge.stale("hub", docs=[folder / "new"])[0].reasons
    }
    removed, kept = (
        {row["identifier"] for row in rows if (row["status"] == "both") == wanted}
        for wanted in (False, True)
    )
    figure = (
        f"{len(flagged & removed)} of {len(removed)} removed, {len(flagged & kept)} "
        f"of {len(kept)} that remain"
    )
    show(
        "Identifiers flagged",
        figure,
        f"all and none; wrong: {flagged ^ removed or 'none'}",
        flagged == removed,
    )


def copies(source: Path, library: str, count: int) -> None:
    for number in range(count):
        shutil.copytree(source, f"{library}/{source.name}-{number}")


def staleness(docs: Path) -> None:
    seconds("new", "--name", "tool", "--docs", docs, "--out", "built", "--effort", "low")
    times = []
    for count in (150, 1500):
        copies(Path("built/tool"), f"library{count}", count)
        times.append(seconds("stale", f"library{count}", runs=2))
    show("stale on 150 skills", f"{times[0]:.1f} s", "under 3 s", times[0] < 3)
    show(
        "stale on 1,500",
        f"{times[1] / times[0]:.1f} times as long",
        "at most 12",
        times[1] <= 12 * times[0],
    )


def public_files(library: str) -> dict[Path, bytes]:
    files = [
        path
        for path in Path(library).rglob("*")
        if path.is_file() and "_internal" not in path.parts
    ]
    return {path.relative_to(library): path.read_bytes() for path in files}


def on_cluster(library: str, workers: int, kill_after: float | None = None) -> float:
    with dask_cluster(workers, threads=1) as (address, processes):
        if kill_after:
            threading.Timer(kill_after, processes[0].kill).start()
        return seconds("refresh", library, "--cluster", address, "--effort", "low", statuses=(0,))


def cluster(server: ModelServer) -> None:
    docs = acme.write_docs(Path("docs"), acme.NOUNS[:1])
    acme.write_suite(Path(), acme.NOUNS[:1])
    os.environ["SKILLFORGE_HARNESS"] = "inline"
    seconds("new", "--name", "acme", "--docs", docs, "--out", "built", "--effort", "low")
    suite = Path("built/acme/EVAL.yaml")
    suite.write_text("".join(re.split(r"(?m)^(?=  - name:)", suite.read_text())[:7]))
    copies(Path("built/acme"), "local", SKILLS)
    for main in Path("local").glob("*/SKILL.md"):
        main.write_text(main.read_text().replace("name: acme", f"name: {main.parent.name}"))
    (docs / "widgets.md").write_text(acme.page("widget").replace("--express", "--rush"))
    for name in ("workers1", "workers2", "workers4", "killed"):
        shutil.copytree("local", name)
    seconds("refresh", "local", "--effort", "low", statuses=(0,))
    server.latency = LATENCY
    took = {workers: on_cluster(f"workers{workers}", workers) for workers in (1, 2, 4)}
    for workers, time_taken in took.items():
        show(
            f"{SKILLS} skills on {workers} worker(s)",
            f"{60 * SKILLS / time_taken:.0f} skills a minute",
        )
    on_cluster("killed", 2, kill_after=took[2] / 2)
    revisions, expected = (
        {len(skillforge.history(folder)) for folder in Path(library).iterdir()}
        for library in ("killed", "local")
    )
    is_same = public_files("killed") == public_files("local") and revisions == expected
    show(
        "With a worker killed midway",
        f"revisions per skill: {revisions}",
        "the same files as a local run",
        is_same,
    )


if __name__ == "__main__":
    data, scripted = data_folder(), ModelServer(Brain())
    os.environ.update(scripted.environment)
    with scratch():
        if "--cluster" in sys.argv:
            cluster(scripted)
        else:
            drift(data / "drift/huggingface-hub")
            staleness(data / "docs/uv")
