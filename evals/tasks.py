"""An arm as an Inspect task, and running several at once."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from inspect_ai import Task, eval_async
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util._display import init_display_type

from ..models.faults import ModelFault
from ..models.gateway import Gateway
from ..skill_files.suite import Case, Trigger
from ..support.errors import SkillforgeError, Unavailable
from ..support.progress import Stage
from ..support.secrets import scrub
from .arms import Arm, Attempt, Job, Trial
from .grading import grade, vet_grader
from .harnesses.chat import converse
from .harnesses.choice import CHAT, MANAGED, can_run, can_trigger
from .statistics import mean

SANDBOXES_AT_ONCE = 4
Recorder = Callable[[str, int, Attempt], None]


def items_of(arm: Arm) -> dict[str, Case | Trigger]:
    """The arm's samples, by the key that its trial files them under."""
    harness = arm.setup.harness
    items: dict[str, Case | Trigger] = {
        case.name: case for case in arm.suite.cases if can_run(harness, case)
    }
    if arm.skill and can_trigger(harness) and not arm.skill.is_called_by_name:
        items |= {trigger.id: trigger for trigger in arm.suite.triggers}
    return items


def needs_grader(arm: Arm) -> bool:
    cases = [item for item in items_of(arm).values() if isinstance(item, Case)]
    return any(expectation.fact for case in cases for expectation in case.expectations)


def _harness(arm: Arm, gateway: Gateway) -> tuple[Callable[[Job], Awaitable[Attempt]], Any]:
    """The function that runs a job, and the sandbox that it needs."""
    if arm.setup.harness in CHAT:
        return converse, None
    if arm.setup.harness == MANAGED:
        from .harnesses.antigravity import interact

        return interact, None
    from .harnesses.agent_clis import drive, sandbox_for  # inspect-swe takes a second to import

    return drive, sandbox_for(arm.setup.harness)


@metric
def share(kind: str) -> Metric:
    def compute(scores: list[SampleScore]) -> float:
        return mean(
            [s.score.as_float() for s in scores if (s.sample_metadata or {}).get("kind") == kind]
        )

    return compute


def arm_task(
    arm: Arm, gateway: Gateway, record: Recorder = lambda *_: None, **options: Any
) -> Task:
    items = items_of(arm)
    run_job, sandbox = _harness(arm, gateway)
    pending: dict[tuple[str, int], Attempt] = {}

    @solver
    def skill_harness() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            key = str(state.sample_id)
            item = items[key]
            case = item if isinstance(item, Case) else None
            try:
                attempt = await run_job(Job(gateway, arm, item.prompt, case, state.epoch))
                if isinstance(item, Case):
                    attempt.met = await grade(gateway, item, attempt)
            except Exception as error:
                if isinstance(error, SkillforgeError) and not isinstance(error, ModelFault):
                    gateway.stopped = gateway.stopped or error
                message = scrub(
                    getattr(error, "cause", None) or f"{type(error).__name__}: {error}"
                )[:500]
                record(key, state.epoch, Attempt(error=message))
                raise RuntimeError(message) from None
            state.messages = attempt.messages or state.messages
            state.output = ModelOutput.from_content(arm.setup.model, attempt.text)
            attempt.messages = []
            pending[key, state.epoch] = attempt
            record(key, state.epoch, attempt)
            return state

        return solve

    @scorer(metrics=[share("case"), share("trigger")])
    def expectations() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            item, attempt = (
                items[str(state.sample_id)],
                pending.pop((str(state.sample_id), state.epoch)),
            )
            if isinstance(item, Trigger):
                return Score(
                    value=float(attempt.loaded == item.should_trigger),
                    answer="loaded" if attempt.loaded else "not loaded",
                )
            lines = [
                f"{'met' if met else 'NOT met'}: {e}"
                for e, met in zip(item.expectations, attempt.met, strict=True)
            ]
            return Score(
                value=attempt.score,
                explanation="\n\n".join(lines),
                metadata=attempt.model_dump(include={"loaded", "opened", "tokens", "turns"}),
            )

        return score

    samples = [
        Sample(
            item.prompt, id=key, metadata={"kind": "case" if isinstance(item, Case) else "trigger"}
        )
        for key, item in items.items()
    ]
    return Task(
        dataset=samples,
        solver=skill_harness(),
        scorer=expectations(),
        sandbox=sandbox,
        epochs=arm.setup.epochs,
        fail_on_error=False,
        metadata={"harness": arm.setup.harness, "content": arm.skill.hash if arm.skill else None},
        **options,
    )


async def run_arms(gateway: Gateway, arms: Sequence[Arm], stage: str) -> list[Trial]:
    """Runs all arms in one Inspect evaluation, as a process can hold only one at a time."""
    trials = [Trial(arm) for arm in arms]
    running = [trial for trial in trials if items_of(trial.arm)]
    if not running:
        return trials
    if any(map(needs_grader, arms)):
        await vet_grader(gateway)
    counter = Stage(stage, sum(len(items_of(arm)) * arm.setup.epochs for arm in arms))

    def recorder(trial: Trial) -> Recorder:
        def record(key: str, epoch: int, attempt: Attempt) -> None:
            trial.attempts.setdefault(key, {})[epoch] = attempt
            if not gateway.stopped:
                counter.advance()

        return record

    tasks = [
        arm_task(
            trial.arm,
            gateway,
            recorder(trial),
            name=re.sub(r"\W+", "_", trial.arm.label),
            model=gateway.model(trial.arm.setup.model),
        )
        for trial in running
    ]
    is_sandboxed = any(task.sandbox for task in tasks)
    init_display_type("none")  # eval_async ignores INSPECT_DISPLAY
    logging.getLogger("inspect_ai").setLevel(logging.CRITICAL)
    try:
        logs = await eval_async(
            tasks,
            log_dir=gateway.settings.logs,
            log_realtime=False,
            log_level="critical",
            log_model_api=False,
            ctl_server=False,
            max_tasks=2 if is_sandboxed else min(len(tasks), 16),
            max_samples=SANDBOXES_AT_ONCE
            if is_sandboxed
            else max(128, 2 * gateway.settings.connections),
            max_sandboxes=SANDBOXES_AT_ONCE if is_sandboxed else None,
        )
    except Exception as error:  # each file system behind the log folder has errors of its own
        raise Unavailable(
            f"Inspect could not run: {scrub(str(error))[:300]}.", "Check --log-dir."
        ) from error
    if gateway.stopped:
        raise gateway.stopped
    if len(logs) < len(tasks) or any(log.status == "cancelled" for log in logs):
        raise asyncio.CancelledError  # Inspect swallows Ctrl-C
    for trial in running:
        _mark_missing(
            trial,
            next((log.error.message for log in logs if log.error), "the sample did not start"),
        )
    return trials


def _mark_missing(trial: Trial, why: str) -> None:
    """A sample whose sandbox failed never reaches the solver."""
    for key in items_of(trial.arm):
        for epoch in range(1, trial.arm.setup.epochs + 1):
            trial.attempts.setdefault(key, {}).setdefault(epoch, Attempt(error=scrub(why)[:500]))
