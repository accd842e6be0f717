"""Shares an answer's tokens between the references and SKILL.md, which an agent always has."""

import itertools
import re
from collections.abc import Collection, Iterable
from statistics import fmean

from ..skill_files.templates import Template
from .chapters import Chapter
from .entries import Entry, tokens
from .knowledge import Knowledge

ESSENTIAL_WEIGHT = 1.25
BRIEF_TOKENS, LONGEST_TOKENS = 24, 80
FRAME_TOKENS = 95
"""The headings and the directions around the entries, in SKILL.md and in a reference."""


def promote(
    chapters: list[Chapter], knowledge: Knowledge, template: Template
) -> tuple[list[Entry], list[Entry]]:
    """Takes the set-up and the commonest tasks out of the chapters."""
    everything = [entry for chapter in chapters for entry in chapter.in_reading_order(knowledge)]
    # A library's calls make no sense without the example that imports it and makes its client.
    setup_code = knowledge.python_setup if knowledge.is_library else ""
    opening = [e for e in everything if setup_code and e.code and setup_code in e.code.text][:1]
    if sum(len(entry.markdown()) for entry in everything) <= knowledge.plan.room:
        wanted = everything
    elif template.options.in_order:
        wanted = chapters[0].in_reading_order(knowledge)
    else:
        taken = _as_many_as_fit([*opening, *_by_need(chapters)], chapters, knowledge)
        wanted = [entry for entry in everything if entry in taken]
    wanted = list(dict.fromkeys([*opening, *wanted]))
    for chapter in chapters:
        chapter.give_up(wanted)
    _cut_to_budget(chapters, wanted, knowledge.plan.answer_tokens)
    own_setup = re.compile(rf"(?i)(?:install\w*|set ?up)(?: {re.escape(knowledge.title)})?")
    setup = [entry for entry in wanted if own_setup.fullmatch(entry.passages[0].heading[-1])]
    return setup, [entry for entry in wanted if entry not in setup]


def _by_need(chapters: list[Chapter]) -> Iterable[Entry]:
    """By the code's ranking, for their length; or, without one, in the writer's own order."""
    ranked = [
        (entry.value * weight / max(size, BRIEF_TOKENS), entry)
        for chapter in chapters
        if (weight := ESSENTIAL_WEIGHT if chapter.topic.is_essential else 1)
        for entry in chapter.entries
        if entry.value and entry.code and (size := entry.tokens) <= LONGEST_TOKENS
    ]
    if ranked:
        return [entry for _, entry in sorted(ranked, key=lambda pair: -pair[0])]
    halves = [c.entries[: len(c.entries) // 2] for c in chapters if c.topic.is_essential]
    return filter(None, itertools.chain(*itertools.zip_longest(*halves)))


def _as_many_as_fit(
    entries: Iterable[Entry], chapters: list[Chapter], knowledge: Knowledge
) -> set[Entry]:
    plan, taken = knowledge.plan, set()
    for entry in entries:
        main = {*taken, entry}
        own = sum(entry.tokens for entry in main)
        if own > plan.main_tokens or _answer_tokens(chapters, main) > plan.answer_tokens:
            break
        taken = main
    return taken


def _answer_tokens(chapters: list[Chapter], main: Collection[Entry] = ()) -> float:
    """An answer reads SKILL.md and one reference, and a long reference is opened more often."""
    lines = tokens("\n".join(f"- [{c.title}]({c.path}): {c.scope}" for c in chapters))
    left = [sum(e.tokens for e in chapter.entries if e not in main) for chapter in chapters]
    reference = fmean(left, [size + 1 for size in left])
    return FRAME_TOKENS + lines + sum(entry.tokens for entry in main) + reference


def _cut_to_budget(chapters: list[Chapter], main: Collection[Entry], budget: int) -> None:
    """The longest reference gives up its last entry, until an answer fits."""
    while _answer_tokens(chapters, main) > budget:
        longest = max(chapters, key=lambda chapter: sum(e.tokens for e in chapter.entries))
        if not longest.entries[1:]:
            return
        longest.give_up(longest.entries[-1:])
