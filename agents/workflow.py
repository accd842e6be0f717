"""The ADK workflows. Their nodes are the steps of a run, which holds the state."""

import logging
import warnings
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

from google.adk.agents.context import Context
from google.adk.events import Event
from google.adk.runners import InMemoryRunner
from google.adk.workflow import START, BaseNode, JoinNode, Workflow, node
from google.genai import types

T = TypeVar("T")
AGAIN, DONE = "edits", "done"


class TuningRun(Protocol):
    async def research(self, context: Context) -> str: ...
    async def examine(self, context: Context) -> str: ...
    async def write(self, context: Context) -> str: ...
    async def ablation(self, context: Context) -> str: ...
    async def critique(self, context: Context) -> bool: ...
    async def finish(self, context: Context) -> str: ...


def skill_workflow(name: str, run_of: Callable[[Context], TuningRun]) -> Workflow:
    """Researcher; examiner and writer side by side; then the ablation and the critic in a loop."""

    def step(label: str, method: str) -> BaseNode:
        async def work(ctx: Context) -> str:
            return await getattr(run_of(ctx), method)(ctx)

        return node(work, name=label, rerun_on_resume=True)

    @node(name="critic", rerun_on_resume=True)
    async def critic(ctx: Context) -> Event:
        route = AGAIN if await run_of(ctx).critique(ctx) else DONE
        return Event(output=route, route=route)  # pyright: ignore[reportCallIssue]

    researcher, ablation = step("researcher", "research"), step("ablation", "ablation")
    drafting = (step("examiner", "examine"), step("writer", "write"))
    edges: Any = [
        (START, researcher, drafting, JoinNode(name="drafted"), ablation, critic),
        (critic, {AGAIN: ablation, DONE: step("sealed_test", "finish")}),
    ]
    return Workflow(
        name=name, description="Writes a skill from docs, and measures it.", edges=edges
    )


async def run_workflow(workflow: Workflow) -> None:
    logging.getLogger("google_adk").setLevel(logging.CRITICAL)  # errors reach the caller, once
    warnings.filterwarnings("ignore", message=r"\[EXPERIMENTAL\]")
    runner = InMemoryRunner(node=workflow, app_name="skillforge")
    session = await runner.session_service.create_session(app_name="skillforge", user_id="author")
    start = types.Content(role="user", parts=[types.Part(text="Start.")])
    async for _ in runner.run_async(user_id="author", session_id=session.id, new_message=start):
        pass


async def run_step(name: str, work: Callable[[Context], Awaitable[T]]) -> T:
    """Runs work that asks agents as a workflow of one node."""
    results: list[T] = []

    async def only(ctx: Context) -> str:
        results.append(await work(ctx))
        return DONE

    await run_workflow(
        Workflow(name=name, edges=[(START, node(only, name=f"{name}_step", rerun_on_resume=True))])
    )
    return results[0]
