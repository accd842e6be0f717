"""The links in a skill's Markdown."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import pyromark

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
)
_TARGET = re.compile(r"\](?:\(\s*|:[ \t]+)(<[^>\n]+>|[^)\s]+)")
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


def as_file(target: str) -> str:
    """The path that a link names, or nothing if it names no file."""
    return "" if _NOT_A_FILE.match(target) else unquote(re.split("[#?]", target)[0])


def possible_files(markdown: str) -> set[str]:
    """Every linked file, and some in code that only look linked; far quicker than parsing."""
    return {path for target in _TARGET.findall(markdown) if (path := as_file(target.strip("<>")))}
