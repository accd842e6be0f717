"""Shares an answer's tokens between the references and SKILL.md, which an agent always has."""

import itertools
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from statistics import fmean

from ..skill_files.templates import Template
from .chapters import Chapter
from .entries import Entry, tokens
from .knowledge import Knowledge
from .plan import Plan

BRIEF_TOKENS = 50
FRAME_TOKENS = 95
"""The headings and the directions around the entries, in SKILL.md and in a reference."""


def promote(
    chapters: list[Chapter], knowledge: Knowledge, template: Template
) -> tuple[list[Entry], list[Entry]]:
    """The set-up and the commonest tasks, for SKILL.md. The chapters are cut to go with them."""
    plan = knowledge.plan
    everything = [entry for chapter in chapters for entry in chapter.in_reading_order(knowledge)]
    # A library's calls make no sense without the example that imports it and makes its client.
    setup_code = knowledge.python_setup if knowledge.is_library else ""
    main = [e for e in everything if setup_code and e.code and setup_code in e.code.text][:1]
    repeated: list[Entry] = []
    if sum(len(entry.markdown()) for entry in everything) <= plan.room:
        main += everything
    elif template.options.in_order:
        main += chapters[0].in_reading_order(knowledge)
    elif plan.repeats_tasks:
        room = min(plan.main_tokens, _spare_tokens(chapters, main, plan))
        repeated = _as_many_as_fit(_best_of_each(chapters, main), room)
    else:
        taken = _as_many_as_fit(_essentials(chapters), plan.main_tokens)
        main += [entry for entry in everything if entry in taken]
    for chapter in chapters:
        chapter.give_up(main)
    main = list(dict.fromkeys([*main, *repeated]))
    _cut_to_budget(chapters, main, plan)
    own_setup = re.compile(rf"(?i)(?:install\w*|set ?up)(?: {re.escape(knowledge.title)})?")
    setup = [entry for entry in main if own_setup.fullmatch(entry.passages[0].heading[-1])]
    return setup, [entry for entry in main if entry not in setup]


def _best_of_each(chapters: list[Chapter], shown: Collection[Entry]) -> Iterable[Entry]:
    """Each chapter's best brief example, without its sentences."""
    for chapter in sorted(chapters, key=lambda chapter: not chapter.topic.is_essential):
        bare = [replace(e, note="") for e in chapter.entries[:3] if e.code and e not in shown]
        yield from [entry for entry in bare if entry.tokens <= BRIEF_TOKENS][:1]


def _essentials(chapters: list[Chapter]) -> Iterable[Entry]:
    halves = [c.entries[: len(c.entries) // 2] for c in chapters if c.topic.is_essential]
    return filter(None, itertools.chain(*itertools.zip_longest(*halves)))


def _as_many_as_fit(entries: Iterable[Entry], room: float) -> list[Entry]:
    taken = []
    for entry in entries:
        if (room := room - entry.tokens) < 0:
            break
        taken.append(entry)
    return taken


def _spare_tokens(chapters: list[Chapter], main: Collection[Entry], plan: Plan) -> float:
    """An answer reads SKILL.md and one reference, and a long reference is opened more often."""
    lines = tokens("\n".join(f"- [{c.title}]({c.path}): {c.scope}" for c in chapters))
    sizes = [chapter.tokens for chapter in chapters]
    reference = fmean(sizes, [size + 1 for size in sizes])
    return plan.answer_tokens - FRAME_TOKENS - lines - sum(e.tokens for e in main) - reference


def _cut_to_budget(chapters: list[Chapter], main: Collection[Entry], plan: Plan) -> None:
    """The longest reference gives up its last entry, until an answer fits."""
    while _spare_tokens(chapters, main, plan) < 0:
        longest = max(chapters, key=lambda chapter: chapter.tokens)
        if not longest.entries[1:]:
            return
        longest.give_up(longest.entries[-1:])
