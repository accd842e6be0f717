"""Runs one job per skill: here, in local processes, or on Dask.

All share one budget and one rate.
"""

import asyncio
import multiprocessing
import os
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import Any

from ..models.choice import choose_roles, embedded_choice, is_embedded
from ..models.embedded import server
from ..models.gateway import Gateway
from ..models.spend import Spent
from ..support import progress
from ..support.errors import BudgetSpent, SkillforgeError, Unavailable
from ..support.secrets import scrub, without_credentials
from ..support.settings import Settings

_one_at_a_time = threading.Lock()
"""Inspect runs one evaluation per process, and a Dask worker has several threads."""


@dataclass(frozen=True)
class Job:
    work: Callable[[Any, Gateway], Awaitable[Any]]
    """Runs anywhere, so it touches no file but the cache and the logs."""
    payload: Any
    models: Mapping[str, str]
    land: Callable[[Any], None]
    """Runs here, once, with the result or the error."""


def _execute(
    work: Callable[[Any, Gateway], Awaitable[Any]],
    payload: Any,
    models: Mapping[str, str],
    settings: Settings,
    endpoints: dict[str, server.Endpoint] | None,
) -> tuple[Any, Spent]:
    """With no `endpoints` this is a cluster's worker, which has its own folders and model."""
    if endpoints is None:
        own = Settings.load()
        is_shared = "://" in (settings.log_dir or "")
        settings = settings.model_copy(
            update={
                "cache_dir": own.cache_dir,
                "log_dir": settings.log_dir if is_shared else own.log_dir,
            }
        )
    server.running.update(endpoints or {})

    async def run() -> tuple[Any, Spent]:
        async with Gateway(settings, models) as gateway:
            try:
                return await work(payload, gateway), gateway.budget.spent
            except SkillforgeError as error:
                return error, gateway.budget.spent

    with _one_at_a_time:
        return asyncio.run(run())


def _end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class _Here(Executor):
    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(fn(*args))
        except Exception as error:
            future.set_exception(error)
        return future


class _Processes(Executor):
    """A pool that outlives the crash of one of its processes."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._pool = self._fresh()

    def _fresh(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(
            self._size, multiprocessing.get_context("spawn"), _end_with_parent
        )

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        try:
            return self._pool.submit(fn, *args)
        except BrokenExecutor:
            self._pool = self._fresh()
            return self._pool.submit(fn, *args)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pool.shutdown(wait, cancel_futures=cancel_futures)


@contextmanager
def _executor(jobs: int, cluster: str | None) -> Iterator[tuple[Executor, int]]:
    if not cluster:
        with _Processes(jobs) if jobs > 1 else _Here() as executor:
            yield executor, jobs
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise Unavailable(
            "--cluster needs Dask.", "Install skillforge with its `cluster` extra."
        ) from error
    try:
        client = Client(cluster, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=30)
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"No Dask scheduler with a worker answers at {without_credentials(cluster)}.",
            "Start `dask scheduler` and `dask worker`.",
        ) from error
    with client:
        yield client.get_executor(pure=False), len(client.nthreads())  # pyright: ignore


def run_batch(
    jobs: Iterable[Job], settings: Settings, processes: int = 1, cluster: str | None = None
) -> Spent:
    """Each running job holds a share of what is left of the budget, and of the rate."""
    spent = Spent()
    with _executor(processes, cluster) as (executor, slots):
        queue: Iterable[Job] = jobs
        for width in dict.fromkeys([slots, 1]):
            running: dict[Future[Any], tuple[Job, Settings]] = {}
            starved: list[Job] = []
            waiting = iter(queue)
            while True:
                while len(running) < width and (job := next(waiting, None)):
                    share = _share(settings, spent, [held for _, held in running.values()], width)
                    endpoints = (
                        None if cluster else _shared_endpoints(job, settings) if slots > 1 else {}
                    )
                    running[
                        executor.submit(
                            _execute, job.work, job.payload, job.models, share, endpoints
                        )
                    ] = (job, share)
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    job, _ = running.pop(future)
                    result, cost = _outcome(future)
                    spent += cost
                    progress.spent(spent.tokens, spent.cost)
                    if not isinstance(result, BudgetSpent):
                        job.land(result)
                    elif width > 1:  # only its share ran out; it goes again, alone
                        starved.append(job)
                    else:
                        job.land(
                            BudgetSpent(
                                "The budget is spent (--max-cost or --max-tokens).", result.fix
                            )
                        )
            queue = starved
    return spent


def _outcome(future: Future[Any]) -> tuple[Any, Spent]:
    try:
        return future.result()
    except SkillforgeError as error:
        return error, Spent()
    except Exception as error:  # one skill's failure must not stop the others
        return Unavailable(
            f"The job failed: {type(error).__name__}: {scrub(str(error))[:200]}.", "Run again."
        ), Spent()


def _share(settings: Settings, spent: Spent, held: list[Settings], width: int) -> Settings:
    free = width - len(held)
    cost = settings.max_cost - spent.known_cost - sum(share.max_cost for share in held)
    tokens = settings.max_tokens - spent.tokens - sum(share.max_tokens for share in held)
    rate = settings.requests_per_minute
    return settings.model_copy(
        update={
            "max_cost": max(cost, 0) / free,
            "max_tokens": max(tokens, 0) // free,
            "requests_per_minute": rate and rate / width,
            "connections": max(settings.connections // width, 1),
        }
    )


def _shared_endpoints(job: Job, settings: Settings) -> dict[str, server.Endpoint]:
    for name in filter(is_embedded, astuple(choose_roles(settings, job.models))):
        server.endpoint(embedded_choice(name), settings.cache("models"))
    return dict(server.running)
