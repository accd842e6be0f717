"""`eval --add-cases`: fresh test cases for skills that exist."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from google.adk.agents.context import Context

from ..models.gateway import Gateway
from ..models.spend import Spent
from ..skill_files.provenance import case_citations
from ..skill_files.standing import recorded_models
from ..skill_files.workspace import Changes, Workspace, open_workspace
from ..support import progress
from ..support.settings import Settings
from .crew import Crew
from .examiner import Examiner
from .plan import plan_for
from .study import Study
from .workflow import run_step


def add_test_cases(
    names: list[str], count: int, docs: Sequence[str | Path], settings: Settings
) -> Spent:
    async def write(workspace: Workspace, settings: Settings) -> tuple[Changes, Spent]:
        async with Gateway(
            settings, recorded_models(workspace.provenance, workspace.verdicts)
        ) as gateway:
            progress.note(f"Writing {count} cases with {gateway.roles.writer}.")
            study = await asyncio.to_thread(Study.of, workspace, docs, plan_for(gateway), settings)

            async def examine(context: Context) -> Changes:
                examiner = Examiner(
                    Crew(context, gateway, "writer"), study.knowledge, workspace.suite()
                )
                added = await examiner.examine(study.topics(), {"test": count}, 0, [])
                progress.note(f"Added {len(added.cases)} test cases to {workspace.skill.name}.")
                provenance = study.recorded(workspace, workspace.skill)
                cited = case_citations(added, study.knowledge.corpus) if study.has_docs else {}
                return (
                    workspace.suite_with(added)[1]
                    | provenance.model_copy(update={"cases": provenance.cases | cited}).as_file()
                )

            return await run_step("add_cases", examine), gateway.budget.spent

    spent = Spent()
    for name in names:
        with open_workspace(name, settings, "eval") as workspace:
            changes, cost = asyncio.run(
                write(workspace, settings.after(spent.tokens, spent.known_cost))
            )
            workspace.commit(changes)
            spent += cost
    return spent
