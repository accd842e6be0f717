"""Markdown, MDX and Quarto."""

import contextlib
import html
import re
import textwrap
from typing import Any

import pyromark

from ...support.errors import BadInput
from ...support.yaml_files import parse_yaml
from ..passages import Document, Heading, Prose
from .code import code_block
from .dialects import plain_markdown
from .html import is_hidden_tag, read_fragment
from .macros import Includes, drop_macros, split_frontmatter

_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
_MAX_NESTING = 20
_INLINE = {"Emphasis", "Strong", "Link", "Image", "TableCell"}
_ANCHOR = re.compile(r"\s*(?:\{:?\s*#([\w.:-]+)[^{}]*\}|\[\[([\w-]+)\]\])$")
_SENTENCE = re.compile(r"(?:[-*] |\d+\. )?[A-Z][a-z']*,? (?:[^\s=;{}|]+\s+){3,}[^\s=;{}|]*[.:!?]")
_ANNOUNCES_OUTPUT = re.compile(r"(?i)\b(?:output|error|message|response|returns|produces)\b[^.]*:$")
_ESCAPED_PLACEHOLDER = re.compile(r"\b[A-Z][A-Z0-9]*(?:\\_[A-Z0-9]+)+\b")
_HTML_TAGS = {
    "a",
    "abbr",
    "b",
    "br",
    "code",
    "del",
    "details",
    "div",
    "em",
    "font",
    "i",
    "img",
    "ins",
    "kbd",
    "li",
    "mark",
    "ol",
    "p",
    "pre",
    "s",
    "small",
    "span",
    "strong",
    "sub",
    "summary",
    "sup",
    "table",
    "tbody",
    "td",
    "th",
    "thead",
    "tr",
    "tt",
    "u",
    "ul",
    "var",
    "wbr",
}


def read_markdown(text: str, includes: Includes, is_mdx: bool = False) -> Document:
    frontmatter, body = split_frontmatter(text)
    reader = _Reader(is_mdx)
    reader.read(plain_markdown(includes.expand(body), is_mdx))
    document = reader.document
    with contextlib.suppress(BadInput):  # broken frontmatter costs only the title
        if isinstance(fields := parse_yaml(frontmatter, "frontmatter"), dict):
            document.title = str(fields.get("title") or "")
            document.url = str(fields.get("uri") or fields.get("url") or "")
    return document


class _Reader:
    """Turns the parser's events into blocks."""

    def __init__(self, is_mdx: bool) -> None:
        self.document = Document()
        self._is_mdx = is_mdx
        self._words: list[str] = []
        self._hidden_tag = ""
        self._hidden_depth = 0

    def read(self, text: str, nesting: int = 0) -> None:
        events: Any = iter(_PARSER.events(text))
        for event in events:
            if isinstance(event, str):
                self._words.append(" ")
                continue
            ((kind, value),) = event.items()
            if kind in ("InlineHtml", "Html"):
                self._inline_html(value)
            elif kind in ("Text", "Code"):
                if not self._hidden_depth:
                    self._words.append(value if kind == "Text" else f"`{value.strip()}`")
            elif kind == "Start":
                self._start(value, events, nesting)
            elif value == "TableCell":
                self._words.append(" | ")
            elif isinstance(value, dict) and "Heading" in value:
                self._heading(int(value["Heading"][1]))
            elif isinstance(value, dict) or value not in _INLINE:
                self._flush()
        self._flush()

    def _start(self, value: Any, events: Any, nesting: int) -> None:
        name, detail = (value, None) if isinstance(value, str) else next(iter(value.items()))
        if name == "Link" and detail:
            self.document.links.append(detail["dest_url"])
        elif name == "Image":
            _content(events, name)
        elif name not in _INLINE:
            self._flush()
            if name == "CodeBlock":
                self._code(_content(events, name), detail, nesting)
            elif name == "HtmlBlock":
                self._html_block(_content(events, name), nesting)

    def _code(self, text: str, kind: Any, nesting: int) -> None:
        if self._hidden_depth or not text.strip():
            return
        info = "" if kind == "Indented" else kind["Fenced"]
        directive = re.match(r"\{(note|tip|warning|important|admonition|tab-\w+|dropdown)\}", info)
        is_prose = directive or (
            kind == "Indented" and (self._is_mdx or self._reads_as_prose(text))
        )
        if is_prose and nesting < _MAX_NESTING:
            self.read(text, nesting + 1)
            return
        language = re.match(r"(?:\{code(?:-block|-cell)?\})?[\s{.]*([\w+#./-]*)", info)
        title = re.search(r"""(?:title|filename)=["']([^"']+)""", info)
        text = _ESCAPED_PLACEHOLDER.sub(lambda name: name[0].replace("\\", ""), text)
        block = code_block(text, language[1] if language else "", title[1] if title else "")
        self.document.blocks.append(block)

    def _reads_as_prose(self, indented: str) -> bool:
        text = textwrap.dedent(indented).strip()
        lead = self.document.blocks[-1].text if self.document.blocks else ""
        is_a_sentence = _SENTENCE.fullmatch(text.partition("\n\n")[0][:2000])
        return bool(
            re.search(r"(?m)^```", text)
            or (is_a_sentence and not _ANNOUNCES_OUTPUT.search(lead[-200:]))
        )

    def _html_block(self, text: str, nesting: int) -> None:
        tags = list(re.finditer(r"</?\w[^<>]*>", text))
        if self._hidden_depth or (tags and "</" not in text and is_hidden_tag(tags[0][0])):
            for tag in tags:  # a hidden element that spans several blocks
                self._inline_html(tag[0])
            return
        before, fence, after = text.partition("\n```")
        if fence and "<pre" not in before and "<!--" not in before and nesting < _MAX_NESTING:
            self._html_block(before, nesting + 1)
            self.read(fence + after, nesting + 1)
            return
        fragment = read_fragment(drop_macros(text) if "<pre" not in text else text)
        self.document.blocks += fragment.blocks
        self.document.links += fragment.links

    def _inline_html(self, tag: str) -> None:
        found = re.match(r"<(/?)([\w-]+)", tag)
        if not found:
            return
        closing, name = found[1], found[2]
        if self._hidden_depth:
            self._hidden_depth += (-1 if closing else 1) if name == self._hidden_tag else 0
        elif name in ("script", "style") or (" " in tag and is_hidden_tag(tag)):
            if not closing and not tag.endswith("/>") and name not in ("img", "br", "input"):
                self._hidden_tag, self._hidden_depth = name, 1
        elif name in ("code", "br"):
            self._words.append("`" if name == "code" else " ")
        elif name not in _HTML_TAGS and "=" not in tag and not closing:
            self._words.append(html.unescape(tag))  # a placeholder, such as <name>

    def _take(self) -> str:
        text = " ".join(drop_macros("".join(self._words)).split()).strip("| ")
        self._words = []
        return text

    def _flush(self) -> None:
        if self._words and (text := self._take()):
            self.document.blocks.append(Prose(re.sub(r" ([.,:;])(?= |$)", r"\1", text)))

    def _heading(self, level: int) -> None:
        text = self._take()
        anchor = _ANCHOR.search(text)
        if anchor:
            self.document.blocks.append(
                Heading(level, text[: anchor.start()], anchor[1] or anchor[2])
            )
        elif text:
            self.document.blocks.append(Heading(level, text))


def _content(events: Any, name: str) -> str:
    """The text up to the end of the element that has just started."""
    pieces = []
    for event in events:
        if event == {"End": name}:
            break
        if isinstance(event, dict):
            pieces.append(event.get("Text") or event.get("Html") or "")
    return "".join(pieces)
