"""Includes and site generators' macros: resolved inside the source's root, or dropped."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...support.errors import BadInput
from ...support.files import MAX_FILE_BYTES, is_inside, read_text
from ..passages import fenced

MAX_INCLUDES = 500
_FENCE = re.compile(r"^[ \t>]*(?:[-*] |\d+\. +)?(`{3,}|~{3,})(.*)$", re.M)
_FRONTMATTER = re.compile(r"\A\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
# Generators expand these inside code blocks too.
_SNIPPET = re.compile(
    r"""^(?P<indent>[ \t]*)(?:-+8<-+[ \t]+["'](?P<a>[^"'\n]+)["']"""
    r"""|\{!>?[ \t]*(?P<b>[^!\n]+?)[ \t]*!\}"""
    r"|\{\{#(?:rustdoc_)?include (?P<c>[^}\n]+)\}\})[ \t]*$",
    re.M,
)
_INCLUDE = re.compile(
    r"""(?P<indent>^[ \t]*)?(?:\{\{<[ \t]*(?:include"""
    r"""|readfile)[ \t]+(?:file=)?["']?(?P<a>[^"'>\s]+)[^>\n]*>\}\}"""
    r"""|\{%-?[ \t]*include[\w-]*[ \t]+["']?(?P<b>[^"'%\s]+)[^%\n]*%\}"""
    r"""|<Snippet[ \t]+file=["'](?P<c>[^"'\n]+)["'][ \t]*/>|(?<!\S)<<(?P<d>[\w./-]+\.md)>>"""
    r"|\{\*[ \t]+(?P<e>[^\s*]+)[^*\n]*\*\})",
    re.M,
)
_IMPORT = re.compile(
    r"""^import[ \t]+(\w+)[ \t]+from[ \t]+["']([^"'\n]+\.mdx?)["'];?[ \t]*$""", re.M
)
_MACRO = re.compile(
    r"(`[^`\n]+`)|\{%[^%\n]{0,500}%\}|\{\{[<%][^\n]{0,500}?[>%]\}\}"
    r"|(?<!\$)\{\{[ \t]*[\w.]+[^{}\n]{0,200}\}\}"
)


def split_frontmatter(text: str) -> tuple[str, str]:
    found = _FRONTMATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def outside_fences(text: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it lies outside fenced code."""
    position, opening = 0, None
    for fence in _FENCE.finditer(text):
        if opening is None:
            if "`" not in fence[2]:
                yield text[position : fence.start()], True
                position, opening = fence.start(), fence[1]
        elif fence[1].startswith(opening) and not fence[2].strip():
            yield text[position : fence.end()], False
            position, opening = fence.end(), None
    yield text[position:], opening is None


def drop_macros(prose: str) -> str:
    return _MACRO.sub(lambda found: found[1] or "", prose) if "{" in prose else prose


@dataclass
class Includes:
    """Resolves the includes of one file. With no root, as on the web, all are dropped."""

    root: Path | None = None
    file: Path | None = None
    dropped: list[str] = field(default_factory=list)
    _count: int = 0
    _size: int = 0

    def expand(self, text: str, parents: tuple[Path, ...] = ()) -> str:
        if not any(
            sign in text for sign in ("8<", "{!", "{{", "{%", "{*", "<Snippet", ".md>>", "import ")
        ):
            return text
        text = _SNIPPET.sub(lambda found: self._replace(found, parents, as_is=True), text)
        imported = dict(_IMPORT.findall(text))
        pieces = []
        for piece, is_prose in outside_fences(text):
            if is_prose:
                for name, target in imported.items():
                    piece = re.sub(
                        rf"<{name}\b[^<>]*/>", lambda _, t=target: f'<Snippet file="{t}"/>', piece
                    )
                piece = _INCLUDE.sub(lambda found: self._replace(found, parents), piece)
            pieces.append(piece)
        return "".join(pieces)

    def read(self, target: str, parents: tuple[Path, ...] = ()) -> tuple[Path, str] | None:
        """The file that an include names, or None after noting why it was dropped."""
        self._count += 1
        if self._count > MAX_INCLUDES or self._size > MAX_FILE_BYTES:
            raise BadInput(f"its includes number over {MAX_INCLUDES} or are too large")
        path = self._find(target, parents[-1] if parents else self.file)
        if path is None or path in parents or path == self.file:
            self.dropped.append(
                f"the include '{target}' is missing, circular or outside the source"
            )
            return None
        text = read_text(path)
        self._size += len(text)
        return path, text

    def _find(self, target: str, including: Path | None) -> Path | None:
        if self.root is None or including is None:
            return None
        target = target.removeprefix("@site").lstrip("/")
        root = self.root
        bases = [including.parent, root, root.parent, root / "snippets", root / "_includes"]
        for base in bases:
            path = (base / target).resolve()
            inside = is_inside(path, root) and path.is_file()
            if inside and not any(
                part[0] == "." for part in path.relative_to(root.resolve()).parts
            ):
                return path
        return None

    def _replace(self, found: re.Match[str], parents: tuple[Path, ...], as_is: bool = False) -> str:
        named = next(value for key, value in found.groupdict().items() if value and key != "indent")
        target, _, part = named.strip().partition(":")
        included = self.read(target, parents)
        if included is None:
            return ""
        path, text = included
        text = _part_of(text, part)
        if path.suffix in (".md", ".mdx", ".qmd", ".html"):
            text = self.expand(split_frontmatter(text)[1], (*parents, path))
        elif not as_is:
            text = fenced(text.rstrip(), path.suffix[1:])
        return textwrap.indent(text.rstrip("\n"), found["indent"] or "")


def _part_of(text: str, part: str) -> str:
    """A range of lines, such as `3:8`, or a region between named markers."""
    lines = text.split("\n")
    if span := re.fullmatch(r"(\d*):(\d*)|(\d+)", part):
        lines = lines[int(span[1] or span[3] or 1) - 1 : int(span[2] or len(lines))]
    elif part:
        marker = re.compile(rf"(?:\[(?:start|end):|ANCHOR(?:_END)?: ){re.escape(part)}\b")
        marks = [number for number, line in enumerate(lines) if marker.search(line)]
        lines = lines[marks[0] + 1 : marks[-1]] if marks else []
    return "\n".join(line for line in lines if not re.search(r"8<-+ \[|ANCHOR(?:_END)?: ", line))
