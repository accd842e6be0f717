"""What Inspect loads through the `inspect_ai` entry point: a task, a model and a sandbox."""

from inspect_ai import Task, task
from inspect_ai.model import ModelAPI, modelapi
from inspect_ai.util import SandboxEnvironment, sandboxenv


@modelapi(name="embedded")
def embedded() -> type[ModelAPI]:
    from ..models.embedded.provider import EmbeddedAPI

    return EmbeddedAPI


@sandboxenv(name="bubblewrap")
def bubblewrap() -> type[SandboxEnvironment]:
    from .harnesses.bubblewrap import Bubblewrap

    return Bubblewrap


@task
def ablation(
    skill: str, arm: str = "with_skill", harness: str = "agent", suite: str | None = None
) -> Task:
    """One arm of a skill's ablation: `with_skill` or `baseline`."""
    from .standalone import standalone_task

    return standalone_task(skill, arm, harness, suite)
