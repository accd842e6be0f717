"""The links in a skill's Markdown."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import pyromark

from ..sources.formats.macros import outside_fences

# Without tables: that extension discards the cells past a header's last, links and all.
_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_FOOTNOTES)
_TARGET = re.compile(r"\](?:\(\s*|:[ \t]+)(<[^>\n]+>|[^)\s]+)")
# Meant as a link, though a space in its path keeps Markdown from reading it as one.
_WITH_SPACES = re.compile(
    r"""`[^`\n]+`|\]\(((?=[^)\n]*(?:/|\.md))[^\s)<"']+ [^)\n"']*[^\s)"'])\)"""
)
_NOT_A_FILE = re.compile(r"[a-zA-Z][\w+.-]*:|//|#|$")


def links(markdown: str) -> Iterator[tuple[str, int]]:
    """The target and line of each link and image, outside code."""
    data = markdown.encode()
    events: Any = _PARSER.events_with_range(markdown)
    line, position = 1, 0
    for event, span in events:
        started = event.get("Start") if isinstance(event, dict) else None
        if isinstance(started, dict) and (link := started.get("Link") or started.get("Image")):
            line += data.count(b"\n", position, span["start"])
            position = max(position, span["start"])
            if link["link_type"] != "Email":
                yield link["dest_url"], line
    line = 1
    for piece, is_prose in outside_fences(markdown):
        for found in _WITH_SPACES.finditer(piece) if is_prose else ():
            if found[1]:
                yield found[1].strip(), line + piece.count("\n", 0, found.start())
        line += piece.count("\n")


def as_file(target: str) -> str:
    """The path that a link names, or nothing if it names no file."""
    return "" if _NOT_A_FILE.match(target) else unquote(re.split("[#?]", target)[0])


def possible_files(markdown: str) -> set[str]:
    """Every linked file, and some in code that only look linked; far quicker than parsing."""
    return {path for target in _TARGET.findall(markdown) if (path := as_file(target.strip("<>")))}
