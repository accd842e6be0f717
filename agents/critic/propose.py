"""One round of the critic: from failures to a few edits worth measuring."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...evals.arms import Trial
from ...skill_files.lint_rules import lacks_a_when
from ...skill_files.records import Rejection
from ...skill_files.sections import sections
from ...skill_files.skill import Skill
from ...skill_files.suite import Suite
from ...support.tasks import together
from ..crew import Crew
from ..describer import describe
from ..knowledge import Knowledge
from .corrections import corrections
from .diagnosis import Failure, copies_a_case
from .edits import Edit, applied
from .repairs import repairs
from .trimming import known_anyway, overflow, padding


@dataclass
class Review:
    """What the critic may see.

    It holds no test case, and no text of a validation case reaches a model.
    """

    skill: Skill
    tuning: Suite
    failures: list[Failure]
    baseline: Trial
    knowledge: Knowledge
    has_docs: bool
    rejected: Sequence[Rejection]
    rules: list[str]
    own_sections: set[str]
    competitors: Sequence[Skill]
    notices: list[str] = field(default_factory=list)


async def propose(crew: Crew, review: Review) -> list[Edit]:
    skill, knowledge, cases = review.skill, review.knowledge, review.tuning.cases
    known = {rejection.edit for rejection in review.rejected}

    def usable(edits: Sequence[Edit | None], most: int) -> list[Edit]:
        fresh = {edit.identity(skill): edit for edit in edits if edit}
        return [
            edit
            for identity, edit in fresh.items()
            if identity not in known and _is_allowed(edit, review)
        ][:most]

    async def body() -> list[Edit]:
        corrected, unsourced = (
            await corrections(crew, knowledge, skill) if review.has_docs else (None, [])
        )
        if unsourced:
            names = [name for name in unsourced if "://" not in name]
            links = len(unsourced) - len(names)
            listed = names[:20] + [f"{links} link(s), which `lint --links` can try"] * bool(links)
            review.notices.append(f"Not in the docs, and left as written: {', '.join(listed)}")
        cleanup = usable([corrected], 1) + usable(
            await padding(crew, skill, cases, knowledge, review.own_sections), 1
        )
        # Wrong names and padding blur every diagnosis, and a small solver can afford few trials.
        if cleanup and crew.is_small:
            return cleanup
        tried = [f"{rejection.summary} ({rejection.why})" for rejection in review.rejected][-20:]
        repaired, doubts = await repairs(
            crew, knowledge, skill, review.failures, tried, review.rules, known
        )
        review.notices += doubts
        trims = [
            *known_anyway(skill, cases, review.baseline, knowledge),
            *overflow(skill, cases, knowledge),
        ]
        return (
            cleanup
            + usable(repaired, knowledge.plan.edits)
            + usable(trims, max(knowledge.plan.edits // 3, 1))
        )

    descriptions, edits = await together([_descriptions(crew, review), body()])
    return usable(descriptions, 2) + edits


async def _descriptions(crew: Crew, review: Review) -> list[Edit]:
    skill = review.skill
    missed = [failure.prompt for failure in review.failures if failure.cause == "not triggered"]
    false = [failure.prompt for failure in review.failures if failure.cause == "wrongly triggered"]
    can_be_measured = review.competitors and review.baseline.arm.setup.harness != "inline"
    if (
        skill.is_called_by_name
        or not can_be_measured
        or not (missed or false or lacks_a_when(skill.description))
    ):
        return []
    found = sections(skill)
    titles = (
        [s.heading for s in found if s.level == 1 and s.file != skill.main]
        or [s.heading for s in found if s.level > 1]
        or [skill.name]
    )
    rivals = [f"{other.name}: {other.description}" for other in review.competitors]
    tried = [
        rejection.summary
        for rejection in review.rejected
        if rejection.summary.startswith("Rewrote the description")
    ]
    # A small critic has two wordings, a wide and a narrow one, and both are measured.
    widths = (False, True) if crew.is_small else (bool(false),)
    texts = await together(
        describe(
            crew,
            review.knowledge,
            titles[:40],
            skill.description,
            missed,
            false,
            rivals,
            tried[-5:],
            is_narrow,
        )
        for is_narrow in widths
    )
    return [
        Edit("describe", f"Rewrote the description: {text}", description=text)
        for text in texts
        if text != skill.description
    ]


def _is_allowed(edit: Edit, review: Review) -> bool:
    skill = review.skill
    if edit.touches_kept_text(skill) or applied(skill, [edit]).hash == skill.hash:
        return False
    written = "\n".join([edit.description, *(splice.text for splice in edit.splices)])
    seen = [failure.case for failure in review.failures if failure.case]
    cited = "\n".join({p.text for passages in edit.citations.values() for p in passages})
    vocabulary = review.knowledge.vocabulary
    return edit.is_trim or not copies_a_case(written, cited, seen, skill, vocabulary)
