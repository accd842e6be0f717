"""Finds text that earns nothing: repeats, essays, and what the model knows anyway."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...evals.arms import Trial
from ...skill_files.identifiers import FLAG, URL
from ...skill_files.sections import Section, sections
from ...skill_files.skill import Skill
from ...skill_files.suite import Case
from ...sources.passages import slug
from ...sources.retirement import sentences
from ...support.tasks import together
from ..crew import Crew
from ..knowledge import Knowledge
from .diagnosis import exercises
from .edits import Edit, Splice, bundled
from .linking import MOST_REFERENCES, linked, reference_line

LEAST_REPEAT_WORDS = 8
LEAST_ESSAY_CHARS = 150
LONG_MAIN_CHARS = 8000
_SAFETY = re.compile(
    r"(?i)\b(?:never (?!been|was|had)\w+|(?:do not|don't|must not) (?:\w+ )?(?:delete|drop"
    r"|run|share|commit|print|log|expose|overwrite|store)"
    r"|confirm\w*|ask (?:the user|before|first|for)|approval|consent|irreversib\w+"
    r"|cannot be undone|destructive|data loss|back ?up first)\b"
    r"|^\W*(?:warning|caution|danger)\b"
)
_HARMLESS = re.compile(r"(?:19|20)\d\d\W?|(?:and|he|she|CI)/\w+|`[a-z]+`")
_RULE = re.compile(
    r"(?i)(?:^|[.!:] |\n[-*\d. ]*)\W{0,2}(?:always|use|run|prefer|avoid|do not|don't|name"
    r"|put|keep|set|read|pick|find)\s|\bmust\b"
)


def is_safety_rule(text: str) -> bool:
    return bool(_SAFETY.search(text))


@dataclass(frozen=True)
class Paragraph:
    section: Section
    start: int
    text: str

    @cached_property
    def shingles(self) -> set[tuple[str, ...]]:
        tokens = re.findall(r"[\w-]+", self.text.lower())
        return {tuple(tokens[at : at + 4]) for at in range(len(tokens) - 3)}

    @cached_property
    def is_code(self) -> bool:
        return bool(re.search(r"(?m)^\s*(?:```|~~~)|\A {4}", self.text))

    @cached_property
    def specifics(self) -> set[str]:
        """Whatever could be a fact of its own: code, flags, addresses, links and figures."""
        if self.is_code:
            return {" ".join(line.split()) for line in self.text.split("\n") if line.strip("` \t")}
        found = re.findall(
            r"`[^`\n]+`|\]\([^)]+\)|\b\d[\d.,]*\b|\b\w+[_/]\w[\w./]*|\b\w+\.md\b", self.text
        )
        found = [item for item in found if not _HARMLESS.fullmatch(item)]
        return {*found, *FLAG.findall(self.text), *URL.findall(self.text)}

    @property
    def splice(self) -> Splice:
        return Splice(self.section.file, self.start, self.start + len(self.text))


async def padding(
    crew: Crew, skill: Skill, cases: Sequence[Case], knowledge: Knowledge, own: set[str]
) -> list[Edit]:
    """Deletions of repeats and essays: all together first, then file by file.

    `own` holds the hashes of the sections that skillforge wrote, which are neither.
    """
    paragraphs = [
        Paragraph(section, start, text)
        for section in sections(skill)
        for start, text in section.paragraphs()
    ]
    repeats = _repeats(paragraphs)
    rest = [
        p
        for p in paragraphs
        if p not in repeats and not p.section.is_kept and p.section.hash not in own
    ]
    facts = " ".join(p.text for p in paragraphs if not _could_be_an_essay(p))
    suspects = [
        p
        for p in rest
        if _could_be_an_essay(p) and _adds_no_name(p, facts) and not skill.is_preference
    ]
    kinds = await together(
        (
            crew.choice(
                "sort_paragraph",
                ["instruction", "background"],
                text=p.text.strip()[: 400 if crew.is_small else 4000],
            )
            for p in suspects
        ),
        "Looking for padding",
    )
    essays = {p for p, kind in zip(suspects, kinds, strict=True) if kind == "background"}
    doomed = {p for p in repeats | essays if p.section.hash not in own}
    by_file = []
    for file in skill.markdown_files:
        if splices := _with_emptied_headings(
            [p for p in paragraphs if p.section.file == file], doomed, skill
        ):
            removed = " ".join(p.text for p in doomed & essays if p.section.file == file)
            targets = frozenset(
                case.name for case in cases if exercises(case, removed, knowledge.vocabulary)
            )
            by_file.append(
                Edit(
                    "delete",
                    f"Deleted repeats and background from {file}",
                    splices,
                    targets=targets,
                )
            )
    summary = (
        f"Deleted {len(doomed & repeats)} repeated and {len(doomed & essays)} background paragraphs"
    )
    return [bundled("delete", summary, by_file), *by_file] if by_file[1:] else by_file


def _repeats(paragraphs: list[Paragraph]) -> set[Paragraph]:
    """Of each text, the copy nearest the top of its file stays."""
    seen: dict[str, set[tuple[str, ...] | str]] = defaultdict(set)
    exact: dict[str, set[str]] = defaultdict(set)
    repeats = set()
    for paragraph in sorted(paragraphs, key=lambda p: (not p.section.is_kept, p.start)):
        file, plain = paragraph.section.file, " ".join(paragraph.text.split())
        # A reference is read alone, so it keeps its own short lines and safety rules.
        is_local = (
            is_safety_rule(paragraph.text) or len(paragraph.shingles) < 2 * LEAST_REPEAT_WORDS
        )
        scope = file if is_local else ""
        known = (
            len(paragraph.shingles & seen[scope]) >= 0.8 * len(paragraph.shingles)
            and paragraph.specifics <= seen[scope]
        )
        is_long = len(paragraph.shingles) >= LEAST_REPEAT_WORDS
        under_heading = f"{paragraph.section.heading}\n{plain}"
        is_repeat = (
            (known and is_long and not is_safety_rule(paragraph.text))
            or (
                plain in exact[scope]
                and (
                    is_long
                    or (len(plain) > 40 and not paragraph.is_code and not plain.endswith(":"))
                )
            )
            or under_heading in exact[file]
        )
        if is_repeat and not paragraph.section.is_kept and not _guards_a_step(paragraph):
            repeats.add(paragraph)
        else:
            for place in ("", file):
                seen[place].update(paragraph.shingles, paragraph.specifics)
                exact[place].update([plain, under_heading])
    return repeats


def _guards_a_step(paragraph: Paragraph) -> bool:
    """A warning that stands by an example is about that example, however often it is said."""
    return (
        is_safety_rule(paragraph.text)
        and len(paragraph.text) < 200
        and "```" in paragraph.section.text
    )


def _could_be_an_essay(paragraph: Paragraph) -> bool:
    """Long prose with few specifics and few orders."""
    text = paragraph.text.strip()
    is_prose = not paragraph.is_code and not text.startswith(("|", "<")) and not text.endswith(":")
    is_sparse = len(text) >= LEAST_ESSAY_CHARS * max(len(paragraph.specifics), 1)
    has_few_orders = len(_RULE.findall(text)) * 3 <= len(sentences(text))
    return is_prose and is_sparse and has_few_orders and not is_safety_rule(text)


def _adds_no_name(paragraph: Paragraph, facts: str) -> bool:
    """Whether the rest of the skill has each of its flags, names, links and figures."""
    return all(item.strip("`") in facts for item in paragraph.specifics)


def _with_emptied_headings(
    paragraphs: list[Paragraph], doomed: set[Paragraph], skill: Skill
) -> tuple[Splice, ...]:
    """A heading goes with the last of its text, but a file keeps its title and something to say."""
    if not paragraphs or all(paragraph in doomed for paragraph in paragraphs):
        doomed = doomed - set(paragraphs[:1])
    parts = [
        section
        for section in sections(skill)
        if paragraphs and section.file == paragraphs[0].section.file
    ]
    splices: list[Splice] = []
    next_kept_level = 0
    for section in reversed(parts):
        own = [paragraph for paragraph in paragraphs if paragraph.section == section]
        was_emptied = bool(own) or (bool(splices) and splices[-1].start == section.end)
        if (
            section is not parts[0]
            and was_emptied
            and doomed.issuperset(own)
            and next_kept_level <= section.level
            and not section.is_kept
        ):
            splices.append(Splice(section.file, section.start, section.end))
        else:
            splices += [paragraph.splice for paragraph in reversed(own) if paragraph in doomed]
            next_kept_level = section.level
    text = skill.text(parts[0].file) if parts else ""
    tail = len(text)
    for splice in splices:
        tail = splice.start if splice.end == tail else tail
    if (
        tail < len(text) and (end := len(text[:tail].rstrip("\n")) + 1) < tail
    ):  # no blank line at the end
        splices.append(Splice(parts[0].file, end, tail))
    return tuple(splices)


def known_anyway(
    skill: Skill, cases: Sequence[Case], baseline: Trial, knowledge: Knowledge
) -> list[Edit]:
    """Sections all of whose names are exercised, and only by cases that pass with no skill."""
    edits = []
    for section in _removable(skill) if not skill.is_preference else []:
        exercising = [case for case in cases if exercises(case, section.text, knowledge.vocabulary)]
        tested = " ".join(
            f"{case.answer or ''} {' '.join(map(str, case.expectations))}" for case in exercising
        )
        names = knowledge.vocabulary.identifiers(section.text)
        is_small = len(list(section.paragraphs())) <= 3
        if (
            exercising
            and names
            and is_small
            and all(name in tested for name in names)
            and all(baseline.score(case) == 1 for case in exercising)
        ):
            splice = Splice(section.file, section.start, section.end)
            summary = f"Deleted {section.label}: the model does this without the skill"
            edits.append(
                Edit(
                    "delete",
                    summary,
                    (splice,),
                    targets=frozenset(case.name for case in exercising),
                )
            )
    # A reference is cheaper to measure.
    return sorted(edits, key=lambda edit: edit.splices[0].file == skill.main)


def overflow(skill: Skill, cases: Sequence[Case], knowledge: Knowledge) -> list[Edit]:
    """Moves the longest section that no case exercises out of a long SKILL.md."""
    if len(skill.body) <= LONG_MAIN_CHARS or len(skill.references) >= MOST_REFERENCES:
        return []
    movable = [
        section
        for section in _removable(skill)
        if section.file == skill.main
        and len(section.text) > 600
        and not re.search(r"\]\((?!https?:)|\w\.md\b", section.text)
        and not any(exercises(case, section.text, knowledge.vocabulary) for case in cases)
    ]
    edits = []
    for section in sorted(movable, key=lambda section: -len(section.text)):
        path = f"references/{slug(section.heading)[:50] or 'more'}.md"
        if path not in skill.files:
            splices = (
                Splice(section.file, section.start, section.end),
                Splice(path, 0, 0, f"# {section.text.lstrip('# ').rstrip()}\n"),
                linked(skill, [reference_line(section.heading, path)]),
            )
            edits.append(
                Edit(
                    "move",
                    f"Moved '{section.heading}' to {path}: no case needs it in SKILL.md",
                    splices,
                )
            )
    return edits


def _removable(skill: Skill) -> list[Section]:
    """Sections with no subsections, no safety rule and no mark to keep them."""
    found = sections(skill)
    return [
        section
        for section, following in zip(found, [*found[1:], None], strict=True)
        if section.level > 1
        and not section.is_kept
        and not is_safety_rule(section.text)
        and not (following and following.file == section.file and following.level > section.level)
    ]
