"""A skill's Markdown as sections and paragraphs, each with its exact place in its file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ..sources.formats.macros import outside_fences, split_frontmatter
from ..support.files import digest
from .skill import Skill

KEEP = "<!-- keep -->"
_KEEP = re.compile(r"<!--\s*(?:skillforge:\s*)?keep\s*-->", re.I)
_HEADING = re.compile(r"^(#{1,6})[ \t]+(.+)$", re.M)


@dataclass(frozen=True)
class Section:
    """A heading and the text up to the next heading."""

    file: str
    heading: str
    level: int
    start: int
    text: str
    is_kept: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def hash(self) -> str:
        return digest(" ".join(self.text.split()))

    @property
    def label(self) -> str:
        return f"{self.file} > {self.heading}" if self.heading else self.file

    def paragraphs(self) -> Iterator[tuple[int, str]]:
        """The start and text of each paragraph, list or code block, with the blank lines after."""
        masked = _without_code(self.text)
        position = len(re.match(r".*\n*", self.text)[0]) if self.level else 0  # pyright: ignore
        # An indented block continues the list item above it.
        ends = [
            gap.end()
            for gap in re.finditer(r"\n(?:[ \t]*\n)+(?=\S)", masked)
            if gap.end() > position
        ]
        for end in [*ends, len(self.text)]:
            if self.text[position:end].strip():
                yield self.start + position, self.text[position:end]
            position = end


def _without_code(text: str) -> str:
    """The text with fenced code blotted out, so that offsets stay the same."""
    return "".join(
        piece
        if is_prose
        else re.sub(r"(?s)(\s*)(.*)", lambda found: found[1] + "x" * len(found[2]), piece, count=1)
        for piece, is_prose in outside_fences(text)
    )


@lru_cache(maxsize=512)
def file_sections(file: str, text: str) -> tuple[Section, ...]:
    offset = len(text) - len(split_frontmatter(text)[1])
    headings = list(_HEADING.finditer(_without_code(text), offset))
    starts = [offset, *(heading.start() for heading in headings), len(text)]
    found = []
    kept_level = 0
    marked_above = False
    for heading, start, end in zip([None, *headings], starts, starts[1:], strict=False):
        content = text[start:end]
        level = len(heading[1]) if heading else 0
        if level <= kept_level:
            kept_level = 0
        is_marked = marked_above or bool(_KEEP.search(content))
        # A marker on the line above a heading belongs to that heading too.
        marked_above = bool(_KEEP.fullmatch(content.rstrip().rpartition("\n")[2].strip()))
        if is_marked and not kept_level and not marked_above:
            kept_level = level
        if content.strip():
            title = _KEEP.sub("", heading[2]).strip(" \t#") if heading else ""
            found.append(Section(file, title, level, start, content, is_marked or bool(kept_level)))
    return tuple(found)


def sections(skill: Skill) -> list[Section]:
    return [
        section
        for name in skill.markdown_files
        for section in file_sections(name, skill.text(name))
    ]
