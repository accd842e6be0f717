"""What an author asked `new` for, checked before anything is read or spent."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..skill_files.attribution import default_owner
from ..skill_files.provenance import Docs
from ..skill_files.records import Source
from ..skill_files.skill import name_problem
from ..skill_files.suite import Suite
from ..skill_files.suite_files import amended, load_suite
from ..skill_files.templates import Template
from ..sources.catalog import find_product
from ..sources.passages import Corpus, slug
from ..sources.read import Reader
from ..support import progress
from ..support.errors import BadInput, Unavailable
from ..support.files import read_bytes
from ..support.settings import Settings


def title_in_docs(name: str, corpus: Corpus) -> str:
    """The product's name as its docs spell it, such as `FastMCP` for `fastmcp`."""
    prose = re.sub(r"`[^`]*`", "", " ".join(passage.prose for passage in corpus.passages[:400]))
    parts = name.split("-")
    for size in range(len(parts), 0, -1):
        pattern = r"(?i)(?<![\w./-])" + "[ _-]?".join(map(re.escape, parts[:size])) + r"(?![\w-])"
        if spellings := Counter(re.findall(pattern, prose)):
            return spellings.most_common(1)[0][0]
    return name


@dataclass(frozen=True)
class Order:
    name: str
    product: str
    title: str
    folder: Path
    docs: Docs
    template: Template
    suite: Suite
    suite_yaml: bytes
    focus: str
    owner: str
    sources: list[Source] = field(default_factory=list)

    @classmethod
    def checked(
        cls,
        settings: Settings,
        product: str | None = None,
        name: str | None = None,
        docs: Sequence[str | Path] = (),
        add_docs: Sequence[str | Path] = (),
        notes: str | Path | None = None,
        suite: str | Path | None = None,
        focus: str = "",
        template: str = "basics",
        owner: str = "",
        out: str | Path = "outputs",
    ) -> "Order":
        entry = find_product(product, settings) if product else None
        name = product if name is None else name
        if name is None or not (entry or docs or add_docs):
            raise BadInput(
                "There is nothing to write a skill from.",
                "Give --product NAME, or --name NAME with --docs SOURCE.",
            )
        if problem := name_problem(name):
            usable = slug(re.sub(r"[\W_]+", " ", name))[:64].strip("-") or "my-product"
            raise BadInput(f"The name '{name}' {problem}.", f"Try --name {usable}.")
        sources = Docs(
            required=tuple(map(str, [*docs, *add_docs])),
            optional=tuple(entry.sources) if entry and not docs else (),
            notes=str(notes) if notes else None,
        )
        given = load_suite(Path(suite)) if suite else Suite(suite_name=name)
        suite_yaml = read_bytes(Path(suite)) if suite and Path(suite).suffix != ".json" else b""
        folder = Path(out).expanduser() / name
        order = cls(
            name,
            product or "",
            entry.title if entry else "",
            folder,
            sources,
            Template.load(template),
            given,
            suite_yaml,
            focus,
            owner or default_owner(),
        )
        order.check_folder_is_free()
        return order

    def check_folder_is_free(self) -> None:
        if self.folder.exists() and (not self.folder.is_dir() or any(self.folder.iterdir())):
            raise BadInput(
                f"{self.folder} exists, and `new` never overwrites.",
                f"Run `skillforge improve {self.folder}`, or choose another --out.",
            )
        nearest = next(parent for parent in self.folder.absolute().parents if parent.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise BadInput(f"Cannot write into {nearest}.", "Choose another --out.")

    def read(self, reader: Reader) -> tuple["Order", Corpus]:
        """The docs, and the order with what they add to it."""
        corpus = self.docs.read(reader)
        unread = corpus.unread_in_words
        if not corpus.pages:
            raise Unavailable(
                f"No source of {self.name} could be read: {'; '.join(unread)}.",
                "Check the network, or give --docs.",
            )
        for problem in unread:
            progress.note(f"Could not read {problem}. Going on without it.")
        progress.note(f"Read {len(corpus.pages)} pages, {len(corpus.passages)} passages.")
        title = self.title or title_in_docs(self.name, corpus)
        return replace(self, title=title, sources=self.docs.as_sources(corpus, self.folder)), corpus

    def suite_with(self, written: Suite) -> bytes:
        """The author's own EVAL.yaml with the examiner's cases after theirs, if they gave one."""
        return amended(self.suite_yaml, written) if self.suite_yaml else b""
