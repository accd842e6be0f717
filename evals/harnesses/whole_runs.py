"""Caches a whole run of an agent, whose own prompts differ every time."""

import functools
import json
from collections.abc import Awaitable, Callable

from ...support.files import digest
from ..arms import Attempt, Job

DEFAULT_SECONDS = 600
Harness = Callable[[Job], Awaitable[Attempt]]


def remembered(harness: Harness) -> Harness:
    @functools.wraps(harness)
    async def run(job: Job) -> Attempt:
        setup, case = job.arm.setup, job.case
        skills = [skill.hash for skill in [*setup.competitors, *filter(None, [job.arm.skill])]]
        task = case and [
            case.files,
            [expectation.command for expectation in case.expectations if expectation.command],
        ]
        key = digest(setup.harness, setup.model, job.prompt, json.dumps([skills, task, job.epoch]))
        if isinstance(stored := job.gateway.cache.get(key), str):
            attempt = Attempt.model_validate_json(stored)
            if attempt.made_at >= job.gateway.oldest_usable:
                return attempt
        attempt = await harness(job)
        job.gateway.cache.set(key, attempt.model_dump_json())
        return attempt

    return run
