"""Google's managed agent, with the skill mounted into its remote sandbox."""

import asyncio
import time
from typing import Any

from google import genai

from ...models.choice import gemini_is_configured
from ...models.faults import Fault, ModelFault
from ...models.gateway import ATTEMPTS
from ...models.spend import Spent
from ...support.errors import Unavailable
from ..arms import Attempt, Job
from .whole_runs import DEFAULT_SECONDS, remembered

AGENT = "antigravity-preview-09-2026"
POLL_SECONDS = 2
TYPICAL_TOKENS = 50_000


def _sources(job: Job) -> list[dict[str, str]]:
    """Inline sources are text, so a skill's binary assets stay behind."""
    return [
        {
            "type": "inline",
            "target": f".agents/skills/{skill.name}/{'SKILL.md' if name == skill.main else name}",
            "content": data.decode(errors="replace"),
        }
        for skill in [*job.arm.setup.competitors, *filter(None, [job.arm.skill])]
        for name, data in skill.files.items()
        if b"\0" not in data
    ]


async def _patiently(job: Job, call: Any, **arguments: Any) -> Any:
    attempt = 0
    while True:
        attempt += 1
        await job.gateway.pace.wait()
        try:
            return await call(**arguments)
        except Exception as error:  # the SDK has no public base class for its errors
            fault = Fault.of(error)
        if fatal := fault.fatal(f"google/{AGENT}"):
            raise fatal
        if not fault.is_transient or attempt >= ATTEMPTS:
            raise ModelFault(f"{AGENT} failed: {fault.said}.")
        await asyncio.sleep(fault.pause(attempt))


@remembered
async def interact(job: Job) -> Attempt:
    if not gemini_is_configured():
        raise Unavailable("The antigravity harness runs at Google.", "Set GEMINI_API_KEY.")
    gateway, name = job.gateway, f"google/{AGENT}"
    seconds = job.arm.suite.timeout_seconds or DEFAULT_SECONDS
    async with (
        gateway.turn(job.arm.setup.model),
        gateway.budget.hold(name, len(job.prompt) // 3, TYPICAL_TOKENS),
        genai.Client().aio as client,
    ):
        if gateway.stopped:
            raise gateway.stopped
        started = time.monotonic()
        # Naming the tools and the network turns search and downloads off.
        environment = {"type": "remote", "network": "disabled", "sources": _sources(job)}
        run = await _patiently(
            job,
            client.interactions.create,
            agent=AGENT,
            input=job.prompt,
            tools=[{"type": "code_execution"}],
            environment=environment,
            background=True,
        )
        while run.status in ("queued", "in_progress"):
            if time.monotonic() - started > seconds:
                await _patiently(job, client.interactions.cancel, id=run.id)
                raise ModelFault(f"The agent did not finish in {seconds} s.")
            await asyncio.sleep(min(POLL_SECONDS, 0.1 + (time.monotonic() - started) / 2))
            run = await _patiently(job, client.interactions.get, id=run.id)
        tokens = (run.usage and run.usage.total_tokens) or 0
        read = (run.usage and run.usage.total_input_tokens) or 0
        gateway.budget.add(Spent.on(name, read, max(tokens - read, 0)))
    if run.status != "completed":
        raise ModelFault(f"The agent ended as '{run.status}'.")
    turns = 1 + sum(str(step.type).endswith("_call") for step in run.steps or [])
    return Attempt(
        text=run.output_text or "",
        loaded=bool(job.arm.skill),
        tokens=tokens,
        turns=turns,
        seconds=time.monotonic() - started,
        made_at=time.time(),
    )
