"""The names in a text that belong to a product: flags, functions, settings, addresses.

Values that an example makes up, such as its variables, strings and `my_table`, are not among them.
"""

import builtins
import keyword
import re
from collections.abc import Iterator

from ..sources.formats.code import code_block
from ..sources.formats.macros import outside_fences
from ..sources.passages import Code

FLAG = re.compile(r"(?<![\w./-])--[a-zA-Z][\w-]++(?<=[a-zA-Z0-9])")
URL = re.compile(r"https?://[^\s<>\"'`)\]|\\]*[^\s<>\"'`)\]|\\.,;:!?]")
STRING = re.compile(
    r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*\''''
)
SHELLS = ("bash", "powershell", "dockerfile")
CONFIGS = ("toml", "yaml", "json", "ini", "hcl")
_MADE_UP = re.compile(
    r"(?i)(?:^|[_.-])(?:my|your|example|sample|foo|bar|baz|demo|some)(?:[_.-]|$)|^(?-i:[mM]y[A-Z]|my[a-z]+\d*$)"
)
_FILE_NAME = re.compile(
    r"(?i)\.(?:md|txt|py|js|ts|json|ya?ml|toml|csv|sql|sh|lock|html|cfg|ini|xml|parquet|com|org|io)$"
)
_MADE_UP_HOST = re.compile(
    r"https?://(?:localhost|127\.|0\.0\.0\.0|(?:[\w-]+\.)*example(?:\.(?:com|org|net))?(?:[:/]|$)|[<{$]|[A-Z_]{3})"
)
_LANGUAGE_WORDS = {
    *keyword.kwlist,
    *dir(builtins),
    *dir(str),
    *dir(list),
    *dir(dict),
    *(
        "self cls function console log require const let var new async await main asyncio os "
        "sys json"
    ).split(),
}
_DEFINED = re.compile(
    r"(?m)\b(?:def|class|function|func|as|const|let|var) +(\w+)"
    r"|\bfor +\(?([\w, ]+?)\)? +(?:in|of)\b"
    r"|^[ \t]*(?:self\.)?([\w, ]+?) *(?::[^=\n]*|:?= [^\n]*[^,\n])$|\b(?:def"
    r"|function) +\w+\(([^)]*)"
)
_SQL_WORDS = set(
    "select from where and or not in as on by group order limit join left values into set insert "
    "update delete create table null is having distinct count sum avg min max desc asc with over "
    "if exists using".split()
)


def code_blocks(markdown: str) -> Iterator[Code]:
    for piece, is_prose in outside_fences(markdown):
        if not is_prose:
            first, *lines = piece.rstrip().split("\n")
            margin = len(first) - len(first.lstrip())
            if lines and re.fullmatch(r"[\s>]*(?:`{3,}|~{3,})", lines[-1]):
                lines.pop()
            language = re.search(r"[`~]{3,}\s*([\w+#-]*)", first)
            text = "\n".join(line.removeprefix(" " * margin) for line in lines)
            yield code_block(text, language[1] if language else "")


def prose_of(markdown: str) -> str:
    return "".join(piece for piece, is_prose in outside_fences(markdown) if is_prose)


def inline_code(prose: str) -> list[str]:
    return [span.strip() for span in re.findall(r"`([^`\n]+)`", prose)]


def is_made_up(name: str) -> bool:
    return bool(_MADE_UP.search(name))


def command_lines(script: str) -> Iterator[list[str]]:
    """The words of each command, without comments; a quoted string is one word."""
    script = STRING.sub('""', re.sub(r"(?m)(?:^|\s)#.*", "", script).replace("\\\n", " "))
    for command in re.split(r"\n|&&|\|\|?|;|\$\(", script):
        words = command.split()
        while words and (words[0] in ("sudo", "RUN", "$") or re.match(r"\w+=", words[0])):
            words.pop(0)
        if words and re.fullmatch(r"[a-z][\w.-]*", words[0]):
            yield words


def urls_in(text: str) -> list[str]:
    return [url for url in URL.findall(text) if not _MADE_UP_HOST.match(url)]


def names_in_code(code: Code) -> list[str]:
    text = code.typed or code.text
    if code.language in SHELLS or not code.language or code.language == "text":
        bare = STRING.sub('""', re.sub(r"(?m)(?:^|\s)#.*", "", text))
        names = FLAG.findall(bare)
        if code.language in SHELLS:
            names += re.findall(r"(?<=\s)-[a-zA-Z](?=\s|$)", bare)
            variables = re.findall(r"(?<![\w-])([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)=", bare)
            names += [name for name in variables if not re.search(rf"\$\{{?{name}\b", text)]
    elif code.language == "sql":
        names = _sql_names(STRING.sub("''", re.sub(r"(?m)(?:--|#).*|`[^`]*`", "", text)))
    elif code.language in CONFIGS:
        names = _config_names(text, code.language)
    elif code.language in (
        "http",
        "markdown",
        "md",
        "diff",
        "mermaid",
        "xml",
        "html",
        "requirements",
    ):
        names = []
    else:
        names = _program_names(re.sub(r"(?m)(?:#|//).*", "", STRING.sub('""', text)))
    return [name for name in dict.fromkeys(names) if name.startswith("-") or not is_made_up(name)]


def _sql_names(sql: str) -> list[str]:
    defined = set(
        re.findall(
            r"(?i)\b(?:function|procedure|table|into|view|on|as|exists|insert|references"
            r"|index) +([\w.]+)",
            sql,
        )
    )
    calls = [
        name
        for name in re.findall(r"\b([A-Za-z_][\w.]*)\(", sql)
        if name not in defined or name.isupper()
    ]
    options = " ".join(re.findall(r"(?is)\bOPTIONS ?\((.*?)\)", sql))
    named = re.findall(r"\b(\w+) *=>", sql) + re.findall(r"\b([a-zA-Z_]+) *=(?!>)", options)
    views = [
        name for name in re.findall(r"\b[A-Z_]{4,}\.[A-Z_]{3,}\b(?!\()", sql) if "_SCHEMA" in name
    ]
    return [name for name in calls + named + views if name.lower() not in _SQL_WORDS]


def _config_names(text: str, language: str) -> list[str]:
    tables = re.findall(r"(?m)^\[+([\w.-]+)\]+", text) if language == "toml" else []
    keys = re.findall(r"""(?m)(?:^|[{,])[ \t-]*["']?([A-Za-z][\w-]*)["']? *[=:]""", text)
    # A plain word may be the user's own key, such as a package's name.
    return tables + [key for key in keys if re.search(r"[a-z][_A-Z-]", key) or "_" in key]


def _program_names(code: str) -> list[str]:
    defined = {
        name
        for groups in _DEFINED.findall(code)
        for group in groups
        for name in re.findall(r"\w+", group)
    }
    imported = re.findall(r"(?m)^[ \t]*(?:from +([\w.]+) +)?import +\(?([\w., ]+)", code)
    names = [
        name
        for module, what in imported
        for name in [module, *re.findall(r"[\w.]+", re.sub(r" as \w+", "", what))]
        if name
    ]
    for found in re.finditer(
        r"(?<=[\w)\]]\.)([A-Za-z_]\w*)|(?<![\w.])([A-Za-z_]\w*)(?=\()|(?<=[(,])\s*(\w+)=(?!=)", code
    ):
        name = found[1] or found[2] or found[3]
        is_keyword_of_product = found[3] and not re.search(
            rf"\b(?:def|function) +\w+\([^)]*\b{name}\b", code
        )
        if (
            name not in defined
            or is_keyword_of_product
            or (found[1] and code[found.end() : found.end() + 1] == "(")
        ):
            names.append(name)
    return [name for name in names if name not in _LANGUAGE_WORDS]


def names_in_span(span: str) -> list[str]:
    """For inline code, where only the shape tells a name from a value."""
    if flags := FLAG.findall(span):
        return flags
    found = re.fullmatch(r"@?\[?([A-Za-z_][\w.-]*)\]?(\(.*\))?(?: ?=.*)?", span)
    if (
        not found
        or is_made_up(found[1])
        or _FILE_NAME.search(found[1])
        or found[1] in _LANGUAGE_WORDS
    ):
        return []
    arguments = re.findall(r"[(,] ?(\w+) ?=(?!=)", found[2] or "")
    is_placeholder = (
        re.fullmatch(r"[A-Z_]*(?:ID|NAME|PATH|FILE|URL)", found[1]) and found[1].count("_") < 2
    )
    has_shape = found[2] or re.search(r"\w[_.]\w|[a-z][A-Z]", found[1])
    return [found[1].rstrip("."), *arguments] if has_shape and not is_placeholder else []
