"""An arm as a task for plain `inspect eval`, on the model that Inspect was given."""

from pathlib import Path

from inspect_ai import Task
from inspect_ai.model import get_model

from ..models.gateway import Gateway
from ..support.errors import BadInput
from ..support.settings import Settings
from .matrix import Subject
from .tasks import arm_task


def standalone_task(skill: str, arm: str, harness: str, suite: str | None) -> Task:
    if arm not in ("with_skill", "baseline"):
        raise BadInput(f"Unknown arm '{arm}'.", "Choose with_skill or baseline.")
    solver = get_model()
    grader = get_model(role="grader", default=solver)
    settings = Settings.load(model=str(solver), grader=str(grader))
    gateway = Gateway(settings)
    for model in (solver, grader):
        gateway.adopt(str(model), model)
    baseline, with_skill = Subject.load(skill, Path(suite) if suite else None, None, settings).arms(
        str(solver), harness, 1
    )
    return arm_task(baseline if arm == "baseline" else with_skill, gateway)
