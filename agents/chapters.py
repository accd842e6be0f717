"""A chapter is a topic written out: one reference file."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ..skill_files.templates import REFERENCE_TEMPLATE, Template
from ..support.progress import Stage
from ..support.tasks import together
from .composer import write_from_pages
from .crew import Crew
from .entries import Entry
from .knowledge import Knowledge
from .naming import names_of
from .quoter import write_entry
from .research.api import signature_of
from .research.recipes import Recipe
from .research.topics import Topic


@dataclass
class Chapter:
    """A topic's entries, best first: one reference file."""

    topic: Topic
    entries: list[Entry]
    title: str
    path: str
    scope: str

    @property
    def tokens(self) -> int:
        return sum(entry.tokens for entry in self.entries)

    def give_up(self, entries: Collection[Entry]) -> None:
        """The names that its line in SKILL.md lists go with their entries."""
        self.entries = [entry for entry in self.entries if entry not in entries]
        if not self.topic.scope:
            text = "".join(entry.markdown() for entry in self.entries)
            self.scope = ", ".join(name for name in self.scope.split(", ") if name in text)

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
    filled = [(topic, entries) for topic, entries in zip(topics, written, strict=True) if entries]
    names = names_of([topic for topic, _ in filled], knowledge, taken)
    return [
        Chapter(topic, _fitted(entries, knowledge), *name)
        for (topic, entries), name in zip(filled, names, strict=True)
    ]


def _fitted(entries: list[Entry], knowledge: Knowledge) -> list[Entry]:
    """Without repeats, and within a reference's room."""
    kept: list[Entry] = []
    room = knowledge.plan.room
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
        if entry.code and len(entry.markdown()) > room:
            entry = replace(entry, note="")
        if len(entry.markdown()) <= room or not kept:
            kept.append(entry)
            room -= len(entry.markdown())
    return kept


def render_chapter(chapter: Chapter, knowledge: Knowledge, template: Template) -> str:
    return template.render(
        REFERENCE_TEMPLATE, title=chapter.title, entries=chapter.in_reading_order(knowledge)
    )
