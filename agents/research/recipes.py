"""A recipe is one thing that the docs show how to do: a sentence and, usually, its example."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...skill_files.identifiers import CONFIGS, SHELLS, STRING, command_lines, inline_code
from ...sources.passages import Code, Page, Passage
from ...sources.search import words
from .api import signature_of
from .wording import IMPERATIVE, stated_goal, summary_as_goal

LANGUAGE_NAMES = {"sql": "SQL", "python": "Python"}
_SQL_STATEMENT = re.compile(
    r"(?:^|; ?)((?:CREATE|ALTER|DROP|UNDROP|EXPORT|LOAD|BEGIN|EXECUTE|TRUNCATE)(?: (?!IF "
    r"|OPTIONS|WITH|INTO|BEGIN)[A-Z]+(?=[ ;])){1,3}"
    r"|MERGE|INSERT|UPDATE|DELETE|GRANT|REVOKE|DECLARE|CALL)\b|(\|> [A-Z]+)"
)
_SETTING = re.compile(r"[a-z]+(?: =|:) \S+")
_ARGUMENT_SYNTAX = re.compile(r"(?<=\w)(?:[<>=~]=|@|\[(?=\w))|\w+\+(?=https?://|ssh://)")


class Found(NamedTuple):
    """What a passage gives towards a recipe."""

    lead: str
    example: Code | None
    names: list[str]
    pattern: Code | None = None
    is_quoted: bool = False
    follow_up: str = ""


@dataclass(frozen=True)
class Recipe:
    passage: Passage
    page: Page
    position: int
    """Among the examples of its page."""
    subject: str
    """The nearest heading that says something."""
    lead: str
    example: Code | None
    """None if the docs only mention the subject."""
    names: tuple[str, ...]
    pattern: Code | None = None
    """What an example can be composed from: the command that takes the flag."""
    is_quoted: bool = True
    """Whether the docs show the example, and do not just describe it."""
    is_first: bool = True
    """Of its passage's recipes."""
    follow_up: str = ""
    """The sentence after the example, unless it leads to the next one."""

    @property
    def language(self) -> str:
        return code.language if (code := self.example or self.pattern) else ""

    @property
    def command(self) -> str:
        """What a shell example runs first, such as `git remote add`."""
        is_shell = self.language in SHELLS and self.names and self.names[0][0].islower()
        return self.names[0] if is_shell else ""

    @property
    def interface(self) -> str:
        """How a user works with it, as the user would say: a program, or a language."""
        return LANGUAGE_NAMES.get(self.language, self.command.partition(" ")[0])

    @property
    def full_subject(self) -> str:
        """With the heading above it, where a word or two would not say what it is about."""
        headings = self.passage.heading
        above = headings[headings.index(self.subject) - 1] if self.subject in headings[1:] else ""
        is_terse = (
            len(self.subject.split()) < 3
            and not self.is_api
            and len(above.split()) > 1
            and not set(words(above)) & set(words(self.subject))
        )
        return (
            f"{above}, {self.subject}" if above and is_terse and len(above) < 35 else self.subject
        )

    @property
    def is_api(self) -> bool:
        return bool(signature_of(self.passage))

    @cached_property
    def goal(self) -> str:
        """The task, if a lead-in or the heading states it in words that stand alone."""
        if self.is_api:
            is_method = "(" in signature_of(self.passage) and "." in self.subject
            return summary_as_goal(self.lead) if is_method else ""
        goal = stated_goal(self.lead) if self.example else ""
        is_all_it_shows = (
            self.example and len(self.passage.code) == 1 and self.subject in self.passage.heading
        )
        return goal or (self.subject if is_all_it_shows and IMPERATIVE.match(self.subject) else "")

    @cached_property
    def commands(self) -> int:
        """How many different commands a shell example runs."""
        lines = command_lines(self.example.text) if self.example and self.language in SHELLS else ()
        return len({tuple(line[:2]) for line in lines})

    @cached_property
    def features(self) -> frozenset[str]:
        """What it teaches: the names in it that the text around it speaks of."""
        names = [name for name in self.names if "://" not in name]
        headings = " ".join([*self.passage.heading, self.subject])
        if not self.example or self.language in SHELLS:
            return self._shell_features(names, set(words(f"{self.subject} {self.lead}")))
        spans = inline_code(f"{headings} {self.passage.prose}")
        said, spoken = " ".join([headings, *spans]), set(words(f"{headings} {self.lead}"))
        explained = [name for name in names if name in said or {*words(name)} <= spoken]
        if self.language in CONFIGS:  # a plain key is a name only where the text sets it
            explained += [s for s in spans if _SETTING.fullmatch(s) and s in self.example.text]
        if self.language == "sql":
            bare = " ".join(
                STRING.sub("''", re.sub(r"(?m)(?:--|#).*", "", self.example.text))
                .replace("OR REPLACE ", "")
                .split()
            )
            explained += [
                span
                for span in spans
                if re.fullmatch(r"[A-Z_]{4,}(?: [A-Z_]+)*", span)
                and re.search(rf"\b{span}\b(?![.:])", bare)
                and (" " in span or f"`{span}`" in headings + self.lead)
            ]
            explained += [statement or pipe for statement, pipe in _SQL_STATEMENT.findall(bare)]
        return frozenset(explained or names[-1:])

    def _shell_features(self, names: list[str], spoken: set[str]) -> frozenset[str]:
        """A command's explained flags and special arguments or, with none, the command itself."""
        command = next((name for name in names if name[0] != "-"), "")
        first = self.example.text.partition("\n")[0] if self.example else ""
        flags = [name for name in names if name[0] == "-" and name not in ("--help", "-h")]
        explained = [
            flag
            for flag in flags
            if f"`{flag}" in self.lead
            or f" {flag}" in self.lead
            or (words(flag) and {*words(flag)} <= spoken)
        ]
        options = [
            *(explained or [flag for flag in flags if f"`{flag}" in self.passage.prose]),
            *_ARGUMENT_SYNTAX.findall(first),
        ]
        is_bare = " " not in command and (first == command or "--help" in first)
        return frozenset(
            [f"{command} {option}".strip() for option in options] or [command] * (not is_bare)
        )

    @property
    def question_cost(self) -> float:
        """How long a small model takes over it, where naming an example's task is 1."""
        return 1.3 if self.pattern else float(bool(self.example) and not self.goal)

    @property
    def size(self) -> int:
        """About how many characters its section takes."""
        return self.bare_size + min(len(self.lead) + len(self.follow_up), 200) * 2 // 3

    @property
    def bare_size(self) -> int:
        """Without the sentences that explain it."""
        return (
            85
            + (len(self.example.text) if self.example else 40 + len(self.lead) // 2)
            + (len(self.lead) if self.is_api and not self.goal else 0)
        )
