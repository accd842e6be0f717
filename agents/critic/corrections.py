"""Replaces names that the docs lack with the ones that they do have."""

import difflib
import itertools
import re

from ...skill_files.identifiers import FLAG, code_blocks, command_lines, inline_code, prose_of
from ...skill_files.sections import Section, sections
from ...skill_files.skill import Skill
from ...sources.passages import Passage
from ...sources.retirement import sentences
from ...support.tasks import together
from ..crew import Crew
from ..knowledge import Knowledge
from .edits import Edit, Splice, bundled

MOST_CORRECTIONS = 12
OPTIONS = 5
LEAST_EVIDENCE = 0.25


async def corrections(
    crew: Crew, knowledge: Knowledge, skill: Skill, only: set[str] | None = None
) -> tuple[Edit | None, list[str]]:
    """One edit with every sourced correction, and the names for which there is none."""
    suspects: dict[str, list[Section]] = {}
    for section in sections(skill):
        for name in knowledge.vocabulary.ungrounded(section.text):
            if only is None or name in only:
                suspects.setdefault(name, []).append(section)
    # Only a flag or a removed name can be told to be wrong; any other may be the author's own.
    fixable = {
        name: editable
        for name, places in suspects.items()
        if (name.startswith("--") or knowledge.vocabulary.standing(name) == "retired")
        and (editable := [section for section in places if not section.is_kept])
    }
    names = list(fixable)[:MOST_CORRECTIONS]
    found = await together(_correct(crew, knowledge, name, fixable[name]) for name in names)
    edits = {name: edit for name, edit in zip(names, found, strict=True) if edit}
    summary = "; ".join(edit.summary for edit in edits.values())
    return bundled("correct", summary, list(edits.values())) if edits else None, [
        name for name in suspects if name not in edits
    ]


async def _correct(
    crew: Crew, knowledge: Knowledge, name: str, places: list[Section]
) -> Edit | None:
    mention = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
    uses = [(section, found) for section in places for found in mention.finditer(section.text)]
    if not uses:
        return None
    section, first = uses[0]
    line = section.text[section.text.rfind("\n", 0, first.start()) + 1 :].partition("\n")[0].strip()
    evidence = (
        _flag_evidence(knowledge, name, line, section)
        if name.startswith("--")
        else _successors(knowledge, name)
    )
    if not evidence:
        return None
    quotes = [(option, quote) for option, (quote, _) in evidence.items()]
    # Two questions: offered "none" among the options, a small model always takes it.
    choice = await crew.choice(
        "correct_name", list(evidence), line=line[:300], name=name, quotes=quotes
    )
    if choice is None:
        return None
    quote, passage = evidence[choice]
    # The flag may be real and undocumented. Asked only if the new line reads well, a small model
    # swaps such flags too.
    verdict = await crew.choice(
        "confirm_name", ["Yes", "No"], line=line[:300], name=name, choice=choice, quote=quote
    )
    if verdict != "Yes":
        return None
    splices = tuple(
        Splice(s.file, s.start + found.start(), s.start + found.end(), choice) for s, found in uses
    )
    return Edit("correct", f"Replaced `{name}` with `{choice}` ({passage.source})", splices)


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
    # In `uv run pytest --lf`, the flag is pytest's.
    before = [
        list(itertools.takewhile(lambda word: word.partition("=")[0] != flag, words))
        for words in holders
    ]
    return all(
        words[0] in knowledge.programs
        and "--" not in words
        and not ("run" in words[:-1] and words[-1][0] != "-" and words[-2][0] != "-")
        for words in before
    )


def _flag_evidence(
    knowledge: Knowledge, wrong: str, line: str, section: Section
) -> dict[str, tuple[str, Passage]]:
    """The likeliest flags, each with the words of the docs that show it."""
    if not _is_the_products(wrong, section, knowledge):
        return {}
    vocabulary = knowledge.vocabulary
    # A line may explain several flags; its own clause and the line's label explain this one.
    clauses = re.split(r"[;,|]|(?<=[.:]) ", line)
    label = " ".join(clauses[:2]).partition("`")[0]
    query = " ".join([label, *(clause for clause in clauses if wrong in clause)])
    in_line = vocabulary.identifiers(line if "`" in line else f"```bash\n{line}\n```")
    commands = [name for name in in_line if " " in name] or [
        name for name in vocabulary.identifiers(section.text) if " " in name
    ]
    quotes, index = knowledge.flag_quotes
    ranks = {place: rank for rank, place in enumerate(index.best(query, 200))}
    present = set(FLAG.findall(line))
    scored = []
    for place, (flag, quote, passage) in enumerate(quotes):
        if flag not in present and (
            not commands or any(command in passage.text for command in commands)
        ):
            likeness = difflib.SequenceMatcher(None, wrong[2:], flag[2:]).ratio()
            scored.append((4 / (4 + ranks.get(place, 400)) + likeness**2, flag, quote, passage))
    evidence: dict[str, tuple[str, Passage]] = {}
    for score, flag, quote, passage in sorted(scored, key=lambda entry: -entry[0]):
        if score >= LEAST_EVIDENCE and len(evidence) < OPTIONS:
            evidence.setdefault(flag, (quote, passage))
    return evidence


def _successors(knowledge: Knowledge, name: str) -> dict[str, tuple[str, Passage]]:
    """The current names of the same shape in the passage that announces the removal."""
    vocabulary = knowledge.vocabulary
    evidence: dict[str, tuple[str, Passage]] = {}
    for passage in (passage for passage in knowledge.corpus.passages if name in passage.prose):
        said = sentences(passage.prose)
        start = next((number for number, sentence in enumerate(said) if name in sentence), 0)
        for sentence in said[start : start + 8]:
            for option in vocabulary.identifiers(sentence):
                # A function's successor rarely takes the same arguments, so only commands are
                # swapped.
                if (
                    " " in name
                    and option.split()[:-1] == name.split()[:-1]
                    and vocabulary.standing(option) == "current"
                ):
                    evidence.setdefault(option, (sentence[:200], passage))
    return dict(list(evidence.items())[:OPTIONS])
