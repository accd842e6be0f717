"""The writer turns topics into a skill. It sees the docs, and never a case."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..skill_files.identifiers import urls_in
from ..skill_files.provenance import Citations
from ..skill_files.sections import KEEP, sections
from ..skill_files.skill import Skill, description_lines
from ..skill_files.templates import MAIN_TEMPLATE, Template
from ..sources.formats.macros import split_frontmatter
from ..sources.passages import Passage, slug
from ..sources.retirement import is_about_changes
from ..support.errors import Unavailable
from ..support.yaml_files import dump_yaml
from .chapters import render_chapter, write_chapters
from .crew import Crew
from .describer import describe
from .entries import Entry, cited
from .knowledge import Knowledge
from .promotion import promote
from .research.topics import Topic

MOST_WARNINGS = 4


@dataclass
class Draft:
    skill: Skill
    citations: Citations = field(default_factory=dict)


async def write_skill(
    crew: Crew, knowledge: Knowledge, topics: Sequence[Topic], template: Template, name: str
) -> Draft:
    chapters = await write_chapters(crew, knowledge, topics)
    if not chapters:
        raise Unavailable(
            f"{crew.model} wrote nothing that could be traced to the docs.",
            "Choose a stronger --model.",
        )
    entries = [entry for chapter in chapters for entry in chapter.entries]
    setup, tasks = promote(chapters, knowledge, template)
    chapters = [chapter for chapter in chapters if chapter.entries]
    references = {
        chapter.path: render_chapter(chapter, knowledge, template) for chapter in chapters
    }
    warnings = _warnings(knowledge, entries)
    notes = [f"## {passage.heading[-1]}\n\n{KEEP}\n{passage.text}" for passage in knowledge.notes]
    description = await describe(
        crew,
        knowledge,
        [chapter.title for chapter in chapters] or [entry.task for entry in entries],
    )
    mcp = _mcp_servers(knowledge)
    body = template.render(
        MAIN_TEMPLATE,
        name=name,
        title=knowledge.title,
        summary=description.partition(" Use when")[0],
        programs=knowledge.programs,
        notes=notes,
        setup=setup,
        tasks=tasks,
        warnings=[re.sub(r":$", ".", warning) for warning in warnings],
        references=chapters,
        mcp=list(mcp),
    )
    own_fields, body = split_frontmatter(body)
    fields = dump_yaml({"name": name}) + description_lines(description) + _other_fields(own_fields)
    main = f"---\n{fields}---\n\n{body.lstrip()}"
    skill = Skill(
        {path: text.encode() for path, text in {"SKILL.md": main, **references}.items()}, name
    )
    citations = cited([*entries, *setup, *tasks])
    quoted = {**warnings, **mcp, **{passage.text: passage for passage in knowledge.notes}}
    for section in sections(skill):
        if section.hash not in citations and (
            passages := [p for text, p in quoted.items() if text in section.text]
        ):
            citations[section.hash] = passages
    return Draft(skill, citations)


def _other_fields(frontmatter: str) -> str:
    """What a user's template adds to the frontmatter."""
    return re.sub(r"(?m)^(?:name|description):.*\n(?:[ \t]+.*\n)*", "", frontmatter)


def _warnings(knowledge: Knowledge, entries: list[Entry]) -> dict[str, Passage]:
    """The docs' own notices of removals, on the pages that the skill draws from."""
    pages = {passage.page for entry in entries for passage in entry.passages}
    retired = knowledge.vocabulary.announced_retired
    notices = [
        (notice, passage)
        for passage, notice in knowledge.vocabulary.notices
        if len(notice) < 200
        and any(f"`{name}" in notice for name in retired)
        and (passage.page in pages or is_about_changes(passage))
    ]
    return dict(notices[:MOST_WARNINGS])


def _mcp_servers(knowledge: Knowledge) -> dict[str, Passage]:
    """The product's own remote MCP endpoint, where a page is about it."""
    own_name = slug(knowledge.title).replace("-", "")
    found = {
        f"`{url}`": passage
        for passage in knowledge.corpus.passages
        if "MCP server" in passage.heading[0]
        for url in urls_in(passage.text)
        if url.endswith("/mcp") and own_name in url.split("/")[2]
    }
    return dict(list(found.items())[:1])
