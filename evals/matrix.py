"""Skills by models by harnesses: what `eval` measures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import PositiveInt

from ..models.choice import is_small
from ..models.gateway import Gateway
from ..models.spend import Spent
from ..skill_files.history import at_revision
from ..skill_files.provenance import cited_sources
from ..skill_files.records import History, Provenance, Result
from ..skill_files.skill import Skill, skill_folder
from ..skill_files.suite import Case, Suite
from ..skill_files.suite_files import find_suite, load_suite
from ..support.errors import BadInput
from ..support.files import is_inside, read_text
from ..support.settings import Settings
from ..support.yaml_files import OneOrMore, Strict, parse_model
from .arms import Arm, Setup
from .harnesses.choice import CHAT, check_harness
from .harnesses.competitors import competitors_of
from .tasks import items_of, run_arms
from .verdict import compare


class Matrix(Strict):
    skills: OneOrMore = []
    models: OneOrMore = []
    harnesses: OneOrMore = []
    epochs: PositiveInt = 1
    grader: str | None = None
    suite: str | None = None

    @classmethod
    def load(cls, path: Path) -> "Matrix":
        """Its paths are relative to the file."""
        matrix = parse_model(cls, read_text(path), path)
        skills = [str(path.parent / Path(skill).expanduser()) for skill in matrix.skills]
        return matrix.model_copy(
            update={"skills": skills, "suite": matrix.suite and str(path.parent / matrix.suite)}
        )


def load_revision(name: str) -> tuple[Path, Skill]:
    """A skill's folder, or FOLDER@N for one of its revisions."""
    revision = None if Path(name).exists() else re.fullmatch(r"(.+)@(\d+)", name)
    folder = skill_folder(revision[1] if revision else name)
    skill = Skill.load(folder)
    return folder, at_revision(skill, History.load(folder), int(revision[2])) if revision else skill


@dataclass(frozen=True)
class Subject:
    """A skill with all that measuring it needs, and no tie to a disk."""

    folder: Path
    skill: Skill
    suite: Suite
    unexposed: Suite
    competitors: tuple[Skill, ...]
    cited: frozenset[str]
    rival: tuple[str, Skill] | None

    @classmethod
    def load(
        cls, name: str, suite_file: Path | None, against: str | None, settings: Settings
    ) -> "Subject":
        folder, skill = load_revision(name)
        suite_file = suite_file or find_suite(folder)
        if suite_file is None:
            raise BadInput(
                f"{folder} has no EVAL.yaml.", "Give --suite FILE, or --add-cases 20 to write one."
            )
        suite, provenance = load_suite(suite_file), Provenance.load(folder)
        if is_inside(suite_file, folder):  # a solver must never read the rubric
            hidden = suite_file.resolve().relative_to(folder.resolve()).as_posix()
            skill = skill.with_texts({hidden: None})
        exposed = set(History.load(folder).exposed)
        rival = None
        if against:
            rival_folder, other = load_revision(
                f"{folder}@{against}" if against.isdigit() else against
            )
            exposed |= set(History.load(rival_folder).exposed)
            rival = (f"revision {against}" if against.isdigit() else Path(against).name, other)
        unexposed = suite.only(suite.ids - exposed)
        if suite.cases and not unexposed.cases:
            raise BadInput(
                f"{skill.name} was tuned on every case of {suite_file}.",
                "Write fresh ones with --add-cases 20.",
            )
        competitors = competitors_of(skill, folder, provenance.product, settings)
        competitors = tuple(
            other for other in competitors if not rival or other.name != rival[1].name
        )
        cited = cited_sources(provenance.sections)
        return cls(folder, skill, suite, unexposed, competitors, cited, rival)

    def arms(self, model: str, harness: str, epochs: int) -> tuple[Arm, Arm]:
        setup = Setup(model, check_harness(harness), self.competitors, epochs)
        label, other = self.rival or (f"{self.skill.name} baseline", None)
        with_skill = Arm(f"{self.skill.name} with skill", self.skill, self.unexposed, setup)
        if self.suite.cases and not any(
            isinstance(item, Case) for item in items_of(with_skill).values()
        ):
            raise BadInput(
                f"Every case of {self.skill.name} needs a sandbox, which the {harness} "
                "harness lacks.",
                "Use --harness gemini-cli, claude-code or codex.",
            )
        return Arm(
            label, other, self.unexposed.model_copy(update={"triggers": []}), setup
        ), with_skill


def cells(
    subject: Subject, models: Sequence[str], harnesses: Sequence[str], epochs: int
) -> list[tuple[Arm, Arm]]:
    return [subject.arms(model, harness, epochs) for model in models for harness in harnesses]


async def measure(job: tuple[Subject, Sequence[tuple[Arm, Arm]]], gateway: Gateway) -> list[Result]:
    subject, pairs = job
    trials = await run_arms(
        gateway, [arm for pair in pairs for arm in pair], f"Measuring {subject.skill.name}"
    )
    return [
        compare(before, after, subject.suite, subject.cited)
        for before, after in zip(trials[::2], trials[1::2], strict=True)
    ]


def estimate(pairs: Sequence[tuple[Arm, Arm]], grader: str, settings: Settings) -> Spent:
    """With a cold cache. How many turns an agent takes is a guess."""
    total = Spent()
    for arm in (arm for pair in pairs for arm in pair):
        skill, setup = arm.skill, arm.setup
        reading = (len(skill.body) + skill.size // len(skill.markdown_files)) // 4 if skill else 0
        overhead = 300 if setup.harness in CHAT else 12_000
        for item in [*items_of(arm).values()] * setup.epochs:
            turns = 1 + (
                bool(skill and skill.references) + bool(skill and setup.harness != "inline")
                if isinstance(item, Case)
                else 0
            )
            total += Spent.on(
                setup.model,
                turns * (overhead + reading + len(item.prompt) // 4),
                turns * 300,
                calls=turns,
            )
            if (
                facts := sum(bool(e.fact) for e in item.expectations)
                if isinstance(item, Case)
                else 0
            ):
                calls = facts if is_small(grader, settings) else 1
                total += Spent.on(grader, calls * 600, calls * 100, calls=calls)
    return total
