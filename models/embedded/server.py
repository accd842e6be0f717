"""Starts the embedded model's server, once per process, and shares it with child processes."""

import atexit
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

import psutil

from ...support import progress
from ...support.errors import Unavailable
from .weights import prepare

MAX_THREADS = 16


class Endpoint(NamedTuple):
    url: str
    key: str


running: dict[str, Endpoint] = {}
"""By model. A batch hands these to its worker processes."""
_starting = threading.Lock()


def endpoint(choice: str, folder: Path) -> Endpoint:
    with _starting:
        if choice not in running:
            running[choice] = _start(prepare(choice, folder))
        return running[choice]


def _start(weights: Path) -> Endpoint:
    progress.note(f"Starting the embedded model ({weights.stat().st_size / 1e9:.1f} GB).")
    key = secrets.token_urlsafe(24)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MAX_THREADS
    threads = min(max(psutil.cpu_count(logical=False) or 2, 2), allowed, MAX_THREADS)
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("serve.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
        atexit.register(process.kill)
        assert process.stdin and process.stdout
        print(
            json.dumps({"path": str(weights), "key": key, "threads": threads}),
            file=process.stdin,
            flush=True,
        )
        for line in process.stdout:
            if line.startswith("http"):
                return Endpoint(f"{line.strip()}/v1", key)
        log.seek(0)
        said = (log.read().strip().splitlines() or ["it was killed"])[-1][:200]
    raise Unavailable(
        f"The embedded model did not start: {said}.",
        f"It needs 4 GB of free memory. If {weights} is damaged, delete it.",
    )
