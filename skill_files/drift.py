"""How the docs have moved under a skill, down to the section and the identifier."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from ..sources.addresses import is_under
from ..sources.passages import Corpus, Page, Passage
from ..sources.retirement import is_about_changes
from ..sources.weights import page_weights
from .grounding import Vocabulary
from .records import Citation, Provenance
from .sections import Section, file_sections, sections
from .skill import Skill

IMPORTANT_SHARE = 0.5
MOST_NEW_PAGES = 5


@dataclass(frozen=True)
class Reason:
    kind: str
    identifier: str | None
    detail: str
    file: str | None = None
    section: str | None = None


class CurrentDocs:
    """A corpus, indexed once for all the skills that draw on it."""

    def __init__(self, corpus: Corpus, never_read: Collection[str] = ()) -> None:
        """A source that the skill was written without holds nothing that it teaches."""
        self.corpus = corpus
        self._lacks_a_source = any(entry.source not in never_read for entry in corpus.unread)
        self.is_complete = not self._lacks_a_source and not corpus.missed

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.corpus)

    @cached_property
    def by_hash(self) -> dict[str, Passage]:
        return {passage.hash: passage for passage in self.corpus.passages}

    @cached_property
    def important_pages(self) -> list[Page]:
        """The weightier half of the pages with examples, and the pages on what has changed."""
        weights = page_weights(self.corpus)
        pages = sorted(
            (page for page in self.corpus.pages if any(p.code for p in page.passages)),
            key=lambda page: -weights[page.address],
        )
        cut = weights[pages[int(len(pages) * IMPORTANT_SHARE)].address] * 0.85 if pages else 0
        return [
            page
            for page in pages
            if weights[page.address] >= cut or is_about_changes(page.passages[0])
        ]

    def successor(self, citation: Citation) -> Passage | None:
        """The cited passage as it is now: unchanged anywhere, or changed in its place."""
        return self.by_hash.get(citation.hash) or self.corpus.by_id.get(citation.id)

    def may_be_unread(self, citation: Citation) -> bool:
        page = citation.source.partition("#")[0]
        return self._lacks_a_source or any(
            is_under(page, address) for address in self.corpus.missed
        )


def dropped_names(section: Section, docs: CurrentDocs, provenance: Provenance) -> dict[str, str]:
    """What the section teaches that the docs no longer do, each with its standing."""
    vocabulary = docs.vocabulary
    standings = {
        name: vocabulary.standing(name)
        for name in vocabulary.taught(section.text)
        if "://" not in name
    }
    # With part of the docs unread, absence proves nothing.
    return {
        name: standing
        for name, standing in standings.items()
        if standing != "current"
        and docs.is_complete
        and (standing == "retired" or name not in provenance.unsourced)
    }


def new_pages(skill: Skill, docs: CurrentDocs, provenance: Provenance) -> list[Page]:
    known = set(provenance.pages)
    if not known:
        return []
    cited = {
        passage.page
        for record in provenance.sections
        for c in record.passages
        if (passage := docs.successor(c))
    }
    text = "\n".join(skill.text(name) for name in skill.markdown_files)

    def is_covered(page: Page) -> bool:
        names = Counter(
            name
            for passage in page.passages
            for code in passage.code
            for name in docs.vocabulary.in_code(code)
        )
        return all(name in text for name in names if "://" not in name)

    return [
        page
        for page in docs.important_pages
        if page.title not in known and page.address not in cited and not is_covered(page)
    ][:MOST_NEW_PAGES]


def drift(skill: Skill, docs: CurrentDocs, provenance: Provenance) -> Iterator[Reason]:
    for record in provenance.sections:
        if not any(
            s.hash == record.hash or (s.file, s.heading) == (record.file, record.heading)
            for s in _sections_of(skill, record.file)
        ):
            continue  # the author has removed it
        for citation in record.passages:
            now = docs.successor(citation)
            where = f"{record.file} > {record.heading} cites {citation.source}"
            if now and now.hash != citation.hash:
                yield Reason(
                    "passage-changed",
                    None,
                    f"{where}, which has changed",
                    record.file,
                    record.heading,
                )
            elif not now and docs.may_be_unread(citation):
                yield Reason(
                    "unreachable",
                    None,
                    f"{where}, which could not be read",
                    record.file,
                    record.heading,
                )
            elif not now:
                yield Reason(
                    "passage-vanished", None, f"{where}, which is gone", record.file, record.heading
                )
    for section in sections(skill):
        for name, standing in dropped_names(section, docs, provenance).items():
            kind, why = (
                ("identifier-deprecated", "name only as removed or deprecated")
                if standing == "retired"
                else ("identifier-dropped", "do not have")
            )
            yield Reason(
                kind,
                name,
                f"{section.label} teaches `{name}`, which the docs {why}",
                section.file,
                section.heading,
            )
    for page in new_pages(skill, docs, provenance):
        yield Reason(
            "new-docs", None, f"the new page '{page.title}' ({page.address}) is not covered"
        )


def _sections_of(skill: Skill, file: str) -> tuple[Section, ...]:
    return file_sections(file, skill.text(file)) if file in skill.files else ()
