"""A chapter is a topic written out: one reference file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..skill_files.identifiers import SHELLS
from ..skill_files.templates import REFERENCE_TEMPLATE, Template
from ..sources.passages import slug
from ..sources.search import words
from ..support.progress import Stage
from ..support.tasks import together
from .composer import write_from_pages
from .crew import Crew
from .entries import Entry, objections, write_entry
from .knowledge import CORE_TITLE, Knowledge
from .research.api import signature_of
from .research.recipes import Recipe
from .research.topics import Topic

SCOPE_CHARS = 30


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
        entries = await write_from_pages(crew, knowledge, topic)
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
            # A docstring that repeats another's was often pasted there, and is wrong.
            passage = entry.passages[0]
            task = passage.heading[-1] if signature_of(passage) else f"{entry.task} (`{own[0]}`)"
            entry = replace(entry, task=task)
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
        title = await crew.line("name_topic", 90, tasks=tasks) if tasks[1:] else None
        title = title or "; ".join(tasks[:2])
    elif not topic.title:
        pages = Counter(entry.passages[0].heading[0] for entry in chapter.entries)
        others = [
            page
            for page, count in pages.most_common()
            if count > 2 and not {*words(page)} & {*words(title)} - {*words(knowledge.title)}
        ]
        title = "; ".join([title, *others[:1]])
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
        if (
            len(name) <= room
            and name not in knowledge.programs
            and not {*words(name)} <= {*words(chapter.title)}
        ):
            names.append(name)
            room -= len(name) + 2
    return ", ".join(names)


def render_chapter(chapter: Chapter, knowledge: Knowledge, template: Template) -> str:
    return template.render(
        REFERENCE_TEMPLATE, title=chapter.title, entries=chapter.in_reading_order(knowledge)
    )
