"""The critic's typed edits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...skill_files.sections import sections
from ...skill_files.skill import Skill
from ...sources.passages import Passage
from ...support.files import digest

Kind = Literal["describe", "correct", "add", "reword", "move", "delete"]


@dataclass(frozen=True)
class Splice:
    """Replaces a span of a file's text. A file that does not exist is empty."""

    file: str
    start: int
    end: int
    text: str = ""

    def clashes(self, other: "Splice") -> bool:
        return self.file == other.file and self.start < other.end and other.start < self.end


def appended(skill: Skill, file: str, markdown: str) -> Splice:
    text = skill.text(file) if file in skill.files else ""
    gap = "\n" * (2 - min(len(text) - len(text.rstrip("\n")), 2)) if text else ""
    return Splice(file, len(text), len(text), gap + markdown)


def spliced(skill: Skill, splices: Sequence[Splice]) -> Skill:
    texts: dict[str, str] = {}
    for splice in sorted(splices, key=lambda splice: (-splice.start, -splice.end)):
        text = texts.get(splice.file, skill.text(splice.file) if splice.file in skill.files else "")
        texts[splice.file] = text[: splice.start] + splice.text + text[splice.end :]
    return skill.with_texts(texts)


@dataclass(frozen=True)
class Edit:
    kind: Kind
    summary: str
    splices: tuple[Splice, ...] = ()
    description: str = ""
    targets: frozenset[str] = frozenset()
    """The names of the cases that it should fix or, for a trim, that exercise its text."""
    citations: Mapping[str, Sequence[Passage]] = field(default_factory=dict)

    @property
    def is_trim(self) -> bool:
        return self.kind in ("move", "delete")

    def identity(self, skill: Skill) -> str:
        """The same wherever in its file the text has moved to."""
        old = [
            skill.text(s.file)[s.start : s.end] if s.file in skill.files else ""
            for s in self.splices
        ]
        return digest(
            self.kind, self.description, *old, *(f"{s.file}:{s.text.strip()}" for s in self.splices)
        )

    def clashes(self, other: "Edit") -> bool:
        both_describe = bool(self.description and other.description)
        return both_describe or any(
            mine.clashes(theirs) for mine in self.splices for theirs in other.splices
        )

    def touches_kept_text(self, skill: Skill) -> bool:
        kept = [section for section in sections(skill) if section.is_kept]
        return any(
            splice.file == section.file
            and splice.start < section.end
            and splice.end > section.start
            for splice in self.splices
            for section in kept
        )


def applied(skill: Skill, edits: Sequence[Edit]) -> Skill:
    """All edits were made against `skill`, and none clash."""
    changed = spliced(skill, [splice for edit in edits for splice in edit.splices])
    description = next((edit.description for edit in edits if edit.description), "")
    return changed.with_description(description) if description else changed


def bundled(kind: Kind, summary: str, edits: Sequence[Edit]) -> Edit:
    return Edit(
        kind,
        summary,
        tuple(splice for edit in edits for splice in edit.splices),
        targets=frozenset(name for edit in edits for name in edit.targets),
        citations={key: passages for edit in edits for key, passages in edit.citations.items()},
    )
