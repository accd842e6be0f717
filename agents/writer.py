"""The writer turns topics into a skill. It sees the docs, and never a case."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from ..skill_files.identifiers import SHELLS, urls_in
from ..skill_files.provenance import Citations
from ..skill_files.sections import KEEP, file_sections, sections
from ..skill_files.skill import Skill, description_lines
from ..skill_files.templates import MAIN_TEMPLATE, REFERENCE_TEMPLATE, Template
from ..sources.formats.code import code_block
from ..sources.formats.macros import split_frontmatter
from ..sources.passages import Passage, slug
from ..sources.retirement import is_about_changes
from ..sources.search import words
from ..support.errors import Unavailable
from ..support.progress import Stage
from ..support.tasks import together
from ..support.yaml_files import dump_yaml
from .crew import Crew
from .describer import describe
from .entries import Entry, is_well_formed, objections, write_entry
from .knowledge import CORE_TITLE, Knowledge, excerpt
from .research.recipes import Recipe
from .research.topics import Topic

DOCS_PER_TOPIC = 60_000
MOST_WARNINGS = 4
SCOPE_CHARS = 30
_SETUP = re.compile(r"(?i)^(?:install(?:ation|ing)?|set ?up)\b")


class WrittenEntry(BaseModel):
    task: str
    directive: str
    language: str
    code: str
    passages: list[str]


class WrittenEntries(BaseModel):
    entries: list[WrittenEntry]


@dataclass
class Chapter:
    """A topic's entries, best first: one reference file."""

    topic: Topic
    title: str
    entries: list[Entry]
    path: str = ""
    scope: str = ""

    def in_reading_order(self, knowledge: Knowledge) -> list[Entry]:
        return sorted(self.entries, key=lambda entry: knowledge.places[entry.passages[0].id])


@dataclass
class Draft:
    skill: Skill
    citations: Citations = field(default_factory=dict)


def cited(entries: Sequence[Entry]) -> dict[str, Sequence[Passage]]:
    """Each entry's passages by the hash of its section, at either heading level."""
    return {
        file_sections("", entry.markdown(level))[0].hash: entry.passages
        for entry in entries
        for level in (2, 3)
    }


async def write_chapters(
    crew: Crew, knowledge: Knowledge, topics: Sequence[Topic], taken: Sequence[str] = ()
) -> list[Chapter]:
    """`taken` holds the paths that are in use."""
    asked = knowledge.worth_asking_about(topics)
    questions = sum(
        id(recipe) in asked and recipe.question_cost > 0
        for topic in topics
        for recipe in topic.recipes
    )
    stage = Stage("Writing", questions if crew.is_small else len(topics))

    async def one(recipe: Recipe) -> Entry | None:
        entry = await write_entry(crew, knowledge, recipe, id(recipe) in asked)
        if id(recipe) in asked and recipe.question_cost:
            stage.advance()
        return entry

    async def all_of(topic: Topic) -> list[Entry]:
        if crew.is_small:
            return [entry for entry in await together(map(one, topic.recipes)) if entry]
        entries = await _write_from_pages(crew, knowledge, topic)
        stage.advance()
        return entries

    written = await together(map(all_of, topics))
    chapters = [
        Chapter(t, t.label, _fitted(entries, knowledge, t))
        for t, entries in zip(topics, written, strict=True)
        if entries
    ]
    labels = [chapter.title for chapter in chapters]
    await together(_name(crew, knowledge, chapter, labels) for chapter in chapters)
    paths = set(taken)
    for chapter in chapters:
        stems = [chapter.topic.label.rpartition(".")[2] or chapter.topic.label, chapter.title]
        options = [
            "-".join(
                [
                    w
                    for w in slug(stem).replace("_", "-").split("-")
                    if w not in ("the", "a", "and", "")
                ][:4]
            )
            or "topic"
            for stem in stems
        ]
        options += [f"{options[0]}-{number}" for number in range(2, len(paths) + 3)]
        chapter.path = next(
            path for option in options if (path := f"references/{option}.md") not in paths
        )
        paths.add(chapter.path)
    return chapters


def _fitted(entries: list[Entry], knowledge: Knowledge, topic: Topic) -> list[Entry]:
    """Without repeats, and within a reference's room."""
    kept: list[Entry] = []
    is_core = topic.title == CORE_TITLE
    room = (
        knowledge.plan.main_room
        if is_core
        else max(knowledge.reference_room, topic.size * bool(knowledge.plan.questions))
    )
    for entry in entries:
        if any(entry.code and other.code == entry.code for other in kept):
            continue
        named = re.search(r"`([^`]+)`$", entry.task)
        if not entry.code and named and any(named[1] in other.markdown() for other in kept):
            continue
        if twin := next(
            (other for other in kept if other.task.lower() == entry.task.lower()), None
        ):
            own = [
                n
                for n in knowledge.vocabulary.identifiers(entry.markdown())
                if n not in twin.markdown() and "://" not in n
            ]
            if not own:
                continue
            entry = replace(entry, task=f"{entry.task} (`{own[0]}`)")
        if entry.code and (
            len(entry.markdown()) > room or (is_core and not entry.task.endswith("`"))
        ):
            entry = replace(entry, note="")
        if len(entry.markdown()) <= room or not kept:
            kept.append(entry)
            room -= len(entry.markdown())
    return kept


async def _name(crew: Crew, knowledge: Knowledge, chapter: Chapter, labels: list[str]) -> None:
    """A topic goes by its main page's title, unless that is a module's name or another
    topic's too.
    """
    topic = chapter.topic
    title, scope = topic.label, topic.scope or _scope(chapter, knowledge)
    if not topic.title and (labels.count(title) > 1 or re.fullmatch(r"\w+(?:\.\w+)+", title)):
        tasks = list(
            dict.fromkeys(entry.task.partition(": `")[0][:60] for entry in chapter.entries)
        )[:6]
        title = await crew.line("name_topic", 90, tasks=tasks) if tasks[1:] else tasks[0]
    plain = re.sub(r"[\[\]]", "", " ".join((title or "").split())).rstrip(".")
    chapter.title = (
        plain
        if plain and not objections(plain, knowledge.vocabulary)
        else topic.passages[0].heading[0]
    )
    chapter.scope = "" if objections(scope, knowledge.vocabulary) else " ".join(scope.split())


def _scope(chapter: Chapter, knowledge: Knowledge) -> str:
    """The commands, statements or calls that the file shows most."""
    written = {entry.code.text for entry in chapter.entries if entry.code}
    counts: Counter[str] = Counter()
    for place, recipe in enumerate(chapter.topic.recipes):
        if recipe.language in SHELLS:
            names = [name for name in recipe.names[:1] if name.split()[0] in knowledge.programs]
        else:
            names = (
                sorted(recipe.features, key=lambda name: (-len(name), name))[:1]
                if recipe.example and recipe.example.text in written
                else []
            )
        for name in names:
            counts[name] += 100 - place
    names, room = [], SCOPE_CHARS
    for name, _ in counts.most_common():
        if len(name) <= room and not {*words(name)} <= {*words(chapter.title)}:
            names.append(name)
            room -= len(name) + 2
    return ", ".join(names)


async def _write_from_pages(crew: Crew, knowledge: Knowledge, topic: Topic) -> list[Entry]:
    """A large model composes its own entries. What cannot be traced gets one chance of repair."""
    values = {
        "product": knowledge.title,
        "topic": topic.label,
        "room": knowledge.plan.room,
        "docs": excerpt([*knowledge.notes, *topic.passages], DOCS_PER_TOPIC),
        "has_notes": bool(knowledge.notes),
    }
    entries: list[Entry] = []
    rejected: list[tuple[str, list[str]]] = []
    for _ in range(2):
        reply = await crew.typed(
            "write_topic", WrittenEntries, knowledge.plan.room, rejected=rejected, **values
        )
        rejected = []
        for written in reply.entries if reply else []:
            entry = as_entry(written, knowledge, topic.passages)
            problems = entry_problems(entry, knowledge)
            if problems:
                rejected.append((entry.markdown(), problems))
            else:
                entries.append(entry)
        if not rejected:
            break
    return entries


def as_entry(written: WrittenEntry, knowledge: Knowledge, nearby: Sequence[Passage]) -> Entry:
    """The passages are those that the model names, and for each name that they lack,
    one that has it.
    """
    language = re.sub(r"[^\w+#-]", "", written.language)
    code = code_block(written.code, language) if written.code.strip() else None
    entry = Entry(
        " ".join(written.task.split()).strip("# "),
        " ".join(written.directive.split()).lstrip("# "),
        code,
        (),
    )
    passages = [
        knowledge.corpus.by_id[key]
        for key in dict.fromkeys(written.passages)
        if key in knowledge.corpus.by_id
    ]
    for name in knowledge.vocabulary.identifiers(entry.markdown()):
        holders = knowledge.vocabulary.passages_with(name)
        if holders and not any(passage in holders for passage in passages):
            passages.append(next((passage for passage in nearby if passage in holders), holders[0]))
    return replace(entry, passages=tuple(passages))


def entry_problems(entry: Entry, knowledge: Knowledge) -> list[str]:
    problems = objections(entry.markdown(), knowledge.vocabulary)
    if not entry.task or not (entry.note or entry.code) or not entry.passages:
        problems.append("it needs a task, a directive or an example, and the id of a passage")
    if entry.code and not is_well_formed(entry.code):
        problems.append("its code is not valid")
    return problems


def render_chapter(chapter: Chapter, knowledge: Knowledge, template: Template) -> str:
    return template.render(
        REFERENCE_TEMPLATE, title=chapter.title, entries=chapter.in_reading_order(knowledge)
    )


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
    setup, tasks = _promote(chapters, knowledge, template)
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
        warnings=list(warnings),
        references=chapters,
        mcp=list(mcp),
    )
    own_fields, body = split_frontmatter(body)
    fields = dump_yaml({"name": name}) + description_lines(description) + _other_fields(own_fields)
    main = f"---\n{fields}---\n\n{body.lstrip()}"
    skill = Skill(
        {path: text.encode() for path, text in {"SKILL.md": main, **references}.items()}, name
    )
    citations = cited(entries)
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


def _promote(
    chapters: list[Chapter], knowledge: Knowledge, template: Template
) -> tuple[list[Entry], list[Entry]]:
    """Moves what most tasks need from the references into SKILL.md: set-up, and the
    commonest tasks.
    """
    everything = [entry for chapter in chapters for entry in chapter.in_reading_order(knowledge)]
    essential = [chapter for chapter in chapters if chapter.topic.is_essential]
    if sum(len(entry.markdown()) for entry in everything) <= knowledge.plan.room:
        wanted = everything
    elif template.options.in_order or chapters[0].topic.title == CORE_TITLE:
        wanted = chapters[0].in_reading_order(knowledge)
    else:
        wanted, room = [], knowledge.plan.main_room
        for row in itertools.zip_longest(
            *(chapter.entries[: len(chapter.entries) // 2] for chapter in essential)
        ):
            for entry in filter(None, row):
                if (room := room - len(entry.markdown())) >= 0:
                    wanted.append(entry)
        wanted = [entry for entry in everything if entry in wanted]
    # A library's calls make no sense without the example that imports it and makes its client.
    opening = [
        entry
        for entry in everything
        if entry.code
        and knowledge.is_library
        and knowledge.python_setup
        and knowledge.python_setup in entry.code.text
    ]
    wanted = list(dict.fromkeys([*opening[:1], *wanted]))
    for chapter in chapters:
        chapter.entries = [entry for entry in chapter.entries if entry not in wanted]
    setup = [
        entry
        for entry in wanted
        if _SETUP.match(entry.passages[0].heading[-1])
        and knowledge.title.lower() in entry.task.lower()
    ]
    return setup, [entry for entry in wanted if entry not in setup]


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
