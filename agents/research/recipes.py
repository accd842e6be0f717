"""A recipe is one thing that the docs show how to do: a sentence and, usually, its example."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...skill_files.grounding import Vocabulary
from ...skill_files.identifiers import FLAG, SHELLS, STRING, inline_code
from ...sources.formats.python_api import SIGNATURE
from ...sources.passages import Code, Page, Passage, Prose
from ...sources.retirement import currency, is_retired, sentences
from ...sources.search import words
from .api import Api, signature_of, without_type

MAX_LEAD = 260
_OUTCOME = re.compile(
    r"(?i)\b(?:outputs?|results?|response|looks?) (?:is |are |will |should )?(?:be |looks? )?(?:similar|like|as follows|the following)"
    r"|\b(?:will|would|should) (?:then |also |now )?(?:be |look|include|contain|result|see|display|fail|produce)"
    r"|\b(?:resulting|invalid|incorrect|not recommended|(?:an|the following) error|fails|instead of this)\b"
    r"|^(?:output|result|response|before|bad|wrong)\b"
)
_STEP_NOISE = re.compile(
    r"(?i)^(?:for (?:more|details|further|information)|before (?:trying|you)|to (?:authenticate|learn)|see |learn more"
    r"|click |go to |select |replace |\(?optional|in the [\w ]+ (?:console|editor|pane)|enter the following)"
    r"|^\W*(?:note|tip|important|warning|example)s?\W*$|^(?-i:`[A-Z_0-9]+` ?(?::|is ))"
)
_INTRODUCTION = re.compile(
    r"(?i)\b(?:following|next|this) (?:\w+ ){0,2}(?:example|query|command|statement|sample)|^to \w"
)
_INSTRUCTION = re.compile(
    r"(?i)\b(?:use|pass|provide|set|add|specify|supply|include|run)\b|\bcan be \w+ed\b|\b(?:accepts?|supports?) (?:an?|the) `|^`[^`]+`:"
)
_EMPTY_LEAD = re.compile(
    r"(?i)^(?:for example|e\.g\.|for instance|as follows|like (?:so|this)|or|then|and)\W*$"
)
_PURPOSES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?:if you (?:want|need|would like) )?to (?P<goal>[a-z].{8,110}?)"
        r"(?:, (?:you can |simply |just )?(?:use|run|pass|set|add|enter|call|specify|provide|include|follow|invoke)\b|[:.]$)",
        r"(?:use|pass|run) (?:the )?`[^`]+`(?: \w+)? to (?P<goal>[a-z][^,`]{8,90})[:.]$",
        r"the (?:following|next) \w+ (?:shows|demonstrates) how to (?P<goal>[a-z][^,`]{8,90})[:.]$",
    )
]
CONNECTIVE = re.compile(
    r"(?i)^(?:(?:tip|note|important): |(?:for example|or|and|then|also|similarly|alternatively|instead|however|additionally|finally|further),? )+"
)
_VAGUE = re.compile(
    r"(?i)\b(?:this|that|these|those|it|them|so|above|following|instead|example|e\.g|either|the same)\b"
)
_SQL_STATEMENT = re.compile(
    r"(?:^|; ?)((?:CREATE|ALTER|DROP|UNDROP|EXPORT|LOAD|BEGIN|EXECUTE|TRUNCATE)(?: (?!IF |OPTIONS|WITH|INTO|BEGIN)[A-Z]+(?=[ ;])){1,3}"
    r"|MERGE|INSERT|UPDATE|DELETE|GRANT|REVOKE|DECLARE|CALL)\b|(\|> [A-Z]+)"
)
_IMPERATIVE = re.compile(
    r"(?:Add|Append|Build|Cancel|Change|Check|Configure|Connect|Convert|Copy|Create|Define|Delete|Deploy|Disable|Download|Enable"
    r"|Export|Filter|Find|Generate|Get|Import|Insert|Install|List|Load|Query|Remove|Rename|Restore|Run|Search|Set|Update|Upload|View) \S+ \S"
)
_ARGUMENT_SYNTAX = re.compile(r"(?<=\w)(?:[<>=~]=|@|\[(?=\w))|\w+\+(?=https?://|ssh://)")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+")
_TAB_LABELS = {
    "sql",
    "bq",
    "gcloud",
    "python",
    "cli",
    "console",
    "api",
    "rest",
    "example",
    "examples",
    "syntax",
    "usage",
    "synopsis",
}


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

    @property
    def language(self) -> str:
        return code.language if (code := self.example or self.pattern) else ""

    @property
    def is_api(self) -> bool:
        return bool(signature_of(self.passage))

    @cached_property
    def goal(self) -> str:
        """The task, if the docs state it in words that stand alone: as 'To do this, ...', or as the heading."""
        if self.is_api:
            is_an_order = (
                "(" in signature_of(self.passage)
                and "." in self.subject
                and re.fullmatch(r"[A-Z][a-z]*[^s\W] [^`:]{8,80}", self.lead)
            )
            return self.lead.rstrip(".") if is_an_order else ""
        last = CONNECTIVE.sub("", sentences(self.lead)[-1])
        found = (
            next(filter(None, (purpose.match(last) for purpose in _PURPOSES)), None)
            if self.example
            else None
        )
        goal = found["goal"].strip(" ,") if found else ""
        if (
            not goal
            and self.example
            and len(self.passage.code) == 1
            and _IMPERATIVE.match(self.subject)
        ):
            return self.subject
        is_clear = len(goal.split()) >= 4 and not _VAGUE.search(goal) and goal.count("`") % 2 == 0
        return goal[0].upper() + goal[1:] if is_clear else ""

    @cached_property
    def features(self) -> frozenset[str]:
        """What it teaches: each flag of a command, and in other code what the text around it names."""
        names = [name for name in self.names if "://" not in name]
        if not self.example or self.language in SHELLS:
            command = next((name for name in names if name[0] != "-"), "")
            signs = (
                _ARGUMENT_SYNTAX.findall(self.example.text.partition("\n")[0])
                if self.example
                else []
            )
            return frozenset(
                name if name[0].isalpha() and name not in signs else f"{command} {name}".strip()
                for name in [*names, *signs]
            )
        headings = " ".join([*self.passage.heading, self.subject])
        spans = inline_code(f"{headings} {self.passage.prose}")
        said, spoken = " ".join([headings, *spans]), set(words(f"{headings} {self.lead}"))
        explained = [name for name in names if name in said or {*words(name)} <= spoken]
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

    @property
    def question_cost(self) -> float:
        """How long a small model takes over it, where naming an example's task is 1."""
        return 1.3 if self.pattern else float(bool(self.example) and not self.goal)

    @property
    def size(self) -> int:
        """About how many characters its section takes."""
        return (
            85
            + (len(self.example.text) if self.example else 40 + len(self.lead) // 2)
            + (len(self.lead) if self.is_api and not self.goal else 0)
        )


def mine(vocabulary: Vocabulary, longest: int) -> list[Recipe]:
    """Every recipe of the docs whose example has at most `longest` characters."""
    pages, api = vocabulary.corpus.pages, Api(vocabulary.corpus)
    copies = Counter(
        (passage.heading[-1], passage.hash) for page in pages for passage in page.passages
    )
    # Text that is pasted into many pages, such as set-up steps, says nothing about any of them.
    boilerplate = {
        heading
        for (heading, _), count in copies.items()
        if count >= 4 and heading.lower() not in _TAB_LABELS
    }
    return [
        recipe
        for page in pages
        for recipe in _mine_page(page, vocabulary, longest, boilerplate, api)
    ]


def _mine_page(
    page: Page, vocabulary: Vocabulary, longest: int, boilerplate: set[str], api: Api
) -> Iterator[Recipe]:
    subject, position = page.title, 0
    for passage in page.passages:
        telling = [heading for heading in passage.heading if not _says_nothing(heading)] or [
            page.title
        ]
        if telling[-1] not in boilerplate:
            subject = telling[-1]
        if is_retired(passage) or passage.heading[-1] in boilerplate:
            continue
        for lead, example, names, pattern in [
            *_examples(passage, vocabulary, longest, api),
            *_mentions(passage, vocabulary),
        ]:
            if not vocabulary.announced_retired.intersection(names):
                yield Recipe(passage, page, position, subject, lead, example, tuple(names), pattern)
                position += bool(example)


def _says_nothing(heading: str) -> bool:
    return heading.lower().rstrip(" 0123456789") in _TAB_LABELS


_Found = tuple[str, Code | None, list[str], Code | None]


def _examples(passage: Passage, vocabulary: Vocabulary, longest: int, api: Api) -> Iterator[_Found]:
    before: list[str] = []
    current = "\n".join(currency(passage).current)
    for block in passage.blocks:
        if isinstance(block, Prose):
            before.append(block.text)
        elif block.title == SIGNATURE:
            if (summary := _summary(passage)) and (example := api.example(passage)):
                yield summary, example, [passage.heading[-1].rpartition(".")[2]], None
            return
        else:
            lead = _lead(before)
            code = _tidy(block)
            is_outcome = (
                bool(before) and _OUTCOME.search(sentences(before[-1])[-1]) and not block.typed
            )
            is_shown_as_current = block.text.rpartition("\n")[2] in current
            if (
                code.language not in ("", "text")
                and len(code.text) <= longest
                and not is_outcome
                and is_shown_as_current
            ):
                names = vocabulary.in_code(code)
                if all(vocabulary.standing(name) == "current" for name in names):
                    yield lead or ("" if before[4:] else _summary(passage)), code, names, None
            before = []


def _summary(passage: Passage) -> str:
    first = sentences(without_type(passage))[0]
    if _STEP_NOISE.search(first):
        return ""
    return (
        ""
        if re.match(r"Args:|Returns:|See\b|`[\w.]+`(?:,|$)", first) or len(first) < 12
        else first[:MAX_LEAD]
    )


def _lead(paragraphs: list[str]) -> str:
    """The one or two sentences before an example that say what it is for."""
    said = [
        sentence
        for text in paragraphs[-4:]
        if not _STEP_NOISE.search(text)
        for sentence in sentences(text)
    ]
    said = [
        sentence
        for sentence in said
        if not _STEP_NOISE.search(sentence) and not _EMPTY_LEAD.match(sentence)
    ]
    if not said:
        return ""
    introductions = [sentence for sentence in said[-4:] if _INTRODUCTION.search(sentence)]
    if introductions and not (said[-1].endswith(":") and _INSTRUCTION.search(said[-1])):
        return introductions[-1][:MAX_LEAD]
    if (
        len(said) > 1
        and len(said[-1]) + len(said[-2]) < MAX_LEAD
        and (_VAGUE.search(said[-1]) or len(said[-1]) < 40)
    ):
        return " ".join(said[-2:])
    return said[-1][:MAX_LEAD]


def _tidy(block: Code) -> Code:
    """The example without console output and, if it is long, without commentary."""
    text = textwrap.dedent(block.typed or block.text)
    text = re.sub(
        r"(?s)/\*[-+].*?\*/|(?m:^[ \t]*\+[-+]+\+[ \t]*$.*)", "", text
    )  # a query's result table
    if len(text) > 240 and "# ///" not in text:
        text = re.sub(r"(?m)^[ \t]*(?:#(?!!)|// |-- ).*\n?", "", text)
        text = re.sub(r"\n\s*\n", "\n", text)
    if block.language == "bash" and len(joined := re.sub(r"\s*\\\n\s*", " ", text)) <= 200:
        text = joined
    text = re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)[ \t]+$", "", text)).strip()
    return Code(text, block.language, title=block.title)


def _mentions(passage: Passage, vocabulary: Vocabulary) -> Iterator[_Found]:
    """Flags, variables and commands that the prose tells users to use and no example here shows."""
    shown = "\n".join(code.text for code in passage.code)
    said = [
        sentence
        for block in passage.blocks
        if isinstance(block, Prose)
        for sentence in sentences(block.text)
    ]
    for number, sentence in enumerate(said):
        if "`" not in sentence or len(sentence) > MAX_LEAD or _STEP_NOISE.search(sentence):
            continue
        spans = inline_code(sentence)
        flags = [flag for span in spans for flag in FLAG.findall(span)]
        variables = [
            span
            for span in spans
            if _VARIABLE.fullmatch(span) and "environment variable" in sentence
        ]
        commands = _commands_in(sentence, vocabulary)
        new = [
            name
            for name in flags or variables or commands
            if name not in shown and vocabulary.standing(name) == "current"
        ]
        if not new or len(flags or variables or commands) > 2:
            continue
        if (
            re.fullmatch(r"`[^`]+`(?: or `[^`]+`)?", sentence) and said[number + 1 :]
        ):  # a term, then its definition
            lead = f"{sentence}: {said[number + 1][:MAX_LEAD]}"
        elif not _INSTRUCTION.search(sentence):
            continue
        elif number and _VAGUE.search(sentence) and len(said[number - 1]) < MAX_LEAD:
            lead = f"{said[number - 1]} {sentence}"
        else:
            lead = sentence
        shown += f" {new[0]}"
        pattern = (
            _command_for(passage, commands, said[:number], vocabulary)
            if not variables or flags
            else None
        )
        command = vocabulary.in_code(pattern)[:1] if pattern else []
        yield lead, None, list(dict.fromkeys([*command, new[0]])), pattern


def _command_for(
    passage: Passage, named: list[str], before: list[str], vocabulary: Vocabulary
) -> Code | None:
    """The command that a flag belongs to, if the passage itself tells."""
    examples = [
        Code(_tidy(code).text.partition("\n")[0][:160], "bash")
        for code in passage.code
        if code.language == "bash"
    ]
    examples = [
        code for code in examples if any(" " in name for name in vocabulary.in_code(code)[:1])
    ]
    context = [*reversed(before), *reversed(passage.heading)]
    named = named or next(
        (found for text in context if (found := _commands_in(text, vocabulary))), []
    )
    if not named:
        return examples[0] if examples else None
    return next(
        (code for code in examples if code.text.startswith(named[0])), Code(named[0], "bash")
    )


def _commands_in(text: str, vocabulary: Vocabulary) -> list[str]:
    names = vocabulary.identifiers(text) if "`" in text else []
    return [name for name in names if " " in name and not vocabulary.needs_subcommand(name)]
