"""A real Dask scheduler and its workers on loopback, each worker with a disk of its own."""

import contextlib
import os
import subprocess
import sys
import tempfile

from distributed import Client


@contextlib.contextmanager
def dask_cluster(workers, threads):
    """Yields the scheduler's address and the workers' processes."""
    with tempfile.TemporaryDirectory() as shared, contextlib.ExitStack() as stack:
        meeting_point = f"{shared}/scheduler.json"

        def start(role, *options):
            home = tempfile.mkdtemp(dir=shared)
            command = [sys.executable, "-m", "dask", role, "--scheduler-file", meeting_point]
            process = subprocess.Popen(
                [*command, "--host", "127.0.0.1", "--no-dashboard", *options],
                cwd=home,
                env=os.environ | {"SKILLFORGE_CACHE_DIR": home},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
        started = [
            start("worker", "--no-nanny", "--nthreads", str(threads)) for _ in range(workers)
        ]
        with Client(scheduler_file=meeting_point, timeout=60) as client:
            client.wait_for_workers(workers, timeout=120)
            address = client.scheduler.address
        yield address, started
