"""Makes the docs' examples brief: an agent reads every one of them."""

import re
import textwrap

from ...skill_files.identifiers import STRING
from ...sources.passages import Code

LINE_CHARS = 100
_RESULT_TABLE = re.compile(r"(?s)/\*[-+].*?\*/|(?m:^[ \t]*/?\+[-+]+\+[ \t]*$.*)")
# A small solver takes a quoted `my_schema.my_table` for a prefix, and appends the user's names.
_NEEDLESS_QUOTES = re.compile(r"(?<!\S)`(my\w+\.\w+)`")


def tidied(block: Code) -> Code:
    """The example without console output and, if it is long, without commentary."""
    text = _RESULT_TABLE.sub("", textwrap.dedent(block.typed or block.text))
    if len(text) > 240 and "# ///" not in text:
        text = re.sub(r"(?m)^[ \t]*(?:#(?!!)|// |-- ).*\n?", "", text)
        text = re.sub(r"\n\s*\n", "\n", text)
    text = re.sub(r"\A(?:#|--) (?!Note|///).*\n(?=.*\n?\Z)", "", text)  # the heading will say it
    if block.language == "bash" and len(joined := re.sub(r"\s*\\\n\s*", " ", text)) <= 200:
        text = joined
    text = re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)[ \t]+$", "", text)).strip()
    if block.language == "sql":
        text = _NEEDLESS_QUOTES.sub(r"\1", text)
    if block.language in ("sql", "python") and not re.search(r"\"{3}|'{3}|\\\n", text):
        text = _folded(text, is_sql=block.language == "sql")
    return Code(text, block.language, title=block.title)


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
