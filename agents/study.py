"""What is known of an existing skill's product: its docs or, with none, the skill itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..skill_files.provenance import Docs, docs_of
from ..skill_files.records import Provenance
from ..skill_files.skill import Skill
from ..skill_files.workspace import Workspace
from ..sources.catalog import product_of_skill, products
from ..sources.formats.macros import Includes
from ..sources.pages import add_page, read_document
from ..sources.passages import Corpus
from ..sources.read import Reader
from ..support.settings import Settings
from .knowledge import Knowledge
from .order import title_in_docs
from .plan import Plan
from .research.topics import Topic


@dataclass(frozen=True)
class Study:
    knowledge: Knowledge
    docs: Docs
    has_docs: bool
    unread: list[str]

    @classmethod
    def of(
        cls, workspace: Workspace, given: Sequence[str | Path], plan: Plan, settings: Settings
    ) -> "Study":
        docs = docs_of(
            workspace.folder, workspace.provenance, [str(source) for source in given], settings
        )
        return cls.on(workspace, docs, docs.read(Reader(settings)), plan, settings)

    @classmethod
    def on(
        cls, workspace: Workspace, docs: Docs, corpus: Corpus, plan: Plan, settings: Settings
    ) -> "Study":
        skill, provenance = workspace.skill, workspace.provenance
        unread, has_docs = corpus.unread_in_words, bool(corpus.pages)
        corpus = corpus if has_docs else _as_docs(skill)
        product = products(settings).get(product_of_skill(skill.name, settings) or "")
        title = provenance.title or (
            product.title if product else title_in_docs(skill.name, corpus)
        )
        return cls(Knowledge(title, corpus, plan, focus=provenance.focus), docs, has_docs, unread)

    def topics(self) -> list[Topic]:
        """Docs without examples still give a large examiner pages to work from."""
        pages = self.knowledge.corpus.pages[: self.knowledge.plan.topics]
        return self.knowledge.candidates or [
            Topic([], title=page.title, extra_passages=list(page.passages)) for page in pages
        ]

    def recorded(self, workspace: Workspace, skill: Skill) -> Provenance:
        """The provenance, with these docs if it had none.

        Only `refresh` moves a skill on to newer docs.
        """
        provenance, knowledge = workspace.provenance, self.knowledge
        if provenance.sources or not self.has_docs:
            return provenance
        names = [
            name
            for file in skill.markdown_files
            for name in knowledge.vocabulary.ungrounded(skill.text(file))
        ]
        return provenance.model_copy(
            update={
                "title": knowledge.title,
                "sources": self.docs.as_sources(knowledge.corpus, workspace.folder),
                "pages": [page.title for page in knowledge.corpus.pages],
                "unsourced": sorted(set(names)),
            }
        )


def _as_docs(skill: Skill) -> Corpus:
    corpus = Corpus()
    for name in skill.markdown_files:
        add_page(corpus, name, read_document(skill.files[name], ".md", Includes()))
    if not corpus.pages:
        add_page(
            corpus,
            skill.main,
            read_document(f"{skill.name}: {skill.description}".encode(), ".md", Includes()),
        )
    return corpus
