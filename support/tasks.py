"""Running coroutines side by side."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar

from .progress import Stage

T = TypeVar("T")


async def together(jobs: Iterable[Awaitable[T]], stage: str = "") -> list[T]:
    """The results in order.

    After a failure the others still finish, so that no paid call is lost.
    """
    jobs = list(jobs)
    counter = Stage(stage, len(jobs)) if stage else None

    async def counted(job: Awaitable[T]) -> T:
        result = await job
        if counter:
            counter.advance()
        return result

    finished: list[T] = []
    for result in await asyncio.gather(*map(counted, jobs), return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        finished.append(result)
    return finished
