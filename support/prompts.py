"""Prompts are Markdown files: a Jinja template whose turns start with a role on its own line."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

_TURN = re.compile(r"^<!-- (system|user|assistant) -->\n", re.M)
_TEMPLATES = jinja2.Environment(
    undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


@cache
def _load(path: Path) -> list[tuple[str, jinja2.Template]]:
    _, *parts = _TURN.split(path.read_text("utf-8"))
    return [
        (role, _TEMPLATES.from_string(text))
        for role, text in zip(parts[::2], parts[1::2], strict=True)
    ]


def render_prompt(path: Path, /, **values: Any) -> list[tuple[str, str]]:
    """The role and text of each turn. Turns are split first, so a value cannot start one."""
    return [(role, template.render(values).strip()) for role, template in _load(path)]
