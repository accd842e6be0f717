"""`skillforge eval`: the ablation alone, on one skill or a library."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..evals import matrix as grid
from ..evals.harnesses.choice import check_harness, harness_of
from ..evals.matrix import Matrix, Subject
from ..models.choice import choose_roles
from ..models.spend import Spent
from ..skill_files.records import Provenance, Result, Verdicts
from ..skill_files.skill import find_skills
from ..skill_files.standing import recorded_models
from ..skill_files.workspace import open_workspace
from ..support import progress
from ..support.errors import BadInput, SkillforgeError
from ..support.settings import Settings
from .batches import Job, run_batch


@dataclass
class Evaluation:
    results: list[Result] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    """By skill, in a run over several."""
    estimate: Spent = field(default_factory=Spent)
    spent: Spent = field(default_factory=Spent)


def evaluate(
    *skills: str | Path,
    suite: str | Path | None = None,
    models: Sequence[str] = (),
    harnesses: Sequence[str] = (),
    epochs: int | None = None,
    matrix: str | Path | None = None,
    against: str | Path | int | None = None,
    add_cases: int = 0,
    docs: Sequence[str | Path] = (),
    jobs: int = 1,
    cluster: str | None = None,
    dry_run: bool = False,
    settings: Settings | None = None,
) -> Evaluation:
    """Measures each skill with each model and harness, and records the verdicts in the skills."""
    settings = settings or Settings.load()
    file = Matrix.load(Path(matrix)) if matrix else Matrix()
    models, suite = list(dict.fromkeys(models or file.models)), suite or file.suite
    harnesses = [
        check_harness(name)
        for name in dict.fromkeys(harnesses or file.harnesses or [harness_of(settings)])
    ]
    names = list(
        dict.fromkeys(
            name for given in map(str, skills or file.skills) for name in _expanded(given)
        )
    )
    if not names:
        raise BadInput(
            "There is no skill to measure.", "Name one, or list some under 'skills' in --matrix."
        )
    if add_cases and suite:
        raise BadInput("--add-cases writes into the skill's own EVAL.yaml.", "Leave out --suite.")
    for model in models:
        choose_roles(settings.updated(model=model))
    settings = settings.updated(grader=settings.grader or file.grader)
    settings = (
        settings.model_copy(update={"model": settings.model or models[0]}) if models else settings
    )

    done = Evaluation()
    if add_cases and not dry_run:
        from .more_cases import add_test_cases  # measuring alone does not need ADK

        done.spent = add_test_cases(names, add_cases, docs, settings)
        settings = settings.after(done.spent.tokens, done.spent.known_cost)
    results: dict[str, list[Result]] = {}

    def land(name: str, subject: Subject, outcome: list[Result] | SkillforgeError) -> None:
        if not isinstance(outcome, SkillforgeError):
            results[name] = outcome
            if not against and Path(name).exists():
                _record(subject.folder, outcome, settings)
        elif len(names) == 1:
            raise outcome
        else:
            done.failures[subject.skill.name] = str(outcome)

    batch, used = [], {}
    for name in names:
        subject = Subject.load(
            name, Path(suite) if suite else None, str(against) if against else None, settings
        )
        recorded = recorded_models(Provenance.load(subject.folder), Verdicts.load(subject.folder))
        roles = choose_roles(settings, recorded)
        pairs = grid.cells(subject, models or [roles.solver], harnesses, epochs or file.epochs)
        done.estimate += grid.estimate(pairs, roles.grader, settings)
        used |= dict.fromkeys([", ".join(models or [roles.solver]) + f" (grader: {roles.grader})"])
        batch.append(Job(grid.measure, (subject, pairs), recorded, partial(land, name, subject)))
    if not dry_run:
        progress.note(f"Model: {'; '.join(used)}. Estimate: {done.estimate}.")
        done.spent += run_batch(batch, settings, min(jobs, len(batch)), cluster)
        done.results = [result for name in names for result in results.get(name, [])]
    return done


def _expanded(name: str) -> list[str]:
    """A library stands for its skills; FOLDER@N is a revision."""
    return (
        [name]
        if "@" in name and not Path(name).exists()
        else [str(folder) for folder in find_skills(name)]
    )


def _record(folder: Path, results: list[Result], settings: Settings) -> None:
    if not folder.stat().st_mode & 0o200 or not os.access(folder, os.W_OK):
        progress.note(f"{folder} is read-only, so the verdict is not recorded.")
        return
    try:
        with open_workspace(folder, settings, "eval") as workspace:
            verdicts = workspace.verdicts
            for result in results:
                verdicts = verdicts.with_result(result) if result.verdict else verdicts
            if verdicts.results:
                workspace.commit(verdicts.as_file())
    except SkillforgeError as error:
        progress.note(f"The verdict is not recorded: {error}")
