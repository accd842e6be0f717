"""Lints SKILL.md's frontmatter as installers read it, and repairs what they would reject."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from ..sources.formats.macros import split_frontmatter
from ..support.yaml_files import YamlSyntaxError, line_of, parse_yaml
from .lint_rules import Problem, lacks_a_when
from .skill import MAX_DESCRIPTION, name_problem

MAX_COMPATIBILITY = 500
SPECIFIED_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_ENTRY = re.compile(r"(?m)^([ \t]*[\w-]+:[ \t]+)([^\s|>].*(?:\n[ \t]+(?![\w-]+:(?:\s|$))\S.*)*)$")


def frontmatter_problems(text: str, folder_name: str) -> Iterator[Problem]:
    frontmatter, body = split_frontmatter(text)
    if body == text:
        why = (
            "is not closed by a line of ---"
            if text.lstrip().startswith("---")
            else "is missing; start the file with name and description between lines of ---"
        )
        yield Problem("frontmatter", "error", 1, f"The frontmatter {why}.")
        return
    above = text[: text.index("---")]
    if above:
        yield Problem(
            "frontmatter",
            "error",
            1,
            "Installers need --- on the very first line; --fix removes what is before it.",
        )
    source = "\n" * (above.count("\n") + 1) + frontmatter
    for line, cause, is_fatal in _misread_values(source):
        yield Problem(
            "yaml",
            "error" if is_fatal else "warning",
            line,
            f"{cause}; --fix puts the value in quotes.",
        )
    if tab := re.search(r"(?m)^ *\t", source):
        yield Problem(
            "yaml",
            "error",
            source.count("\n", 0, tab.start()) + 1,
            "YAML is indented with spaces, not tabs; --fix replaces them.",
        )
    source = _repaired_yaml(source)
    try:
        fields = parse_yaml(source, "SKILL.md")
    except YamlSyntaxError as error:
        yield Problem(
            "yaml", "error", error.line, f"The frontmatter is not valid YAML: {error.problem}."
        )
        return
    yield from _field_problems(fields if isinstance(fields, dict) else {}, source, folder_name)


def _field_problems(fields: dict[str, Any], source: str, folder_name: str) -> Iterator[Problem]:
    def error(rule: str, key: str, message: str) -> Problem:
        return Problem(rule, "error", line_of(source, [key]), message)

    name, description = fields.get("name"), fields.get("description")
    if not isinstance(name, str) or not name.strip():
        yield error("name", "name", f"The name is missing; add 'name: {folder_name}'.")
    elif problem := name_problem(name.strip()):
        yield error("name", "name", f"The name '{name}' {problem}.")
    elif unicodedata.normalize("NFKC", name.strip()) != unicodedata.normalize("NFKC", folder_name):
        yield error(
            "folder-name",
            "name",
            f"The name '{name}' differs from the folder's, '{folder_name}'; rename one.",
        )
    if not isinstance(description, str) or not description.strip():
        yield error(
            "description",
            "description",
            "The description is missing or is not text; say what the skill does and when "
            "to use it.",
        )
    elif len(description) > MAX_DESCRIPTION:
        yield error(
            "description",
            "description",
            f"The description has {len(description)} characters; the limit is {MAX_DESCRIPTION}.",
        )
    elif (
        lacks_a_when(description) and str(fields.get("disable-model-invocation")).lower() != "true"
    ):
        yield Problem(
            "description-when",
            "warning",
            line_of(source, ["description"]),
            "The description does not say when to use the skill; add 'Use when ...'.",
        )
    compatibility = fields.get("compatibility") or ""
    if not isinstance(compatibility, str) or len(compatibility) > MAX_COMPATIBILITY:
        yield error(
            "compatibility",
            "compatibility",
            f"compatibility must be text of at most {MAX_COMPATIBILITY} characters.",
        )
    for key in fields:
        if key not in SPECIFIED_KEYS:
            message = (
                f"'{key}' is not in the Agent Skills specification, and strict installers "
                "reject it; it can go under metadata."
            )
            yield Problem("vendor-key", "warning", line_of(source, [key]), message)


def _why_misread(value: str) -> tuple[str, bool] | None:
    """What YAML makes of an unquoted value, and whether that is an error."""
    try:
        parsed = parse_yaml(f"key: {value}", "")
    except YamlSyntaxError:
        if (
            value[0] in "\"'[{"
            and ": " not in value
            and value[0] + value[-1] in ('""', "''", "[]", "{}")
        ):
            return "The value's own quotes or backslashes are not valid YAML", True
        return (
            "An unquoted value holds a colon"
            if re.search(r":(?:\s|$)", value)
            else f"An unquoted value starts with {value[0]}"
        ), True
    kept = parsed["key"] if isinstance(parsed, dict) else None
    if isinstance(kept, str) and value[0] not in "\"'" and re.search(r" #\w", value):
        return "YAML takes everything from ' #' on for a comment", False
    return None


def _misread_values(source: str) -> Iterator[tuple[int, str, bool]]:
    for entry in _entries(source):
        if found := _why_misread(entry[2]):
            yield source.count("\n", 0, entry.start()) + 1, *found


def _entries(source: str) -> list[re.Match[str]]:
    """Keys with a value on their own line; the text of a block value is not among them."""
    blocks = [
        found.span()
        for found in re.finditer(r"(?m)^( *)[\w-]+:[ \t]+[|>].*(?:\n(?:\1[ \t].*)?$)*", source)
    ]
    suspects = (
        entry for entry in _ENTRY.finditer(source) if re.search(r"""[:#"'`@*&!%\[{\\]""", entry[2])
    )
    return [
        entry
        for entry in suspects
        if not any(start <= entry.start() < end for start, end in blocks)
    ]


def _repaired_yaml(source: str) -> str:
    source = re.sub(r"(?m)^[ \t]*\t", lambda margin: margin[0].replace("\t", "  "), source)
    for entry in reversed(_entries(source)):
        if _why_misread(value := entry[2].rstrip()):
            inner = (
                value[1:-1]
                if value[0] == value[-1] and value[0] in "\"'" and len(value) > 1
                else value
            )
            quoted = "'" + inner.replace("'", "''") + "'"
            source = source[: entry.start(2)] + quoted + source[entry.start(2) + len(value) :]
    return source


def repaired(text: str) -> str:
    frontmatter, body = split_frontmatter(text)
    return (
        text if body == text else text.lstrip().replace(frontmatter, _repaired_yaml(frontmatter), 1)
    )
