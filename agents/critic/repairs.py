"""Edits to the body that answer failed tasks."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from ...skill_files.sections import Section, sections
from ...skill_files.skill import Skill
from ...skill_files.suite import Case
from ...skill_files.templates import Template
from ...sources.search import Index, words
from ...support.tasks import together
from ..chapters import render_chapter, write_chapters
from ..composer import WrittenEntry, as_entry, entry_problems
from ..crew import Crew
from ..entries import Entry, cited, objections
from ..knowledge import Knowledge, excerpt
from ..quoter import write_entry
from ..research.recipes import Recipe
from ..research.topics import Topic
from .diagnosis import Failure, exercises
from .edits import Edit, Splice, appended, bundled
from .linking import MOST_REFERENCES, linked, reference_line
from .trimming import is_safety_rule

MOST_FAILURES = 20
SKILL_CHARS, DOCS_CHARS = 120_000, 60_000


class ProposedEdit(BaseModel):
    kind: Literal["add", "reword", "bad_case"]
    cases: list[str]
    reason: str
    file: str
    old_text: str
    new_text: str
    entry: WrittenEntry | None


class ProposedEdits(BaseModel):
    edits: list[ProposedEdit]


def is_covered(topic: Topic, skill: Skill) -> bool:
    """Whether the skill shows most of what the topic teaches."""
    text = " ".join(" ".join(skill.text(name) for name in skill.markdown_files).split())
    shown = [
        all(part in text for feature in recipe.features for part in feature.split())
        for recipe in topic.recipes
    ]
    return sum(shown) >= 0.6 * len(shown)


async def cover(
    crew: Crew, knowledge: Knowledge, skill: Skill, topics: Sequence[Topic]
) -> Edit | None:
    """Adds a reference for each topic, as far as there is room."""
    topics = topics[: max(MOST_REFERENCES - len(skill.references), 0)]
    chapters = await write_chapters(crew, knowledge, topics, list(skill.files))
    if not chapters:
        return None
    template = Template.load()
    files = [
        Splice(chapter.path, 0, 0, render_chapter(chapter, knowledge, template))
        for chapter in chapters
    ]
    links = linked(
        skill, [reference_line(chapter.title, chapter.path, chapter.scope) for chapter in chapters]
    )
    citations = cited([entry for chapter in chapters for entry in chapter.entries])
    return Edit(
        "add",
        f"Added from the docs: {', '.join(chapter.path for chapter in chapters)}",
        (*files, links),
        citations=citations,
    )


async def repairs(
    crew: Crew,
    knowledge: Knowledge,
    skill: Skill,
    failures: list[Failure],
    tried: list[str],
    rules: list[str],
    rejected: Collection[str],
) -> tuple[list[Edit], list[str]]:
    """Edits, likeliest first, and the cases that the model holds to be wrong."""
    failures = [
        f for f in failures if f.cause in ("fact missing", "fact misused", "reference not opened")
    ][:MOST_FAILURES]
    missing = {
        f.case.name: _recipe_for(f.case, knowledge)
        for f in failures
        if f.case and f.cause == "fact missing"
    }
    gaps = [topic for topic in knowledge.candidates if not is_covered(topic, skill)]
    in_gaps = frozenset(
        name for name, recipe in missing.items() if any(recipe in topic.recipes for topic in gaps)
    )
    edits: list[Edit] = []
    # The kind of failure is coverage: several missing facts say so, or one among many gaps.
    lacks_most_topics = len(gaps) * 2 > len(knowledge.candidates)
    if len(in_gaps) >= (1 if lacks_most_topics else 2):
        gaps.sort(key=lambda topic: not any(recipe in topic.recipes for recipe in missing.values()))
        edit = await cover(crew, knowledge, skill, gaps)
        if edit and edit.identity(skill) not in rejected:
            edits.append(replace(edit, targets=in_gaps))
            failures = [
                failure for failure in failures if failure.case and failure.case.name not in in_gaps
            ]
    if not failures:
        return edits, []
    if not crew.is_small:
        proposed, doubts = await _ask_for_edits(crew, knowledge, skill, failures, tried, rules)
        return edits + proposed, doubts
    unseen = [failure for failure in failures if failure.cause == "reference not opened"]
    added = await together(
        _add_entry(crew, knowledge, skill, failure) for failure in failures if failure not in unseen
    )
    signposts = list(
        {
            edit.splices[0].start: edit for failure in unseen if (edit := _signpost(skill, failure))
        }.values()
    )
    if signposts:
        added.append(bundled("reword", "; ".join(edit.summary for edit in signposts), signposts))
    return edits + [edit for edit in added if edit], []


def _recipe_for(case: Case, knowledge: Knowledge) -> Recipe | None:
    """Looks up in the docs what the case needs."""

    def holds_it(recipe: Recipe) -> bool:
        shown = recipe.example.text if recipe.example else " ".join(recipe.names)
        return exercises(case, shown, knowledge.vocabulary)

    at_source = [recipe for recipe, _ in knowledge.ranked if recipe.passage.source == case.source]
    found = knowledge.recipes_for(
        f"{case.prompt} {case.answer or ''} {' '.join(map(str, case.expectations))}", 12
    )
    return next(filter(holds_it, [*at_source, *found]), found[0] if found else None)


def _placed(skill: Skill, file: str, entry: Entry, targets: Sequence[str], reason: str) -> Edit:
    summary = f"Added '{entry.task}' to {file}: {reason}"
    return Edit(
        "add",
        summary,
        (appended(skill, file, entry.markdown()),),
        targets=frozenset(targets),
        citations=cited([entry]),
    )


async def _add_entry(
    crew: Crew, knowledge: Knowledge, skill: Skill, failure: Failure
) -> Edit | None:
    """Adds the docs' example or, where the skill has it already, the docs' sentence about it."""
    assert failure.case and failure.attempt
    recipe = _recipe_for(failure.case, knowledge)
    entry = await write_entry(crew, knowledge, recipe) if recipe else None
    if not recipe or not entry:
        return None
    section, name = failure.section, failure.case.name
    if section and section.heading.startswith(entry.task):
        said = recipe.lead.rstrip(":.") + "."
        if (
            len(said) < 20
            or said in section.text
            or re.search(r"\b(?:following|example)\b", said)
            or objections(said, knowledge.vocabulary)
        ):
            return None
        heading, _, rest = section.text.partition("\n\n")
        text = f"{heading}\n\n{said}\n\n{rest}"
        splice = Splice(section.file, section.start, section.end, text)
        citations = {replace(section, text=text).hash: entry.passages}
        return Edit(
            "reword",
            f"Explained '{section.heading}' in the docs' words: its example was misused",
            (splice,),
            targets=frozenset([name]),
            citations=citations,
        )
    if (
        entry.code
        and any(
            entry.code.text in skill.text(file) for file in (skill.main, *failure.attempt.opened)
        )
        and not section
    ):
        return None
    files = skill.references
    nearest = [
        files[place]
        for place in Index([skill.text(file) for file in files]).best(entry.markdown(), 3)
    ]
    # Where the solver looked is where the next one will look, if it fits there at all.
    file = (
        section.file
        if section
        else next(
            (f for f in failure.attempt.opened if f in nearest),
            nearest[0] if nearest else skill.main,
        )
    )
    return _placed(
        skill,
        file,
        entry,
        [name],
        "the fact was hard to use" if section else "the fact was missing",
    )


def _signpost(skill: Skill, failure: Failure) -> Edit | None:
    """Names the task on the line that links its reference."""
    section: Section | None = failure.section
    assert section and failure.case
    line = re.search(rf"(?m)^.*{re.escape(section.file)}.*[^|\s.]", skill.text(skill.main))
    task = section.heading.partition(": `")[0]
    if not line or section.level < 2 or set(words(task)) <= set(words(line[0])):
        return None
    addition = f"{': ' if line[0].endswith(')') else '; '}{task[0].lower()}{task[1:]}"
    summary = f"Pointed to {section.file} for '{task}': it was not opened"
    return Edit(
        "reword",
        summary,
        (Splice(skill.main, line.end(), line.end(), addition),),
        targets=frozenset([failure.case.name]),
    )


async def _ask_for_edits(
    crew: Crew,
    knowledge: Knowledge,
    skill: Skill,
    failures: list[Failure],
    tried: list[str],
    rules: list[str],
) -> tuple[list[Edit], list[str]]:
    cases = {failure.case.name: failure.case for failure in failures if failure.case}
    sources = {case.source for case in cases.values()}
    found = [
        p
        for case in cases.values()
        for p in knowledge.passages_for(
            f"{case.prompt} {case.answer or ''} {' '.join(map(str, case.expectations))}", 3
        )
    ]
    passages = list(
        {
            p.id: p
            for p in [
                *knowledge.notes,
                *(p for p in knowledge.corpus.passages if p.source in sources),
                *found,
            ]
        }.values()
    )
    share = SKILL_CHARS // len(skill.markdown_files)
    files = {
        name: skill.text(name)[: max(share, 30_000 * (name == skill.main))]
        for name in skill.markdown_files
    }
    reply = await crew.typed(
        "repair",
        ProposedEdits,
        6000,
        files=files,
        docs=excerpt(passages, DOCS_CHARS),
        failures=failures,
        tried=tried,
        rules=rules,
        count=knowledge.plan.edits,
    )
    edits, doubts = [], []
    for proposed in reply.edits if reply else []:
        targets = [name for name in proposed.cases if name in cases]
        reason = " ".join(proposed.reason.split())[:200]
        text = skill.text(proposed.file) if proposed.file in files else ""
        if proposed.kind == "bad_case":
            doubts += [f"The critic doubts the case '{name}': {reason}" for name in targets]
        elif proposed.kind == "add" and proposed.entry and text:
            entry = as_entry(proposed.entry, knowledge, passages)
            if not entry_problems(entry, knowledge):
                edits.append(_placed(skill, proposed.file, entry, targets, reason))
        elif proposed.kind == "reword" and proposed.old_text and text.count(proposed.old_text) == 1:
            edits += _reworded(skill, proposed, knowledge, targets, reason)
    return edits, doubts


def _reworded(
    skill: Skill, proposed: ProposedEdit, knowledge: Knowledge, targets: list[str], reason: str
) -> list[Edit]:
    start = skill.text(proposed.file).index(proposed.old_text)
    splice = Splice(proposed.file, start, start + len(proposed.old_text), proposed.new_text)
    section = next(
        (
            s
            for s in sections(skill)
            if s.file == splice.file and s.start <= start and splice.end <= s.end
        ),
        None,
    )
    if (
        not section or len(proposed.new_text.strip()) < len(proposed.old_text) // 3
    ):  # that would be a trim
        return []
    text = section.text.replace(proposed.old_text, proposed.new_text)
    is_sound = text.count("```") % 2 == 0 and set(objections(text, knowledge.vocabulary)) <= set(
        objections(section.text, knowledge.vocabulary)
    )
    if not is_sound or (
        is_safety_rule(proposed.old_text) and not is_safety_rule(proposed.new_text)
    ):
        return []
    return [
        Edit("reword", f"Reworded {section.label}: {reason}", (splice,), targets=frozenset(targets))
    ]
