"""Recording where a skill came from, and finding those docs again."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..sources.catalog import product_of_skill, products
from ..sources.folders import folder_digest
from ..sources.passages import Corpus, Passage
from ..sources.read import Reader, is_local
from ..support.files import digest
from ..support.secrets import without_credentials
from ..support.settings import Settings
from .records import Citation, Provenance, Source, SourcedSection
from .sections import sections
from .skill import Skill
from .suite import Suite

Citations = Mapping[str, Sequence[Passage]]
"""The passages behind newly written sections, by each section's hash."""


@dataclass(frozen=True)
class Docs:
    """Where a skill's docs are."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    notes: str | None = None

    def __bool__(self) -> bool:
        return bool(self.required or self.optional or self.notes)

    def read(self, reader: Reader) -> Corpus:
        return reader.read(self.required, self.optional, self.notes)

    def as_sources(self, corpus: Corpus, folder: Path) -> list[Source]:
        unread = {entry.source: entry.reason for entry in corpus.unread}
        found = []
        for source in dict.fromkeys([*filter(None, [self.notes]), *self.optional, *self.required]):
            label = without_credentials(source)
            reason, fingerprint = unread.get(label, ""), ""
            if is_local(source):
                path = Path(source).expanduser()
                label = Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
                reason, fingerprint = (
                    ("it could not be read", "") if reason else ("", folder_digest(path))
                )
            found.append(
                Source(
                    address=label, digest=fingerprint, unread=reason, is_notes=source == self.notes
                )
            )
        return found


def locate(source: Source, folder: Path) -> str:
    return (
        os.path.normpath(folder.resolve() / source.address)
        if is_local(source.address)
        else source.address
    )


def docs_of(folder: Path, provenance: Provenance, given: Sequence[str], settings: Settings) -> Docs:
    """The docs named on the command line, else those on record, else the catalog's."""
    notes = next((locate(source, folder) for source in provenance.sources if source.is_notes), None)
    recorded = tuple(locate(source, folder) for source in provenance.sources)
    if given:
        return Docs(required=tuple(given), optional=(notes,) if notes else (), notes=notes)
    if recorded:
        return Docs(optional=recorded, notes=notes)
    product = product_of_skill(folder.name, settings)
    return Docs(optional=tuple(products(settings)[product].sources)) if product else Docs()


def cite(passage: Passage) -> Citation:
    return Citation(id=passage.id, hash=passage.hash, source=passage.source)


def cited_sources(sourced: Iterable[SourcedSection]) -> frozenset[str]:
    return frozenset(citation.source for record in sourced for citation in record.passages)


def paragraph_hash(text: str) -> str:
    return digest(" ".join(text.split()))[:8]


def case_citations(written: Suite, corpus: Corpus) -> dict[str, Citation]:
    by_source = {passage.source: passage for passage in reversed(corpus.passages)}
    return {
        case.id: cite(by_source[case.source]) for case in written.cases if case.source in by_source
    }


def sourced_sections(
    skill: Skill, known: Iterable[SourcedSection], new: Citations
) -> list[SourcedSection]:
    """The record for each of the skill's sections that has sources."""
    known = list(known)
    by_hash = {record.hash: record for record in known}
    by_place = {(record.file, record.heading): record for record in known}
    records = []
    for section in sections(skill):
        earlier = by_hash.get(section.hash) or by_place.get((section.file, section.heading))
        if section.hash in new:
            cited = list({passage.id: cite(passage) for passage in new[section.hash]}.values())
            records.append(
                SourcedSection(
                    file=section.file,
                    heading=section.heading,
                    hash=section.hash,
                    paragraphs=[paragraph_hash(text) for _, text in section.paragraphs()],
                    passages=cited,
                )
            )
        elif earlier:
            records.append(earlier.model_copy(update={"file": section.file}))
    return records
