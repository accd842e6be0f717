"""Whether a skill's recorded verdict holds for its content, and for the configured model."""

from dataclasses import dataclass
from pathlib import Path

from ..models.choice import choose_roles, stored_name
from ..support.settings import Settings
from .records import Provenance, Result, Verdicts
from .skill import Skill
from .suite_files import find_suite, load_suite

DEFAULT_HARNESS = "agent"


def recorded_models(provenance: Provenance, verdicts: Verdicts) -> dict[str, str]:
    """The models that the skill was made with or, failing that, last measured with."""
    last = verdicts.results[-1].model if verdicts.results else ""
    return provenance.models or dict.fromkeys(("writer", "critic", "solver", "grader"), last)


def identity(folder: Path, skill: Skill) -> tuple[str, str]:
    """The hashes that a verdict belongs to: the skill's, and its own suite's."""
    suite_file = find_suite(folder)
    return skill.hash, load_suite(suite_file, allow_empty=True).hash if suite_file else ""


@dataclass(frozen=True)
class Standing:
    result: Result | None
    """The newest for this content, suite, model and harness."""
    kind: str = ""
    problem: str = ""
    """Why the skill does not stand as passed."""


def standing(
    folder: Path, skill: Skill, provenance: Provenance, verdicts: Verdicts, settings: Settings
) -> Standing:
    model = stored_name(choose_roles(settings, recorded_models(provenance, verdicts)).solver)
    harness = settings.harness or DEFAULT_HARNESS
    results = [result for result in verdicts.results if result.verdict]
    if not results:
        return Standing(None, "no-verdict", "it has no verdict")
    current = identity(folder, skill)
    results = [result for result in results if (result.content, result.suite) == current]
    if not results:
        return Standing(
            None, "verdict-other-content", "its verdict belongs to other content or another suite"
        )
    fitting = [result for result in results if (result.model, result.harness) == (model, harness)]
    if not fitting:
        other = results[-1]
        return Standing(
            None,
            "verdict-other-model",
            f"its verdict is for {other.model} with the {other.harness} harness, "
            f"not {model} with {harness}",
        )
    result = fitting[-1]
    return (
        Standing(result)
        if result.verdict == "pass"
        else Standing(result, "verdict-failing", f"its verdict is {result.verdict}")
    )
