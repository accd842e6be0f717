"""A large model composes entries of its own from whole passages."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from ..sources.formats.code import code_block
from ..sources.passages import Passage
from .crew import Crew
from .entries import Entry, is_well_formed, objections
from .knowledge import Knowledge, excerpt
from .research.topics import Topic

DOCS_PER_TOPIC = 60_000


class WrittenEntry(BaseModel):
    task: str
    directive: str
    language: str
    code: str
    passages: list[str]


class WrittenEntries(BaseModel):
    entries: list[WrittenEntry]


async def write_from_pages(crew: Crew, knowledge: Knowledge, topic: Topic) -> list[Entry]:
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
    """It cites the passages that the model names, and one for each name that those lack."""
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
