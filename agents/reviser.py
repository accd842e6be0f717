"""Rewrites the sections whose docs have moved, and nothing that an author wrote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..models.faults import ModelFault
from ..skill_files.drift import CurrentDocs, dropped_names, new_pages
from ..skill_files.identifiers import code_blocks, prose_of
from ..skill_files.provenance import Citations, cite, paragraph_hash, sourced_sections
from ..skill_files.records import Provenance, SourcedSection
from ..skill_files.sections import KEEP, Section, sections
from ..skill_files.skill import Skill
from ..skill_files.templates import REFERENCE_TEMPLATE, Template
from ..sources.passages import Passage
from ..sources.retirement import sentences
from ..sources.search import overlap, words
from ..support.tasks import together
from .composer import WrittenEntries, as_entry, entry_problems
from .crew import Crew
from .critic.corrections import corrections
from .critic.edits import Splice, applied, spliced
from .critic.repairs import cover, is_covered
from .entries import CONFIRM, Entry, cited
from .knowledge import Knowledge, excerpt
from .quoter import write_entry
from .research.recipes import Recipe
from .research.topics import Topic, group

LEAST_LIKENESS = 0.3


@dataclass
class Revised:
    skill: Skill
    sourced: list[SourcedSection]
    changes: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    topics: list[Topic] = field(default_factory=list)
    """What was written anew, for the examiner."""


class Outdated(NamedTuple):
    section: Section
    passages: list[Passage]
    """What has become of those that it cited."""
    added: str
    """The author's own paragraphs in it."""


class Reviser:
    def __init__(
        self,
        crew: Crew,
        knowledge: Knowledge,
        docs: CurrentDocs,
        skill: Skill,
        provenance: Provenance,
    ) -> None:
        self._crew, self._knowledge, self._docs = crew, knowledge, docs
        self._skill, self._provenance = skill, provenance
        self._text = "\n".join(skill.text(name) for name in skill.markdown_files)
        self._taken: list[Recipe] = []

    async def revise(self) -> Revised:
        records = self._provenance.sections
        exact = {(record.file, record.heading, record.hash): record for record in records}
        by_place = {(record.file, record.heading): record for record in records}
        revised, outdated = Revised(self._skill, []), []
        for section in sections(self._skill):
            place = section.file, section.heading
            record = exact.get((*place, section.hash)) or by_place.get(place)
            if record and (found := self._if_outdated(section, record, revised)):
                outdated.append(found)
        citations = await self._replace(outdated, revised)
        await self._correct(revised)
        citations |= await self._cover(revised)
        revised.sourced = sourced_sections(revised.skill, revised.sourced, citations)
        revised.topics += [Topic(self._taken, title="What changed")] * bool(self._taken)
        return revised

    def _if_outdated(
        self, section: Section, record: SourcedSection, revised: Revised
    ) -> Outdated | None:
        """A section that stays has its record carried over to `revised`."""
        now = [(citation, self._docs.successor(citation)) for citation in record.passages]
        if any(not passage and self._docs.may_be_unread(citation) for citation, passage in now):
            revised.sourced.append(record)
            return None
        passages = [passage for _, passage in now if passage]
        is_unchanged = [p.hash for p in passages] == [c.hash for c in record.passages]
        paragraphs = {paragraph_hash(text): text for _, text in section.paragraphs()}
        added = "".join(text for key, text in paragraphs.items() if key not in record.paragraphs)
        is_ours = set(record.paragraphs) <= set(paragraphs) and (
            not section.is_kept or self._is_note(passages)
        )
        own_part = replace(section, text=section.text.replace(added, ""))
        holders = passages if is_unchanged else self._still_shown(own_part, passages)
        if is_ours and (not holders or dropped_names(own_part, self._docs, self._provenance)):
            return Outdated(section, passages, added)
        if not holders:
            revised.notices.append(
                f"The docs behind {section.label} changed; it was edited by hand, so "
                "it is left to you."
            )
        cited_now = [cite(passage) for passage in holders or passages]
        revised.sourced.append(record.model_copy(update={"passages": cited_now}))
        return None

    async def _replace(
        self, outdated: list[Outdated], revised: Revised
    ) -> dict[str, Sequence[Passage]]:
        skill = self._skill
        rewritten = await together(
            (self._rewrite(section, passages) for section, passages, _ in outdated), "Rewriting"
        )
        splices, citations = [], {}
        for (section, passages, added), entries in zip(outdated, rewritten, strict=True):
            text = "\n".join(entry.markdown(section.level or 2) for entry in entries)
            citations |= cited(entries)
            if self._is_note(passages):
                text = f"{'#' * section.level} {section.heading}\n\n{KEEP}\n{passages[0].text}\n"
                citations[Section("", "", 0, 0, text, True).hash] = passages
            gap = section.text[len(section.text.rstrip("\n")) + 1 :]
            whole = f"{text}\n{added}" if text and added else added or (text and text + gap)
            splices.append(Splice(section.file, section.start, section.end, whole))
            revised.changes.append(f"{'Rewrote' if text else 'Removed'} {section.label}")
            if text and added:  # the author's paragraph is no part of what is recorded as ours
                ours = Skill({skill.main: b"", section.file: text.encode()})
                revised.sourced += sourced_sections(ours, [], citations)
        revised.skill = _without_empty_references(spliced(skill, splices), skill)
        return citations

    def _is_note(self, passages: list[Passage]) -> bool:
        return bool(passages) and passages[0] in self._knowledge.notes

    def _still_shown(self, section: Section, passages: list[Passage]) -> list[Passage]:
        """The passages that show the section's example and say its sentences, if some still do."""
        codes = {code.text for code in code_blocks(section.text)}
        said = prose_of(section.text).partition("\n")[2].replace(CONFIRM, "").replace(KEEP, "")
        claims = [set(words(sentence)) for sentence in sentences(said) if len(words(sentence)) > 3]
        recipes = [
            recipe
            for recipe, _ in self._knowledge.ranked
            if recipe.example and recipe.example.text in codes
        ]
        names = self._knowledge.vocabulary.identifiers(section.text)
        for passage in [
            *(r.passage for r in recipes if r.passage in passages),
            *(r.passage for r in recipes),
            *passages,
        ]:
            spoken = [set(words(text)) for text in [*sentences(passage.prose), passage.heading[-1]]]
            shows_code = any(r.passage is passage for r in recipes) or all(
                f"\n{code}\n" in passage.text or f"`{code}`" in passage.text for code in codes
            )
            # A composed example was never in the docs; it stands while its names and claims do.
            is_composed = bool(claims) and all(name in passage.text for name in names)
            if (shows_code or is_composed) and all(
                any(claim <= sentence for sentence in spoken) for claim in claims
            ):
                return (
                    []
                    if self._is_note([passage]) and passage.text not in section.text
                    else [passage]
                )
        return []

    async def _rewrite(self, section: Section, passages: list[Passage]) -> list[Entry]:
        knowledge = self._knowledge
        if self._is_note(passages):
            return []
        if self._crew.is_small:
            recipe = self._successor(section, passages)
            entry = await write_entry(self._crew, knowledge, recipe) if recipe else None
            return [entry] if entry else []
        nearby = list(
            {
                passage.id: passage
                for passage in [*passages, *knowledge.passages_for(section.text, 4)]
            }.values()
        )
        reply = await self._crew.typed(
            "revise",
            WrittenEntries,
            1500,
            product=knowledge.title,
            section=section.text,
            docs=excerpt(nearby, 30_000),
        )
        if reply is None:
            raise ModelFault(
                f"{self._crew.model} gave no usable rewrite of {section.label}.", "Run again."
            )
        entries = [as_entry(written, knowledge, nearby) for written in reply.entries[:2]]
        return [entry for entry in entries if not entry_problems(entry, knowledge)]

    def _successor(self, section: Section, passages: list[Passage]) -> Recipe | None:
        """The docs' nearest recipe that the skill does not have yet."""
        terms = set(words(section.text))

        def likeness(recipe: Recipe) -> float:
            own = set(words(f"{recipe.lead} {recipe.example.text if recipe.example else ''}"))
            return overlap(terms, own) + 0.25 * (recipe.passage in passages)

        in_place = [recipe for recipe, _ in self._knowledge.ranked if recipe.passage in passages]
        elsewhere = self._text.replace(section.text, "")
        free = [
            recipe
            for recipe in [*in_place, *self._knowledge.recipes_for(section.text, 5)]
            if recipe not in self._taken
            and (f"\n{recipe.example.text}\n" if recipe.example else recipe.lead) not in elsewhere
        ]
        best = max(free, key=likeness, default=None)
        if best is None or likeness(best) < LEAST_LIKENESS:
            return None
        self._taken.append(best)
        return best

    async def _correct(self, revised: Revised) -> None:
        """An author's text changes only by a sourced correction; the rest is reported."""
        names = {
            name
            for section in sections(revised.skill)
            for name in dropped_names(section, self._docs, self._provenance)
        }
        edit, left = (
            await corrections(self._crew, self._knowledge, revised.skill, names)
            if names
            else (None, [])
        )
        if edit:
            revised.skill = applied(revised.skill, [edit])
            revised.changes.append(edit.summary)
        if left:
            revised.notices.append(
                f"Hand-written text still teaches what the docs do not: {', '.join(left)}."
            )

    async def _cover(self, revised: Revised) -> Citations:
        knowledge, sources_gained = self._knowledge, self._provenance.never_read
        pages = {page.address for page in new_pages(self._skill, self._docs, self._provenance)}
        fresh = [
            (r, value)
            for r, value in knowledge.ranked[: knowledge.plan.recipes]
            if r.page.address in pages and r not in self._taken
        ]
        topics = group(fresh, max(len(pages), 1), knowledge.plan.room)
        topics += (
            [
                topic
                for topic in knowledge.candidates
                if topic.recipes[0].page.origin in sources_gained
            ]
            if sources_gained
            else []
        )
        topics = [topic for topic in topics if not is_covered(topic, revised.skill)]
        edit = await cover(self._crew, knowledge, revised.skill, topics) if topics else None
        if not edit:
            revised.notices += [
                f"There is no room for the new topic '{topic.label}'." for topic in topics
            ]
            return {}
        revised.skill = applied(revised.skill, [edit])
        revised.changes.append(edit.summary)
        revised.topics += topics
        return edit.citations


def _without_empty_references(skill: Skill, before: Skill) -> Skill:
    """A reference that has lost all its entries goes, with the line that links it."""
    frame = Template.load().render(REFERENCE_TEMPLATE, title="", entries=[]).partition("\n")[2]
    empty = [
        name
        for name in skill.references
        if skill.files[name] != before.files.get(name)
        and re.fullmatch(r"(?:#.*)?\s*", skill.text(name).replace(frame.strip(), ""))
    ]
    main = skill.text(skill.main)
    for name in empty:
        main = re.sub(rf"(?m)^[-*] +\[[^\]\n]*\]\({re.escape(name)}\).*\n", "", main)
    return skill.with_texts(
        {skill.main: main, **{name: None for name in empty if name not in main}}
    )
