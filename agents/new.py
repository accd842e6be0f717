"""`skillforge new`: from docs to a measured skill."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from google.adk.agents.context import Context

from ..evals.arms import Setup
from ..evals.harnesses.choice import harness_of
from ..evals.harnesses.competitors import competitors_of
from ..models.gateway import Gateway
from ..skill_files.attribution import NOTICE_FILE, OWNERS_FILE, notice
from ..skill_files.history import with_revision
from ..skill_files.provenance import case_citations, cited_sources, sourced_sections
from ..skill_files.records import History, Provenance, Verdicts
from ..skill_files.skill import SUITE_FILE
from ..skill_files.suite import Suite
from ..skill_files.suite_files import render_suite, schema_file
from ..skill_files.workspace import locked
from ..sources.catalog import neighbours_of
from ..sources.passages import Corpus
from ..sources.read import Reader
from ..support import progress
from ..support.files import create_folder
from ..support.settings import Settings
from .crew import Crew
from .examiner import Examiner
from .knowledge import Knowledge
from .order import Order
from .outcome import Outcome, Preview
from .plan import estimate, plan_for
from .research.topics import Topic
from .researcher import research
from .splits import Splits
from .tuning import Tuning
from .workflow import run_workflow, skill_workflow
from .writer import Draft, write_skill


class NewRun:
    """The steps of the workflow.

    Nothing is written before the last; a rerun replays from the cache.
    """

    draft: Draft
    suite: Suite
    outcome: Outcome
    files: dict[str, bytes]

    def __init__(self, order: Order, corpus: Corpus, gateway: Gateway) -> None:
        self._order, self._gateway = order, gateway
        self._harness = harness_of(gateway.settings)
        self._plan = plan_for(gateway)
        self._knowledge = Knowledge(
            order.title, corpus, self._plan, order.template.options.prefer, order.focus
        )
        self._topics: list[Topic] = []
        self._tuning: Tuning | None = None
        self._unread = corpus.unread_in_words

    def preview(self) -> Preview:
        topics = [
            f"{topic.label} ({len(topic.recipes)} tasks)" for topic in self._knowledge.candidates
        ]
        return Preview(
            str(self._gateway.roles),
            topics,
            estimate(self._gateway, self._plan, writes_skill=True),
            self._unread,
        )

    async def research(self, context: Context) -> str:
        progress.note(
            f"Model: {self._gateway.roles}. "
            f"Estimate: {estimate(self._gateway, self._plan, writes_skill=True)}."
        )
        progress.step("Researching", 0, 1)
        self._topics = await research(
            Crew(context, self._gateway, "writer"),
            self._knowledge,
            self._order.template.options.purpose,
        )
        progress.step("Researching", 1, 1)
        return "; ".join(topic.label for topic in self._topics)

    async def examine(self, context: Context) -> str:
        given = self._order.suite
        cases, triggers = Splits.of(given).shortfall(self._plan)
        examiner = Examiner(Crew(context, self._gateway, "writer"), self._knowledge, given)
        neighbours = neighbours_of(self._order.product or self._order.name, self._gateway.settings)
        self._written = await examiner.examine(self._topics, cases, triggers, neighbours)
        self.suite = given.extended(self._written)
        return f"{len(self.suite.cases)} cases, {len(self.suite.triggers)} triggers"

    async def write(self, context: Context) -> str:
        order = self._order
        self.draft = await write_skill(
            Crew(context, self._gateway, "writer"),
            self._knowledge,
            self._topics,
            order.template,
            order.name,
        )
        return self.draft.skill.text("SKILL.md")

    @property
    def tuning(self) -> Tuning:
        if self._tuning is None:
            order, gateway = self._order, self._gateway
            sourced = sourced_sections(self.draft.skill, [], self.draft.citations)
            pages = {source.partition("#")[0] for source in cited_sources(sourced)}
            skill = self.draft.skill.with_texts(
                {NOTICE_FILE: notice(order.title, self._knowledge.corpus, pages)}
            )
            setup = Setup(
                gateway.roles.solver,
                self._harness,
                competitors_of(skill, None, order.product, gateway.settings),
            )
            history = with_revision(History(), skill, ["First draft"])
            self._tuning = Tuning(
                gateway,
                self._knowledge,
                setup,
                Splits.of(self.suite),
                skill,
                history,
                sourced,
                self._plan.rounds,
            )
        return self._tuning

    async def ablation(self, context: Context) -> str:
        await self.tuning.ablation()
        return "; ".join(self.tuning.changes) or "No edit so far."

    async def critique(self, context: Context) -> bool:
        return await self.tuning.critique(Crew(context, self._gateway, "critic"))

    async def finish(self, context: Context) -> str:
        order, tuning, corpus = self._order, self.tuning, self._knowledge.corpus
        result, _ = await tuning.sealed_test(self.suite)
        provenance = Provenance(
            product=order.product,
            title=order.title,
            focus=order.focus,
            models=self._gateway.roles.stored,
            sources=order.sources,
            pages=[page.title for page in corpus.pages],
            sections=tuning.sourced,
            cases=case_citations(self._written, corpus),
            content=tuning.skill.hash,
        )
        self.files = {
            **tuning.skill.files,
            SUITE_FILE: order.suite_with(self._written) or render_suite(self.suite).encode(),
            OWNERS_FILE: f"{order.owner}\n".encode(),
            **schema_file(),
            **provenance.as_file(),
            **tuning.history.as_file(),
            **Verdicts(results=[result]).as_file(),
        }
        self.outcome = Outcome(
            order.folder,
            result,
            tuning.changes,
            tuning.measured,
            tuning.notices,
            self._gateway.budget.spent,
            self._unread,
        )
        return f"{result.verdict}: {result.explanation}"


async def build(order: Order, corpus: Corpus, gateway: Gateway) -> NewRun:
    run = NewRun(order, corpus, gateway)
    await run_workflow(skill_workflow("new_skill", lambda _: run))
    return run


def new(
    product: str | None = None,
    *,
    name: str | None = None,
    docs: Sequence[str | Path] = (),
    add_docs: Sequence[str | Path] = (),
    notes: str | Path | None = None,
    suite: str | Path | None = None,
    focus: str = "",
    template: str = "basics",
    owner: str = "",
    out: str | Path = "outputs",
    dry_run: bool = False,
    settings: Settings | None = None,
) -> Outcome | Preview:
    """Writes and measures `out`/NAME. With `dry_run`, returns the topics and the estimate."""
    settings = settings or Settings.load()
    order = Order.checked(
        settings, product, name, docs, add_docs, notes, suite, focus, template, owner, out
    )

    async def run() -> Outcome | Preview:
        async with Gateway(settings) as gateway:
            read, corpus = await asyncio.to_thread(order.read, Reader(settings))
            if dry_run:
                return NewRun(read, corpus, gateway).preview()
            built = await build(read, corpus, gateway)
        order.check_folder_is_free()
        create_folder(order.folder, built.files)
        return built.outcome

    with locked(order.folder, settings, "new"):
        return asyncio.run(run())
