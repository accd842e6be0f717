"""What reading docs yields: pages, split at their headings into passages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ..support.files import digest

_FOOTER_DATE = re.compile(
    r"(?i)\W*(?:last )?(?:updated|modified|reviewed|edited)\b.{0,30}\d{4}.{0,30}"
)


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    text: str
    anchor: str = ""


@dataclass(frozen=True, slots=True)
class Prose:
    text: str


@dataclass(frozen=True, slots=True)
class Code:
    text: str
    language: str = ""
    typed: str = ""
    """For a console session, the commands without their output."""
    title: str = ""
    """The file that it belongs in, where the docs say."""


Block = Heading | Prose | Code


@dataclass
class Document:
    """One file or page, as its format's reader found it."""

    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    url: str = ""
    links: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    """What was left out, and why."""


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{fence}{language}\n{code}\n{fence}"


@dataclass(frozen=True)
class Passage:
    id: str
    source: str
    """The page's address, with the heading's anchor."""
    heading: tuple[str, ...]
    blocks: tuple[Prose | Code, ...]

    @property
    def page(self) -> str:
        return self.source.partition("#")[0]

    @property
    def code(self) -> list[Code]:
        return [block for block in self.blocks if isinstance(block, Code)]

    @cached_property
    def prose(self) -> str:
        return "\n\n".join(block.text for block in self.blocks if isinstance(block, Prose))

    @cached_property
    def text(self) -> str:
        """Prose and code, as Markdown."""
        return "\n\n".join(
            block.text if isinstance(block, Prose) else fenced(block.text, block.language)
            for block in self.blocks
        )

    @cached_property
    def hash(self) -> str:
        """Changes with the words and the code; not with wrapping, place or a footer's date."""
        texts = [block.text for block in self.blocks if not _FOOTER_DATE.fullmatch(block.text)]
        return digest(" ".join(" ".join(texts).split()))


@dataclass(frozen=True)
class Page:
    address: str
    title: str
    passages: tuple[Passage, ...]
    links: tuple[str, ...] = ()
    url: str = ""
    """Where it is published, if that is known."""
    origin: str = ""
    """The source that it was read from."""
    is_notes: bool = False


@dataclass(frozen=True)
class Skipped:
    source: str
    reason: str


@dataclass
class Corpus:
    """Everything read from some sources, pages in navigation order."""

    pages: list[Page] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    unread: list[Skipped] = field(default_factory=list)
    """Whole sources that could not be read."""
    missed: list[str] = field(default_factory=list)
    """Addresses that may hold docs but were not read: a fault, or the page limit."""
    licences: list[str] = field(default_factory=list)

    @cached_property
    def passages(self) -> list[Passage]:
        return [passage for page in self.pages for passage in page.passages]

    @cached_property
    def by_id(self) -> dict[str, Passage]:
        return {passage.id: passage for passage in self.passages}

    @property
    def unread_in_words(self) -> list[str]:
        return [f"{entry.source} ({entry.reason.rstrip('.')})" for entry in self.unread]

    @classmethod
    def merge(cls, parts: Iterable["Corpus"]) -> "Corpus":
        merged = cls()
        for part in parts:
            merged.pages += part.pages
            merged.skipped += part.skipped
            merged.unread += part.unread
            merged.missed += part.missed
            merged.licences += part.licences
        return merged


def slug(text: str) -> str:
    return re.sub(r"[\s-]+", "-", re.sub(r"[^\w\s-]", "", text.lower())).strip("-")


def split_passages(address: str, title: str, blocks: Iterable[Block]) -> Iterator[Passage]:
    """One passage per heading with content. Its id depends only on its page and heading path."""
    seen: dict[tuple[str, ...], int] = {}
    for trail, content in _under_headings(blocks):
        path = tuple(heading.text for heading in trail)
        if path[:1] != (title,):
            path = (title, *path)
        seen[path] = seen.get(path, 0) + 1
        anchor = f"#{trail[-1].anchor or slug(trail[-1].text)}" if trail else ""
        identity = digest(address, *path[1:], str(seen[path]))[:12]
        yield Passage(identity, address + anchor, path, tuple(content))


def _under_headings(blocks: Iterable[Block]) -> Iterator[tuple[list[Heading], list[Prose | Code]]]:
    trail: list[Heading] = []
    content: list[Prose | Code] = []
    for block in blocks:
        if isinstance(block, Heading):
            if content:
                yield trail, content
            trail, content = [*(up for up in trail if up.level < block.level), block], []
        else:
            content.append(block)
    if content:
        yield trail, content
