"""Replaces names that the docs lack with the ones that they do have."""

import re

from ...skill_files.sections import Section, sections
from ...skill_files.skill import Skill
from ...sources.retirement import sentences
from ...support.tasks import together
from ..crew import Crew
from ..knowledge import Knowledge
from .edits import Edit, Splice, bundled
from .flags import OPTIONS, Evidence, FlagFinder, clause_about, is_spelled_out

MOST_CORRECTIONS = 24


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
    flags = FlagFinder(knowledge)
    found = await together(_correct(crew, knowledge, flags, name, fixable[name]) for name in names)
    edits = {name: edit for name, edit in zip(names, found, strict=True) if edit}
    summary = "; ".join(edit.summary for edit in edits.values())
    return bundled("correct", summary, list(edits.values())) if edits else None, [
        name for name in suspects if name not in edits
    ]


async def _correct(
    crew: Crew, knowledge: Knowledge, flags: FlagFinder, name: str, places: list[Section]
) -> Edit | None:
    mention = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
    uses = [(section, found) for section in places for found in mention.finditer(section.text)]
    if not uses:
        return None
    section, first = uses[0]
    line = section.text[section.text.rfind("\n", 0, first.start()) + 1 :].partition("\n")[0].strip()
    if name.startswith("--"):
        evidence, line = flags.candidates(name, line, section), clause_about(name, line)
        spelled = [option for option in evidence if is_spelled_out(option, name, line)]
    else:
        evidence, spelled = _successors(knowledge, name), []
    choice = spelled[0] if len(spelled) == 1 else await _choose(crew, name, line[:300], evidence)
    if choice is None:
        return None
    splices = tuple(
        Splice(s.file, s.start + found.start(), s.start + found.end(), choice) for s, found in uses
    )
    source = evidence[choice][1].source
    return Edit("correct", f"Replaced `{name}` with `{choice}` ({source})", splices)


async def _choose(crew: Crew, name: str, line: str, evidence: Evidence) -> str | None:
    """Two questions: offered "none" among the options, a small model always takes it."""
    if not evidence:
        return None
    quotes = [(option, quote) for option, (quote, _) in evidence.items()]
    choice = await crew.choice("correct_name", list(evidence), line=line, name=name, quotes=quotes)
    if choice is None:
        return None
    # The flag may be real and undocumented. Asked only if the new line reads well, a small model
    # swaps such flags too.
    verdict = await crew.choice(
        "confirm_name",
        ["Yes", "No"],
        line=line,
        name=name,
        choice=choice,
        quote=evidence[choice][0],
    )
    return choice if verdict == "Yes" else None


def _successors(knowledge: Knowledge, name: str) -> Evidence:
    """The current names of the same shape in the passage that announces the removal."""
    vocabulary = knowledge.vocabulary
    evidence: Evidence = {}
    for passage in (passage for passage in knowledge.corpus.passages if name in passage.prose):
        said = sentences(passage.prose)
        start = next((number for number, sentence in enumerate(said) if name in sentence), 0)
        for sentence in said[start : start + 8]:
            for option in vocabulary.identifiers(sentence):
                # Only commands: a function's successor rarely takes the same arguments.
                if (
                    " " in name
                    and option.split()[:-1] == name.split()[:-1]
                    and vocabulary.standing(option) == "current"
                ):
                    evidence.setdefault(option, (sentence[:200], passage))
    return dict(list(evidence.items())[:OPTIONS])
