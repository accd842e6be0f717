"""Rewrites the containers of MkDocs, MDX, Quarto and Docusaurus as plain Markdown."""

import re

from .macros import outside_fences

_ADMONITION = re.compile(
    r"""([ \t]*)(?:!!!|\?\?\?\+?|===[+!]*)[ \t]+([\w-]*)[^"'\n]*(?:["'](.*)["'])?\s*"""
)
_DIVISION = re.compile(
    r"^[ \t]*(?::{3,}|/{3,})[ \t]*(?:\{[^\n]*|(\w+)[ \t\[]*([^\n\]]*)\]?)?[ \t]*$", re.M
)
# No possessive groups: before 3.11.5, Python matches them wrongly.
_ATTRIBUTES = r"""(?:"[^"]*"|'[^']*'|\{(?:[^{}]|\{[^{}]*\})*\}|[^<>"'{])*"""
_COMPONENT = re.compile(rf"(`[^`\n]+`)|<(/?)([A-Z][a-z]\w*|hfoptions?)(?=[\s/>])({_ATTRIBUTES})>")
_WHOLE_LINE_COMPONENT = re.compile(r"^[ \t]*</?(?:[A-Z][a-z]\w*|hfoptions?)\b[^\n]*>[ \t]*$", re.M)
_LABEL = re.compile(r"""\b(?:title|label|body|path|query|name|id)=["']([^"']+)["']""")
_MODULE_CODE = re.compile(
    r"^(?:import [^\n]*['\"];?|export (?:const|default|function)\b[^\n]*(?:\n[ \t}\])].*"
    r"|\n(?=\n[ \t]))*)$",
    re.M,
)
_COMMENT = re.compile(r"\{/\*(?:[^*{]|\*(?!/\})|\{(?!/\*))*\*/\}")
_CALLOUTS = {"Note", "Tip", "Warning", "Info", "Danger", "Caution"}


def plain_markdown(text: str, is_mdx: bool) -> str:
    if re.search(r"^[ \t]*(?:!!!|\?\?\?|===[+!]* )", text, re.M):
        text = _unnest_admonitions(text)
    has_components = is_mdx or _WHOLE_LINE_COMPONENT.search(text)
    pieces = []
    for piece, is_prose in outside_fences(text):
        if is_prose:
            if ":::" in piece or "///" in piece:
                piece = _DIVISION.sub(_division_label, piece)
            piece = piece.replace("[[autodoc]]", "API:")
            if is_mdx:
                piece = _MODULE_CODE.sub("", _COMMENT.sub("", piece))
                piece = _COMPONENT.sub(_component_label, piece)
            elif has_components:
                piece = _WHOLE_LINE_COMPONENT.sub(
                    lambda line: _COMPONENT.sub(_component_label, line[0]), piece
                )
        pieces.append(piece)
    return "".join(pieces)


def _division_label(found: re.Match[str]) -> str:
    if found[0].startswith("    ") and "///" in found[0]:  # a comment in indented code
        return found[0]
    return f"\n{found[2] or found[1].capitalize()}:\n" if found[1] else ""


def _component_label(found: re.Match[str]) -> str:
    if found[1]:
        return found[1]
    label = _LABEL.search(found[4])
    text = "" if found[2] else label[1] if label else found[3] if found[3] in _CALLOUTS else ""
    starts_line = not found.string[
        found.string.rfind("\n", 0, found.start()) + 1 : found.start()
    ].strip()
    if not starts_line:
        return f"{text}: " if text else ""
    return f"\n\n{text}:\n\n" if text else "\n\n"


def _unnest_admonitions(text: str) -> str:
    """Admonitions and tabs indent their content, which CommonMark would read as code."""
    lines: list[str] = []
    open_at: list[int] = []
    for piece, is_prose in outside_fences(text):
        for number, line in enumerate(piece.splitlines(keepends=True)):
            indent = len(line) - len(line.lstrip(" "))
            if line.strip() and (is_prose or number == 0):
                open_at = [level for level in open_at if level < indent]
            marker = _ADMONITION.fullmatch(line) if is_prose else None
            line = line[min(indent, 4 * len(open_at)) :]
            if marker:
                margin = " " * (len(line) - len(line.lstrip(" ")))
                line = f"\n{margin}{marker[3] or marker[2].capitalize()}:\n\n"
                open_at.append(indent)
            lines.append(line)
    return "".join(lines)
