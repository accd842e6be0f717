"""Code blocks: undoing console prompts, and telling a language when the docs name none."""

import re
import textwrap

from ..passages import Code

_ALIASES = {
    **dict.fromkeys(["sh", "shell", "zsh", "console", "shell-session", "terminal", "bash"], "bash"),
    **dict.fromkeys(["py", "py3", "python3", "pycon", "ipython", "ipython3"], "python"),
    **dict.fromkeys(["text", "txt", "plaintext", "none", "default", "plain"], "text"),
    **dict.fromkeys(["pwsh", "ps1", "pwsh-session", "ps1con"], "powershell"),
    "js": "javascript",
    "node.js": "javascript",
    "ts": "typescript",
    "yml": "yaml",
    "googlesql": "sql",
    "golang": "go",
    "c#": "csharp",
    "terraform": "hcl",
    "docker": "dockerfile",
}
_FILE_AS_LANGUAGE = re.compile(r"(?!(?i:node\.js))[\w./-]+\.(py|js|ts|sh|sql|toml|ya?ml|json|ini)")
_SHELL_PROMPT = re.compile(r"(?:\([\w.-]+\) )?(?:\$|>>>|PS(?: [A-Z]:[^>]*)?>)(?: |$)")
_SIGNS = [
    (language, re.compile(pattern, re.M))
    for language, pattern in [
        ("go", r"^package \w+$|^import \($|^func \w|\w := "),
        ("java", r"^import [\w.]+;$|^public (?:final )?class "),
        ("csharp", r"^using [\w.]+;$"),
        ("php", r"^<\?php|^use [\w\\]+;$"),
        ("ruby", r"^require ['\"]"),
        ("javascript", r"^[ \t]*(?:const|let|var) [\w{][^\n]* = |^import .* from ['\"]"),
        ("hcl", r'^(?:resource|provider|variable|module) "'),
        ("python", r"^(?:from [\w. ]+ import |import [\w.]+|(?:async )?def \w+\(|class \w+[:(])"),
        (
            "sql",
            r"\A(?:\s*(?:--|#|/\*)[^\n]*\n)*\s*\(?(?:SELECT|WITH|CREATE|ALTER|DROP|INSERT|UPDATE"
            r"|DELETE(?! /| http)|MERGE|TRUNCATE|GRANT|REVOKE|DECLARE|BEGIN|CALL|EXPORT|LOAD|FROM"
            r"|SET|EXECUTE|UNDROP)\s",
        ),
        ("json", r'\A\s*[\[{]\s*["{]'),
        ("xml", r"\A\s*<[\w?]"),
        ("python", r"\A[a-z_][\w.]* = [\w.]+\("),
        ("bash", r"\A(?:\s*#[^\n]*\n)*\s*(?:[A-Z_]+=\S+ )*[a-z][\w.-]* +(?:[a-z\\]|--?\w)"),
    ]
]


def code_block(text: str, language: str = "", title: str = "") -> Code:
    text = text.strip("\n").rstrip()
    if file := _FILE_AS_LANGUAGE.fullmatch(language):
        language, title = file[1], title or language
    language = _ALIASES.get(language.lower(), language.lower())
    plain = textwrap.dedent(text)
    first = next((line for line in plain.split("\n") if not line.startswith("#")), "")
    if not _SHELL_PROMPT.match(first):
        return Code(text, language or guess_language(plain), title=title)
    text, typed = _undo_prompts(plain)
    if language in ("", "text"):
        language = "python" if first.startswith(">>>") else "bash"
    return Code(text, language, typed, title)


def guess_language(code: str) -> str:
    return next((language for language, sign in _SIGNS if sign.search(code[:3000])), "")


def _undo_prompts(session: str) -> tuple[str, str]:
    """The session without its prompts, and the part of it that was typed."""
    lines, typed = [], []
    in_python = after_command = continued = False
    for line in session.split("\n"):
        if prompt := _SHELL_PROMPT.match(line):
            in_python, after_command = line.startswith(">>>"), True
            line = line[prompt.end() :]
        elif in_python and after_command and re.match(r"\.\.\.(?: |$)", line):
            line = line[4:]
        elif not continued:
            after_command = False
        lines.append(line)
        if after_command:
            typed.append(line)
        continued = after_command and line.endswith("\\")
    return "\n".join(lines), "\n".join(typed).strip()
