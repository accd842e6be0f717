"""A skill's revisions."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..support.errors import BadInput
from ..support.files import digest
from ..support.settings import Settings
from .records import History, Revision, now
from .skill import Skill, skill_folder
from .workspace import Workspace, open_workspace


def _hashes(skill: Skill) -> dict[str, str]:
    return {name: digest(skill.files[name]) for name in skill.markdown_files}


def with_revision(
    history: History, skill: Skill, reasons: Sequence[str], **scores: float | None
) -> History:
    """Adds the skill as a revision; if it is the last one already, only its scores."""
    revisions = list(history.revisions)
    known = {name: score for name, score in scores.items() if score is not None}
    if revisions and revisions[-1].files == _hashes(skill):
        revisions[-1] = revisions[-1].model_copy(update=known)
    else:
        number = len(revisions) + 1
        revision = Revision(
            number=number,
            made_at=now(),
            reasons=list(reasons),
            files=_hashes(skill),
            size=skill.size,
        )
        revisions.append(revision.model_copy(update=known))
    texts = history.texts | {
        key: skill.files[name].decode() for name, key in _hashes(skill).items()
    }
    return history.model_copy(update={"revisions": revisions, "texts": texts})


def as_found(workspace: Workspace) -> History:
    """Its history, with a revision for what was changed outside skillforge."""
    reason = "Edited by hand" if workspace.history.revisions else "As found"
    return with_revision(workspace.history, workspace.skill, [reason])


def at_revision(skill: Skill, history: History, number: int) -> Skill:
    """The skill with that revision's Markdown; scripts and assets are never revised."""
    if not 1 <= number <= len(history.revisions):
        raise BadInput(
            f"{skill.name} has no revision {number}.", "`skillforge history` lists them."
        )
    others = {name: data for name, data in skill.files.items() if name not in skill.markdown_files}
    texts = {
        name: history.texts[key].encode()
        for name, key in history.revisions[number - 1].files.items()
    }
    return Skill(others | texts, skill.label)


@dataclass(frozen=True)
class Change:
    revision: Revision
    diff: str
    """From the revision before."""


def history(skill: str | Path) -> list[Change]:
    """Every revision of a skill, oldest first."""
    folder = skill_folder(skill)
    current, record = Skill.load(folder), History.load(folder)
    states = [at_revision(current, record, revision.number) for revision in record.revisions]
    diffs = ["", *(new.diff_from(old) for old, new in itertools.pairwise(states))]
    return [Change(revision, diff) for revision, diff in zip(record.revisions, diffs, strict=False)]


def revert(skill: str | Path, revision: int, settings: Settings | None = None) -> Revision:
    """Restores a revision as a new one. Edits made since the last are saved as a revision first."""
    with open_workspace(skill, settings or Settings.load(), "revert") as workspace:
        restored = at_revision(workspace.skill, workspace.history, revision)
        record = as_found(workspace)
        scores = record.revisions[revision - 1].model_dump(
            include={"tuning_accuracy", "trigger_accuracy", "test_accuracy"}
        )
        record = with_revision(record, restored, [f"Reverted to revision {revision}"], **scores)
        workspace.commit(restored.changes_from(workspace.skill) | record.as_file())
        return record.revisions[-1]
