"""Traces a text's commands, flags, names and addresses to the docs."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from typing import Literal

from ..sources.addresses import is_private_host
from ..sources.passages import Code, Corpus, Passage
from ..sources.retirement import currency, sentences
from .identifiers import (
    FLAG,
    SHELLS,
    URL,
    code_blocks,
    command_lines,
    inline_code,
    names_in_code,
    names_in_span,
    prose_of,
    urls_in,
)

Standing = Literal["current", "retired", "unknown"]
_TOKEN = re.compile(r"-{0,2}\w[\w-]*")
_UNQUOTED_NAME = re.compile(
    r"(?<![\w./-])[A-Za-z][\w.]*(?:\(\)|[A-Za-z]_[A-Za-z]\w*(?![\w/-]|\.\w))"
)
_WARNING = re.compile(
    r"(?i)\b(?:removed|deprecated|no longer|renamed|replaced by|(?:never|not|don't) use"
    r"|instead of)\b"
)
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9-]*")
_PLAIN = re.compile(r"\w[\w.:/-]*")
_EVERYDAY_PROGRAMS = set("cd ls cat echo export mkdir source python python3 grep set cp mv".split())


class Vocabulary:
    """What some docs name, and whether as current or as removed."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._current: dict[str, str] = {}
        self._places: dict[str, list[Passage]] = defaultdict(list)
        self.notices: list[tuple[Passage, str]] = []
        self.announced_retired: set[str] = set()
        """Called deprecated in so many words, though other pages may still show them."""
        retired = []
        for passage in corpus.passages:
            parts = currency(passage)
            self._current[passage.id] = text = "\n".join(parts.current)
            for token in set(_TOKEN.findall(text)):
                self._places[token].append(passage)
            retired += parts.retired
            self.notices += [(passage, notice) for notice in parts.notices]
            self.announced_retired.update(parts.named)
        self._retired_text = "\n".join(retired)
        self._retired_tokens = set(_TOKEN.findall(self._retired_text))
        self._found: dict[str, list[Passage]] = {}

    def identifiers(self, markdown: str) -> list[str]:
        """Everything in the text that the docs should contain."""
        prose, blocks = prose_of(markdown), list(code_blocks(markdown))
        names = [name for code in blocks for name in self.in_code(code)]
        plain = re.sub(r"`[^`\n]+`|\]\([^)]*\)|<!--.*?-->|https?://\S+", "", prose)
        spans = [*inline_code(prose), *_UNQUOTED_NAME.findall(plain)]
        # What an example uses as a value is no more than that where the text speaks of it.
        values = {token for code in blocks for token in _TOKEN.findall(code.text)} - set(names)
        for span in spans:
            names += [name for name in names_in_span(span) if name not in values or name[0] == "-"]
            names += [path for path in self._commands(span) if " " in path]
        return list(dict.fromkeys(names + FLAG.findall(plain) + urls_in(prose)))

    def taught(self, markdown: str) -> list[str]:
        """Its identifiers, without those that it only warns against."""
        for sentence in sentences(prose_of(markdown)):
            if _WARNING.search(sentence):
                markdown = markdown.replace(sentence, "")
        return self.identifiers(markdown)

    def in_code(self, code: Code) -> list[str]:
        text = code.typed or code.text
        commands = self._commands(text) if code.language in SHELLS else []
        return list(dict.fromkeys([*commands, *names_in_code(code), *urls_in(text)]))

    def ungrounded(self, markdown: str) -> list[str]:
        """What a model may not write: what the docs lack, and what they retire unless it warns."""
        standings = {name: self.standing(name) for name in self.identifiers(markdown)}
        taught = self.taught(markdown) if "retired" in standings.values() else ()
        return [
            name
            for name, standing in standings.items()
            if standing == "unknown" or (standing == "retired" and name in taught)
        ]

    def standing(self, name: str) -> Standing:
        if self.passages_with(name) or name in self._command_paths or self._is_known_loosely(name):
            return "current"
        tokens = _TOKEN.findall(name)
        if "." in name and all(
            token in self._places or token in self._retired_tokens for token in tokens
        ):
            return "retired" if tokens[-1] in self._retired_tokens else "unknown"
        return "retired" if _mention(name).search(self._retired_text) else "unknown"

    def passages_with(self, name: str) -> list[Passage]:
        """The passages that show the name as current."""
        if name not in self._found:
            tokens = _TOKEN.findall(name)
            places = min((self._places.get(token, []) for token in tokens), key=len, default=[])
            if tokens != [name]:
                mention = _mention(name)
                places = [
                    passage for passage in places if mention.search(self._current[passage.id])
                ]
            self._found[name] = places
        return self._found[name]

    def _is_known_loosely(self, name: str) -> bool:
        if URL.match(name):
            return name.partition("#")[0].rstrip("/") in self._links
        if name.startswith("--"):  # docs write `--[no]flag` for both forms
            return f"--[no]{name[2:].removeprefix('no')}" in self._negatable_flags
        if " " in name:
            return False
        # `client.query` is the docs' `Client.query`, on a variable of the example's own.
        if "." in name and not name.isupper():
            return all(part in self._places for part in name.split(".")[1:])
        return (
            name.lower() in self._places
            if name.isupper() and "." not in name and "_" not in name
            else False
        )

    @cached_property
    def _negatable_flags(self) -> set[str]:
        return {
            flag
            for text in self._current.values()
            if "[no]" in text
            for flag in re.findall(r"--\[no\][\w-]+", text)
        }

    @cached_property
    def private_sites(self) -> set[str]:
        """Where the docs were read from, if outsiders cannot go there."""
        hosts = {
            found[1]
            for page in self.corpus.pages
            if (found := re.match(r"https?://([\w.-]+(?::\d+)?)", page.url))
        }
        return {host for host in hosts if is_private_host(host.partition(":")[0])}

    @cached_property
    def _links(self) -> set[str]:
        pages = self.corpus.pages
        return {
            link.partition("#")[0].rstrip("/") for page in pages for link in (*page.links, page.url)
        }

    @cached_property
    def _shown_commands(self) -> list[list[str]]:
        scripts = [
            code.typed or code.text
            for passage in self.corpus.passages
            for code in passage.code
            if code.language in SHELLS
        ]
        return [words for script in scripts for words in command_lines(script)]

    @cached_property
    def _groups(self) -> set[tuple[str, ...]]:
        """Commands that take a subcommand, such as `git` and `git remote`, unlike `git add`."""
        named: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for passage in self.corpus.passages:
            for span in [*inline_code(passage.prose), passage.heading[-1]]:
                words = span.split()
                if len(words) > 1 and all(map(_SUBCOMMAND.fullmatch, words)):
                    for size in range(1, len(words)):
                        named[tuple(words[:size])].add(words[size])
        followers: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for words in self._shown_commands:
            for size in range(1, min(len(words), 5)):
                if words[size] != "--help":
                    followers[tuple(words[:size])][
                        words[size] if _SUBCOMMAND.fullmatch(words[size]) else ""
                    ] += 1
        groups = set()
        for prefix in named.keys() | followers.keys():
            shown = followers.get(prefix, Counter())
            mostly_words = shown[""] <= (0.3 if len(prefix) == 1 else 0.05) * shown.total()
            varied = len(prefix) == 1 and len(shown.keys() - {""}) >= 2
            if (
                mostly_words
                and (len(named.get(prefix, ())) >= 2 or varied)
                and prefix[0] not in _EVERYDAY_PROGRAMS
            ):
                groups.add(prefix)
        return groups

    @cached_property
    def _command_paths(self) -> set[str]:
        """Commands that the docs only show with a global flag before the subcommand."""
        return {
            self._path(words)
            for words in self._shown_commands
            if words[1:] and words[1].startswith("-")
        }

    def needs_subcommand(self, command: str) -> bool:
        return tuple(command.split()) in self._groups

    @cached_property
    def operands(self) -> set[str]:
        """Plain words that the docs' commands work on, such as a package or a folder."""
        return {
            words[size]
            for words in self._shown_commands
            if (size := len(self._path(words).split())) < len(words)
            and size > 1
            and _SUBCOMMAND.fullmatch(words[size])
        } - _EVERYDAY_PROGRAMS

    def takes_a_value(self, flag: str) -> bool:
        """Whether the docs ever write it with one."""
        with_value = re.compile(
            rf"{re.escape(flag)}(?:=|` option)"
            rf"|`[^`\n]{{0,60}}{re.escape(flag)} [^`-][^`\n]{{0,60}}`"
        )
        return any(with_value.search(passage.text) for passage in self.passages_with(flag))

    def plain_use(self, command: str) -> str:
        """How the docs most often run it with no flag, such as `git add notes.txt`.

        Nothing, if they only ever run it with flags and operands: alone, it would be incomplete.
        """
        return self._plain_uses.get(command, command)

    @cached_property
    def _plain_uses(self) -> dict[str, str]:
        runs = defaultdict(list)
        for words in self._shown_commands:
            runs[self._path(words)].append(words)
        return {command: _plainest(command, lines) for command, lines in runs.items()}

    def takes_global_flags(self, program: str) -> bool:
        return sum(path.startswith(f"{program} ") for path in self._command_paths) > 2

    def _commands(self, script: str) -> list[str]:
        return [
            self._path(words)
            for words in command_lines(script)
            if words[0] not in _EVERYDAY_PROGRAMS
        ]

    def _path(self, words: list[str]) -> str:
        path = words[:1]
        for word in words[1:]:
            if tuple(path) not in self._groups or not (
                _SUBCOMMAND.fullmatch(word) or re.match(r"--\w[\w-]*=", word)
            ):
                break
            if not word.startswith("-"):
                path.append(word)
        return " ".join(path)


def _plainest(command: str, lines: list[list[str]]) -> str:
    if plain := Counter(" ".join(words) for words in lines if all(map(_PLAIN.fullmatch, words))):
        return plain.most_common(1)[0][0]
    size = len(command.split())
    takes_operands = all(any(word[0] != "-" for word in words[size:]) for words in lines)
    return "" if lines[1:] and takes_operands else command


def _mention(name: str) -> re.Pattern[str]:
    return re.compile(r"(?<![\w-])" + r"\s+".join(map(re.escape, name.split())) + r"(?![\w-])")
