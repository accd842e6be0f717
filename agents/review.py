"""`lint --review`: a model's checklist for what code cannot see."""

import asyncio
from typing import Literal

from google.adk.agents.context import Context
from pydantic import BaseModel

from ..models.gateway import Gateway
from ..skill_files.lint import LintReport
from ..skill_files.lint_rules import line_at
from ..skill_files.sections import file_sections
from ..skill_files.skill import Skill
from ..support import progress
from ..support.secrets import redact
from ..support.settings import Settings
from ..support.tasks import together
from .crew import Crew
from .workflow import run_step

SMALL_CHARS, LARGE_CHARS = 6000, 200_000


class Remark(BaseModel):
    kind: Literal["unconfirmed-destruction", "essay", "contradiction"]
    quote: str
    reason: str


class Remarks(BaseModel):
    findings: list[Remark]


def review(reports: list[LintReport], settings: Settings | None = None) -> list[LintReport]:
    """Adds the model's findings to lint's reports, as warnings."""

    async def run() -> None:
        async with Gateway(settings or Settings.load()) as gateway:
            progress.note(f"Reviewing with {gateway.roles.critic}.")

            async def work(context: Context) -> None:
                crew = Crew(context, gateway, "critic")
                readable = [
                    report
                    for report in reports
                    if all(finding.rule != "unreadable" for finding in report.findings)
                ]
                skills = [(report, Skill.load(report.path)) for report in readable]
                await together(
                    (
                        _review_file(crew, report, skill, name)
                        for report, skill in skills
                        for name in skill.markdown_files
                    ),
                    "Reviewing",
                )

            await run_step("review", work)

    asyncio.run(run())
    for report in reports:
        report.findings.sort(key=lambda finding: (finding.file, finding.line))
    return reports


async def _review_file(crew: Crew, report: LintReport, skill: Skill, name: str) -> None:
    text, room = skill.text(name), SMALL_CHARS if crew.is_small else LARGE_CHARS
    pieces = [""]
    for section in file_sections(name, text):
        if pieces[-1] and len(pieces[-1]) + len(section.text) > room:
            pieces.append("")
        pieces[-1] += section.text[: 2 * room]
    rules = "" if name == skill.main else redact(skill.body[: room // 3])
    for piece in filter(None, pieces):
        reply = await crew.typed("review", Remarks, 1200, text=redact(piece), rules=rules)
        if reply is None:
            report.warn(name, "review-failed", "The model gave no usable review of this file.")
            continue
        for quote, remark in {remark.quote.strip(): remark for remark in reply.findings}.items():
            if len(quote) > 5 and quote in text:  # a finding that quotes nothing real is dropped
                said, why = " ".join(quote.split())[:160], " ".join(remark.reason.split())[:240]
                report.warn(name, remark.kind, f'"{said}": {why}', line_at(text, text.index(quote)))
