"""Makes the docs' examples brief: an agent reads every one of them."""

import ast
import re
import textwrap
from dataclasses import replace

from ...skill_files.identifiers import STRING
from ...sources.passages import Code

LINE_CHARS = 100
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_RESULT_TABLE = re.compile(r"(?s)/\*[-+].*?\*/|(?m:^[ \t]*/?\+[-+]+\+[ \t]*$.*)")
_QUOTED_QUERY = re.compile(r"(?<=\s)'SELECT\s(?:(?!--)[^'#])*'")
# Unquoted, a shell would write to a file named after the version.
_BARE_BOUND = re.compile(r"(?<= )[A-Za-z][\w.-]*>=\d[\w.]*(?!\S)")
# A small solver takes a quoted `my_schema.my_table` for a prefix, and appends the user's names.
_NEEDLESS_QUOTES = re.compile(r"(?<!\S)`(my\w+\.\w+)`")


def tidied(block: Code) -> Code:
    """The example without console output and, if it is long, without commentary."""
    text = _RESULT_TABLE.sub("", textwrap.dedent(block.typed or block.text))
    if len(text) > 240 and "# ///" not in text:
        text = re.sub(r"(?m)^[ \t]*(?:#(?!!)|// |-- ).*\n?", "", text)
        text = re.sub(r"(?m)  # [^\"'\n]*$", "", text) if block.language == "python" else text
        text = re.sub(r"\n\s*\n", "\n", text)
    text = re.sub(r"\A(?:#|--) (?!Note|///).*\n(?=.*\n?\Z)", "", text)  # the heading will say it
    if block.language == "bash":
        text = _QUOTED_QUERY.sub(lambda query: re.sub(r"\s*\n\s*", " ", query[0]), text)
        text = text if re.search(r"[\"'(]", text) else _BARE_BOUND.sub(r"'\g<0>'", text)
    if block.language == "bash" and len(joined := re.sub(r"\s*\\\n\s*", " ", text)) <= 200:
        text = joined
    text = re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)[ \t]+$", "", text)).strip()
    if block.language == "sql":
        text = _NEEDLESS_QUOTES.sub(r"\1", text)
    if block.language in ("sql", "python") and not re.search(r"\"{3}|'{3}|\\\n", text):
        text = _folded(text, is_sql=block.language == "sql")
    return Code(text, block.language, title=block.title)


def shortened(code: Code, longest: int) -> Code:
    """A long Python example without docstrings, and with fewer of its like definitions."""
    if code.language != "python" or len(code.text) <= longest:
        return code
    try:
        module = ast.parse(code.text)
    except (SyntaxError, ValueError):
        return code
    lines = dict(enumerate(code.text.split("\n"), 1))

    def drop(first: int, last: int | None) -> None:
        for number in range(first, (last or first) + 1):
            lines.pop(number, None)

    for node in ast.walk(module):
        if isinstance(node, _FUNCTIONS) and ast.get_docstring(node) and node.body[1:]:
            drop(node.body[0].lineno, node.body[0].end_lineno)
    decorated = [n for n in module.body if isinstance(n, _FUNCTIONS) and n.decorator_list]
    while len("\n".join(lines.values())) > longest and decorated[1:]:
        last = decorated.pop()
        if len(re.findall(rf"\b{last.name}\b", code.text)) == 1:
            drop(last.decorator_list[0].lineno, last.end_lineno)
    return replace(code, text="\n".join(lines.values()).rstrip())


def _folded(text: str, is_sql: bool) -> str:
    """Joins the lines that are broken only for layout."""
    lines: list[str] = []
    depth, is_open = 0, False
    for line in text.split("\n"):
        bare, body = STRING.sub("", line), line.strip()
        if re.search(r"[\"']", re.split(r"#|--", bare)[0]):
            return text  # a string runs over the line's end
        continues = depth > 0 or (is_sql and line[:1].isspace())
        if is_open and continues and body and len(lines[-1]) + len(body) < LINE_CHARS:
            is_tight = lines[-1][-1] in "([{" or body[0] in ")]}"
            lines[-1] += " " * (not is_tight) + body
        else:
            lines.append(line)
        code, *comment = re.split(r"#|--", bare)
        depth += len(re.findall(r"[(\[{]", code)) - len(re.findall(r"[)\]}]", code))
        is_open = bool(body) and not comment and not body.endswith(";")
    return "\n".join(lines)
