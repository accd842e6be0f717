"""`skillforge improve`: more rounds on any skill."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from google.adk.agents.context import Context

from ..evals.arms import Setup
from ..evals.harnesses.choice import harness_of
from ..evals.harnesses.competitors import competitors_of
from ..models.gateway import Gateway
from ..skill_files.history import as_found
from ..skill_files.provenance import case_citations
from ..skill_files.standing import recorded_models
from ..skill_files.suite import Suite
from ..skill_files.workspace import Changes, Workspace, open_workspace
from ..sources.catalog import neighbours_of
from ..support import progress
from ..support.errors import BadInput
from ..support.files import digest
from ..support.settings import Settings
from .crew import Crew
from .examiner import Examiner
from .feedback import feedback_case, has_rule, with_rule
from .outcome import Outcome
from .plan import estimate, plan_for
from .splits import Splits
from .study import Study
from .tuning import Decision, Proposal, Reviewer, Tuning, accept_all
from .workflow import run_workflow, skill_workflow

EXTRA_ROUNDS = 2
"""Beyond those of `new`: a skill from elsewhere often needs cleaning before any repair."""


class ImproveRun:
    """The same workflow as `new`, with the skill given.

    The folder changes only after the last step.
    """

    outcome: Outcome
    changes: Changes

    def __init__(
        self,
        workspace: Workspace,
        study: Study,
        gateway: Gateway,
        feedback: Sequence[str],
        rounds: int | None,
        reviewer: Reviewer,
    ) -> None:
        self._workspace, self._study, self._gateway = workspace, study, gateway
        skill, settings = workspace.skill, gateway.settings
        self._given = workspace.suite()
        self._added = Suite()
        competitors = competitors_of(
            skill, workspace.folder, workspace.provenance.product, settings
        )
        setup = Setup(gateway.roles.solver, harness_of(settings), competitors)
        history = as_found(workspace)
        self._first_revision = len(history.revisions) - 1
        self._tuning = Tuning(
            gateway,
            study.knowledge,
            setup,
            Splits.of(self._given, history.exposed),
            skill,
            history,
            workspace.provenance.sections,
            study.knowledge.plan.rounds + EXTRA_ROUNDS if rounds is None else rounds,
            reviewer,
            study.has_docs,
        )
        self._tuning.feedback += feedback

    async def research(self, context: Context) -> str:
        plan = replace(self._study.knowledge.plan, rounds=self._tuning.rounds)
        progress.note(
            f"Model: {self._gateway.roles}. "
            f"Estimate: {estimate(self._gateway, plan, writes_skill=False)}."
        )
        return self._study.knowledge.title

    async def examine(self, context: Context) -> str:
        knowledge, skill = self._study.knowledge, self._workspace.skill
        cases, triggers = self._tuning.splits.shortfall(knowledge.plan)
        triggers *= not skill.is_called_by_name
        if triggers or any(cases.values()):
            examiner = Examiner(Crew(context, self._gateway, "writer"), knowledge, self._given)
            neighbours = neighbours_of(
                self._workspace.provenance.product or skill.name, self._gateway.settings
            )
            self._add(await examiner.examine(self._study.topics(), cases, triggers, neighbours))
        if not self._tuning.splits.tuning.ids and not self._tuning.feedback:
            raise BadInput(
                f"No case could be written for {skill.name}.",
                "Give --docs with examples, or add cases to its EVAL.yaml.",
            )
        return f"Added {len(self._added.cases)} cases and {len(self._added.triggers)} triggers."

    def _add(self, more: Suite) -> None:
        self._added = self._added.extended(more)
        self._tuning.splits = Splits.of(
            self._given.extended(self._added), self._tuning.history.exposed
        )

    async def write(self, context: Context) -> str:
        return "The skill exists."

    async def ablation(self, context: Context) -> str:
        tuning = self._tuning
        await self._apply_feedback(context)
        await tuning.ablation()
        if await self._apply_feedback(context):
            await tuning.ablation()
        return "; ".join(tuning.changes) or "No edit so far."

    async def _apply_feedback(self, context: Context) -> bool:
        """A rule is the author's word, so it needs no evidence."""
        tuning = self._tuning
        rules = [
            rule
            for rule in dict.fromkeys(" ".join(text.split()) for text in tuning.feedback)
            if rule and not has_rule(tuning.skill, rule)
        ]
        tuning.feedback = []
        for rule in rules:
            tuning.adopt(with_rule(tuning.skill, rule), [f"Added the author's rule: {rule}"])
            tuning.history = tuning.history.model_copy(
                update={"rules": list(dict.fromkeys([*tuning.history.rules, rule]))}
            )
            case = await feedback_case(
                Crew(context, self._gateway, "writer"), tuning.knowledge, rule
            )
            if all(case.name != known.name for known in self._given.cases):
                self._add(Suite(cases=[case]))
        return bool(rules)

    async def critique(self, context: Context) -> bool:
        return await self._tuning.critique(Crew(context, self._gateway, "critic"))

    async def finish(self, context: Context) -> str:
        workspace, study, tuning = self._workspace, self._study, self._tuning
        if not study.has_docs:
            tuning.notices.append("There were no docs, so facts were not checked; give --docs.")
        suite, suite_files = workspace.suite_with(self._added)
        result, gain = await tuning.sealed_test(suite, workspace.skill)
        history = tuning.history
        if gain:
            revisions = list(history.revisions)
            revisions[self._first_revision] = revisions[self._first_revision].model_copy(
                update={"test_accuracy": gain.baseline.accuracy}
            )
            history = history.model_copy(update={"revisions": revisions})
        provenance = study.recorded(workspace, tuning.skill).model_copy(
            update={
                "sections": tuning.sourced,
                "cases": workspace.provenance.cases
                | case_citations(self._added, study.knowledge.corpus)
                if study.has_docs
                else workspace.provenance.cases,
                "models": self._gateway.roles.stored,
            }
        )
        records = {
            **provenance.as_file(),
            **history.as_file(),
            **workspace.verdicts.with_result(result).as_file(),
        }
        self.changes = {**tuning.skill.changes_from(workspace.skill), **suite_files, **records}
        self.outcome = Outcome(
            workspace.folder,
            result,
            tuning.changes,
            tuning.measured,
            tuning.notices,
            self._gateway.budget.spent,
            study.unread,
            gain,
            tuning.skill.diff_from(workspace.skill),
        )
        return f"{result.verdict}: {result.explanation}"


def _remembering(reviewer: Reviewer, gateway: Gateway, workspace: Workspace) -> Reviewer:
    """An interrupted run does not ask again what the author has answered."""
    run = digest(str(workspace.folder), workspace.history.model_dump_json())

    def review(proposal: Proposal) -> Decision:
        key = digest("decision", run, proposal.before.hash, proposal.after.hash)
        if not isinstance(decision := gateway.cache.get(key), Decision):
            decision = reviewer(proposal)
            gateway.cache.set(key, decision)
        return decision

    return review


def improve(
    skill: str | Path,
    *,
    docs: Sequence[str | Path] = (),
    feedback: str | Sequence[str] = (),
    rounds: int | None = None,
    apply: bool = True,
    reviewer: Reviewer | None = None,
    settings: Settings | None = None,
) -> Outcome:
    """Improves a skill in place or, without `apply`, writes the result beside it.

    `reviewer` is asked about each edit that measured well; by default all are kept.
    """
    settings = settings or Settings.load()

    async def run(workspace: Workspace) -> ImproveRun:
        async with Gateway(
            settings, recorded_models(workspace.provenance, workspace.verdicts)
        ) as gateway:
            study = await asyncio.to_thread(Study.of, workspace, docs, plan_for(gateway), settings)
            decide = _remembering(reviewer, gateway, workspace) if reviewer else accept_all
            improving = ImproveRun(
                workspace,
                study,
                gateway,
                [feedback] if isinstance(feedback, str) else feedback,
                rounds,
                decide,
            )
            await run_workflow(skill_workflow("improve_skill", lambda _: improving))
            return improving

    with open_workspace(skill, settings, "improve") as workspace:
        done = asyncio.run(run(workspace))
        if apply:
            workspace.commit(done.changes)
        elif done.outcome.diff:
            return replace(done.outcome, proposal=workspace.propose(done.changes))
        return done.outcome
