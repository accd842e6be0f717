"""An arm as a task for plain `inspect eval`, on the model that Inspect was given."""

from pathlib import Path

from inspect_ai import Task
from inspect_ai.model import get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver

from ..models.gateway import Gateway
from ..support.errors import BadInput
from ..support.settings import Settings
from .grading import vet_grader
from .matrix import Subject
from .tasks import arm_task, needs_grader


def standalone_task(skill: str, arm: str, harness: str, suite: str | None) -> Task:
    if arm not in ("with_skill", "baseline"):
        raise BadInput(f"Unknown arm '{arm}'.", "Choose with_skill or baseline.")
    measured = get_model()
    grader = get_model(role="grader", default=measured)
    settings = Settings.load(model=str(measured), grader=str(grader))
    gateway = Gateway(settings)
    for model in (measured, grader):
        gateway.adopt(str(model), model)
    baseline, with_skill = Subject.load(skill, Path(suite) if suite else None, None, settings).arms(
        str(measured), harness, 1
    )
    chosen = baseline if arm == "baseline" else with_skill

    @solver
    def vetted_grader() -> Solver:
        async def vet(state: TaskState, generate: Generate) -> TaskState:
            await vet_grader(gateway)  # from the cache, after the first sample
            return state

        return vet

    return arm_task(chosen, gateway, setup=vetted_grader() if needs_grader(chosen) else None)
