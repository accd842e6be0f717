"""reStructuredText, with Sphinx's directives and roles reduced to their content."""

import re
import textwrap

from docutils.core import publish_parts
from docutils.parsers.rst import languages

from ..passages import Document
from .html import read_fragment
from .macros import Includes

_DIRECTIVE = re.compile(r"^([ \t]*)\.\. ([\w:-]+)::[ \t]*(.*)((?:\n\1[ \t]+:[\w -]+:.*)*)", re.M)
_ROLE = re.compile(r":[\w:-]{1,30}:`[~!]?([^`<]+?)(?:\s*<[^`>]+>)?`")
_CODE = {"code", "code-block", "sourcecode", "code-tab", "doctest", "testcode", "ipython"}
_WITHOUT_CONTENT = {"toctree", "raw", "index", "meta", "highlight", "contents", "testsetup"}
_SAFE = {
    "report_level": 5,
    "halt_level": 5,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "strip_comments": True,
    "syntax_highlight": "none",
    "embed_stylesheet": False,
    "initial_header_level": 1,
    "_disable_config": True,
}


def plain_roles(text: str) -> str:
    return _ROLE.sub(r"``\1``", text)


def read_rst(text: str, includes: Includes) -> Document:
    parts = publish_parts(_standard(text, includes), writer="html5", settings_overrides=_SAFE)
    return read_fragment(str(parts.get("body")))


def _standard(text: str, includes: Includes) -> str:
    """The text with only the directives that docutils knows."""

    def rewrite(found: re.Match[str]) -> str:
        indent, name, argument = found[1], found[2].lower(), found[3]
        if name in ("include", "literalinclude"):
            included = includes.read(argument.strip())
            if included is None:
                return ""
            path, content = included
            if name == "include":
                return textwrap.indent(_standard(content, includes), indent)
            if lines := re.search(r":lines: *(\d+)-(\d+)", found[4]):
                content = "\n".join(content.split("\n")[int(lines[1]) - 1 : int(lines[2])])
            return (
                f"{indent}.. code:: {path.suffix[1:]}\n\n{textwrap.indent(content, indent + '   ')}"
            )
        if name in _CODE:
            return f"{indent}.. code:: {argument.partition(' ')[0]}"
        if name in _WITHOUT_CONTENT:
            return f"{indent}.. dropped"
        if name in languages.get_language("en").directives and name != "class":  # pyright: ignore
            return found[0]
        label = f"Deprecated since {argument}" if name == "deprecated" else argument
        return (
            f"{indent}{label}\n\n{indent}.. container::\n" if label else f"{indent}.. container::"
        )

    return plain_roles(_DIRECTIVE.sub(rewrite, text))
