"""What `lint` checks of a skill's links."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from .links import as_file, links, possible_files
from .lint_rules import Problem, line_at
from .skill import Skill, is_internal


def broken_links(folder: Path, name: str, markdown: str) -> Iterator[Problem]:
    def fault(target: str) -> str:
        # Agents resolve a path against the skill's folder, and readers against the file's.
        places = [
            posixpath.normpath(posixpath.join(base, target))
            for base in (posixpath.dirname(name), "")
        ]
        existing = [place for place in places if os.path.exists(folder / place)]  # noqa: PTH110
        if not existing or target.startswith("/"):
            return "does not exist"
        inside = [place for place in existing if place != "." and not place.startswith("..")]
        return (
            "is internal, and is not exported" if inside and all(map(is_internal, inside)) else ""
        )

    if any(map(fault, possible_files(markdown))):
        for target, line in links(markdown):
            if (path := as_file(target)) and (why := fault(path)):
                yield Problem("broken-link", "error", line, f"The link's target '{target}' {why}.")


def unlinked(skill: Skill, texts: dict[str, str]) -> list[str]:
    references = [
        name
        for name in skill.markdown_files[1:]
        if name.lower().startswith(("references/", "reference/"))
    ]

    def is_named(name: str) -> bool:
        path = PurePosixPath(name)
        spellings = [
            path.name,
            path.name.replace(" ", "%20"),
            *[f"{path.parent.name}/"] * (len(path.parts) > 2),
        ]
        return any(
            spelling in text
            for other, text in texts.items()
            if other != name
            for spelling in spellings
        )

    return [name for name in references if not is_named(name)]


def web_links_of(skill: Skill) -> Iterator[tuple[str, str, int]]:
    from .identifiers import prose_of, urls_in

    for name in skill.markdown_files:
        text = skill.text(name)
        found = {
            target: line
            for target, line in links(text)
            if target.startswith(("http://", "https://"))
        }
        bare = urls_in(re.sub(r"`[^`\n]+`|\]\([^)]*\)", "", prose_of(text)))
        for url, line in ({url: line_at(text, text.find(url)) for url in bare} | found).items():
            yield name, url, line
