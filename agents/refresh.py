"""Refreshes one skill: revise, update its cases, and measure the old against the new."""

from dataclasses import dataclass

from google.adk.agents.context import Context

from ..evals.arms import Arm, Setup
from ..evals.harnesses.choice import harness_of
from ..evals.tasks import run_arms
from ..evals.verdict import compare
from ..models.gateway import Gateway
from ..skill_files.drift import CurrentDocs
from ..skill_files.history import as_found, with_revision
from ..skill_files.provenance import Docs, case_citations, cite, cited_sources
from ..skill_files.records import Citation, Result, Source
from ..skill_files.skill import Skill
from ..skill_files.suite import Suite
from ..skill_files.workspace import Changes, Workspace
from ..sources.passages import Corpus
from ..support.errors import Unavailable
from .crew import Crew
from .critic.diagnosis import why_bad
from .critic.evidence import EPSILON
from .examiner import Examiner
from .plan import plan_for
from .reviser import Revised, Reviser
from .study import Study
from .workflow import run_step

CASES_PER_NEW_TOPIC = 2


@dataclass(frozen=True)
class StaleSkill:
    workspace: Workspace
    docs: Docs
    corpus: Corpus
    sources: list[Source]
    competitors: tuple[Skill, ...]
    oldest_usable: float
    """Cached answers from before this time would make the new verdict too old."""


@dataclass(frozen=True)
class Refreshed:
    files: Changes
    changes: list[str]
    notices: list[str]
    result: Result
    old_against_new: Result

    @property
    def is_no_worse(self) -> bool:
        return self.old_against_new.lift > -EPSILON


async def refresh_skill(stale: StaleSkill, gateway: Gateway) -> Refreshed:
    workspace, old = stale.workspace, stale.workspace.skill
    provenance = workspace.provenance
    docs = CurrentDocs(stale.corpus, provenance.never_read)
    study = Study.on(workspace, stale.docs, stale.corpus, plan_for(gateway), gateway.settings)
    docs.vocabulary = study.knowledge.vocabulary

    async def rewrite(context: Context) -> tuple[Revised, Suite, list[str], dict[str, Citation]]:
        crew = Crew(context, gateway, "writer")
        revised = await Reviser(crew, study.knowledge, docs, old, provenance).revise()
        return revised, *await _update_cases(crew, study, docs, workspace, revised)

    revised, added, removed, case_sources = await run_step("refresh_skill", rewrite)
    suite, suite_files = workspace.suite_with(added, removed)
    new = revised.skill
    gateway.oldest_usable = stale.oldest_usable
    setup = Setup(gateway.roles.solver, harness_of(gateway.settings), stale.competitors)
    unexposed = suite.only(suite.ids - set(workspace.history.exposed))
    tasks = suite.model_copy(update={"triggers": []})
    arms = [Arm("baseline", None, unexposed, setup), Arm("with skill", new, unexposed, setup)]
    arms += [Arm("old", old, tasks, setup), Arm("new", new, tasks, setup)] * (new.hash != old.hash)
    trials = await run_arms(gateway, arms, f"Measuring {old.name}")
    result = compare(trials[0], trials[1], suite, cited_sources(revised.sourced))
    before, after = trials[2:] or [trials[1]] * 2
    duel = compare(before, after, suite)
    for measured in (result, duel):
        if measured.verdict is None:
            raise Unavailable(measured.explanation, "Run again.")
    if not duel.cases and new.hash != old.hash:
        raise Unavailable(
            f"{old.name} has no case to measure the old against the new.",
            "Add some to its EVAL.yaml.",
        )

    history = as_found(workspace)
    history = with_revision(history, new, revised.changes, test_accuracy=result.with_skill.accuracy)
    untraced = {
        name for file in new.markdown_files for name in docs.vocabulary.ungrounded(new.text(file))
    }
    provenance = provenance.model_copy(
        update={
            "title": study.knowledge.title,
            "models": gateway.roles.stored,
            "sources": stale.sources,
            "pages": [page.title for page in stale.corpus.pages]
            + provenance.pages * (not docs.is_complete),
            "sections": revised.sourced,
            "cases": case_sources,
            # A hand-written section that goes against the docs stays stale until its author acts.
            "content": new.hash if untraced <= set(provenance.unsourced) else "",
        }
    )
    records = {
        **provenance.as_file(),
        **history.as_file(),
        **workspace.verdicts.with_result(result).as_file(),
    }
    return Refreshed(
        {**new.changes_from(old), **suite_files, **records},
        revised.changes,
        revised.notices,
        result,
        duel,
    )


async def _update_cases(
    crew: Crew, study: Study, docs: CurrentDocs, workspace: Workspace, revised: Revised
) -> tuple[Suite, list[str], dict[str, Citation]]:
    """The cases to add, the names of those to remove, and the generated cases' passages."""
    suite, recorded, vocabulary = workspace.suite(), workspace.provenance.cases, docs.vocabulary
    removed, sources = [], {}
    for case in suite.cases:
        citation = recorded.get(case.id)
        if citation is None:
            if why := why_bad(case, vocabulary):
                revised.notices.append(f"Check the case '{case.name}': {why}.")
            continue
        passage = docs.successor(citation)
        has_moved = not passage or passage.hash != citation.hash
        if has_moved and docs.is_complete and vocabulary.ungrounded(case.answer or ""):
            removed.append(case.name)
        else:
            sources[case.id] = cite(passage) if passage else citation
    kept = suite.only(
        {
            item.id
            for item in [*suite.cases, *suite.triggers]
            if getattr(item, "name", None) not in removed
        }
    )
    count = len(removed) + CASES_PER_NEW_TOPIC * len(revised.topics)
    count = count if kept.cases else study.knowledge.plan.cases["test"]
    topics = [*revised.topics, *study.topics()] if removed or not kept.cases else revised.topics
    examiner = Examiner(crew, study.knowledge, kept)
    added = await examiner.examine(topics, {"test": count}, 0, []) if count else Suite()
    return added, removed, sources | case_citations(added, docs.corpus)
