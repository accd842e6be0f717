"""Templates lay out a new skill: a built-in one, or a user's folder."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from pydantic import Field, field_validator

from ..support.errors import BadInput
from ..support.files import read_text
from ..support.yaml_files import Strict, parse_model, suggest

BUILT_IN = Path(__file__).parent.parent / "skill_templates"
DEFAULT_TEMPLATE = "basics"
MAIN_TEMPLATE, REFERENCE_TEMPLATE = "SKILL.md.jinja", "reference.md.jinja"


class Options(Strict):
    purpose: str = Field(default="", description="What the skill is for; a large model is told.")
    prefer: str = Field(
        default="",
        description="A regular expression for the headings or `language:NAME` to rank first.",
    )

    in_order: bool = Field(
        default=False,
        description="Whether SKILL.md holds one topic's steps, in the order of the docs.",
    )

    @field_validator("prefer")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"bad regular expression ({error})") from error
        return pattern


@dataclass(frozen=True)
class Template:
    label: str
    files: dict[str, str]
    options: Options

    @classmethod
    def load(cls, name: str = DEFAULT_TEMPLATE) -> "Template":
        built_in = {
            path.parent.name: path.parent for path in sorted(BUILT_IN.glob(f"*/{MAIN_TEMPLATE}"))
        }
        folder = built_in.get(name) or Path(name).expanduser()
        if not (folder / MAIN_TEMPLATE).is_file():
            hint = (
                suggest(name, built_in)
                or f"Choose from {', '.join(built_in)}, or name a folder with a {MAIN_TEMPLATE}."
            )
            raise BadInput(f"Unknown template '{name}'.", hint)
        file = folder / "template.yaml"
        paths = [*BUILT_IN.glob("*.jinja"), *folder.glob("*.jinja")]
        template = cls(
            name,
            {path.name: read_text(path) for path in paths},
            parse_model(Options, read_text(file), file) if file.exists() else Options(),
        )
        # A fault should show now, not after the model calls.
        template.render(
            MAIN_TEMPLATE,
            name="",
            title="",
            summary="",
            programs=[],
            notes=[],
            setup=[],
            tasks=[],
            warnings=[],
            references=[],
            mcp=[],
        )
        template.render(REFERENCE_TEMPLATE, title="", entries=[])
        return template

    def render(self, file: str, **values: Any) -> str:
        environment = SandboxedEnvironment(
            loader=jinja2.DictLoader(self.files),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        try:
            text = environment.get_template(file).render(values)
        except jinja2.TemplateError as error:
            line = f":{error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise BadInput(f"{self.label}/{file}{line}: {error}.", "Fix the template.") from error
        return text.strip() + "\n"
