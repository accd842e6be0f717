"""Finds the documented flags that a wrong one may stand for."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...skill_files.identifiers import FLAG, code_blocks, command_lines, inline_code, prose_of
from ...skill_files.sections import Section
from ...sources.passages import Passage, Prose
from ...sources.retirement import sentences
from ...sources.search import Index
from ..knowledge import Knowledge

OPTIONS = 4
LEAST_EVIDENCE = 0.25
QUOTE_CHARS = 260

Evidence = dict[str, tuple[str, Passage]]
"""For each name that might be meant, the docs' words about it and where they stand."""


class FlagFinder:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, self._vocabulary = knowledge, knowledge.vocabulary

    def candidates(self, wrong: str, line: str, section: Section) -> Evidence:
        """The likeliest first."""
        if not _is_the_products(wrong, section, self._knowledge):
            return {}
        in_line = self._vocabulary.identifiers(line if "`" in line else f"```bash\n{line}\n```")
        commands = [name for name in in_line if " " in name] or [
            name for name in self._vocabulary.identifiers(section.text) if " " in name
        ]
        present = set(FLAG.findall(line))
        # What the line's other names say would find their own passages.
        query = clause_about(wrong, line)
        for name in sorted({*present, *commands} - {wrong}, key=len, reverse=True):
            query = query.replace(name, "")
        ranks = {place: rank for rank, place in enumerate(self._index.best(query, 200))}
        fitting = {
            flag
            for flag, _, passage in self._quotes
            if flag not in present and (not commands or any(c in passage.text for c in commands))
        }
        scored = [
            (4 / (4 + ranks.get(place, 400)) + _likeness(wrong, flag) ** 2, flag, quote, passage)
            for place, (flag, quote, passage) in enumerate(self._quotes)
            if flag in fitting
        ]
        evidence: Evidence = {}
        for score, flag, quote, passage in sorted(scored, key=lambda entry: -entry[0]):
            if score >= LEAST_EVIDENCE and len(evidence) < OPTIONS:
                evidence.setdefault(flag, (quote, passage))
        return evidence

    @cached_property
    def _quotes(self) -> list[tuple[str, str, Passage]]:
        return [
            (flag, " ".join(quote.split())[:QUOTE_CHARS], passage)
            for passage in self._knowledge.corpus.passages
            if "--" in passage.text
            for flag, quote in self._explanations(passage)
            if self._vocabulary.standing(flag) == "current"
        ]

    @cached_property
    def _index(self) -> Index:
        return Index([f"{flag} {quote}" for flag, quote, _ in self._quotes])

    def _explanations(self, passage: Passage) -> Iterator[tuple[str, str]]:
        """Each flag with its sentence and the next or, if only an example has it, its lead-in."""
        lead = ""
        for block in passage.blocks:
            if isinstance(block, Prose):
                said = sentences(block.text)
                for sentence, following in itertools.zip_longest(said, said[1:], fillvalue=""):
                    more = "" if "--" in following else following
                    for flag in dict.fromkeys(FLAG.findall(sentence)):
                        yield flag, f"{sentence} {more}"
                lead = said[-1] if said else ""
                continue
            for words in command_lines(block.typed or block.text):
                flags = FLAG.findall(" ".join(words))
                for flag in flags if len(flags) < 3 else []:
                    if flag not in passage.prose and _is_own(flag, words, self._knowledge):
                        yield flag, f"{lead[-140:]} {' '.join(words)}"


def _likeness(wrong: str, flag: str) -> float:
    return difflib.SequenceMatcher(None, wrong[2:], flag[2:]).ratio()


def clause_about(flag: str, line: str) -> str:
    """A line may explain several flags; its label and the flag's own clause explain this one."""
    clauses = re.split(r"[;,|]|(?<=[.:]) ", line)
    label = " ".join(clauses[:2]).partition("`")[0].strip()
    own = " ".join(clause.strip() for clause in clauses if flag in clause)
    return own if own.startswith(label) else f"{label} {own}"


def is_spelled_out(option: str, wrong: str, clause: str) -> bool:
    """Whether the clause says every word of the option, as `--quietly` says `--quiet`."""
    parts, own, said = (re.findall(r"[a-z0-9]+", text.lower()) for text in (option, wrong, clause))

    def is_among(part: str, words: list[str]) -> bool:
        return any(
            part == word
            or (min(len(part), len(word)) > 2 and (word.startswith(part) or part.startswith(word)))
            for word in words
        )

    # A documented flag with a word added, or negated, is likely a real sibling.
    is_sibling = set(parts) < set(own) or option.startswith("--no") != wrong.startswith("--no")
    return (
        not is_sibling
        and any(is_among(part, own) for part in parts if part != "no")
        and all(is_among(part, said) for part in parts)
    )


def _is_the_products(flag: str, section: Section, knowledge: Knowledge) -> bool:
    """Whether the flag goes with one of the product's commands, and not with another program."""
    scripts = [
        *(code.text for code in code_blocks(section.text)),
        *inline_code(prose_of(section.text)),
    ]
    commands = [words for script in scripts for words in command_lines(script)]
    holders = [words for words in commands if any(word.partition("=")[0] == flag for word in words)]
    if not holders:
        return any(words[0] in knowledge.programs for words in commands)
    return all(_is_own(flag, words, knowledge) for words in holders)


def _is_own(flag: str, command: Sequence[str], knowledge: Knowledge) -> bool:
    """In `npm run test --watch`, the flag is the script's."""
    before = list(itertools.takewhile(lambda word: word.partition("=")[0] != flag, command))
    is_passed_on = "--" in before or (
        "run" in before[:-1] and before[-1][0] != "-" and before[-2][0] != "-"
    )
    return command[0] in knowledge.programs and not is_passed_on
