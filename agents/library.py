"""`skillforge refresh`: every stale skill of a library in one run."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ..evals.harnesses.competitors import competitors_of
from ..models.choice import choose_roles
from ..skill_files.skill import find_skills
from ..skill_files.staleness import DEFAULT_MAX_AGE_DAYS, Inspector
from ..skill_files.standing import recorded_models
from ..skill_files.workspace import Workspace, open_workspace
from ..support import progress
from ..support.errors import SkillforgeError
from ..support.settings import Settings
from .batch_rows import Batch, Row, Rows
from .batches import Job, run_batch
from .refresh import Refreshed, StaleSkill, refresh_skill


def refresh(
    path: str | Path,
    *,
    docs: Sequence[str | Path] = (),
    max_age: float = DEFAULT_MAX_AGE_DAYS,
    jobs: int = 1,
    cluster: str | None = None,
    dry_run: bool = False,
    settings: Settings | None = None,
) -> Batch:
    """Refreshes the stale skills at or under `path`.

    Each lands as it finishes, so a rerun goes on.
    """
    settings = settings or Settings.load()
    folders, inspector = find_skills(path), Inspector(settings, docs, max_age)
    rows = Rows(len(folders))

    def land(
        place: int, workspace: Workspace, lock: ExitStack, done: Refreshed | SkillforgeError
    ) -> None:
        with lock:
            rows.set(place, _landed(workspace, done))

    def stale_skills() -> Iterator[Job]:
        for place, folder in enumerate(folders):
            state = inspector.check(folder)
            reasons = "; ".join(reason.detail for reason in state.reasons[:3]) + "; ..." * (
                len(state.reasons) > 3
            )
            if state.status != "stale" or dry_run:
                rows.set(place, Row(state.name, state.status, detail=reasons))
                continue
            lock = ExitStack()
            try:
                workspace = lock.enter_context(open_workspace(folder, settings, "refresh"))
                sources = inspector.docs_of(folder, workspace.provenance)
                corpus = inspector.read(sources, workspace.provenance.never_read).corpus
                competitors = competitors_of(
                    workspace.skill, folder, workspace.provenance.product, settings
                )
                models = recorded_models(workspace.provenance, workspace.verdicts)
                progress.note(f"Refreshing {state.name} with {choose_roles(settings, models)}.")
                stale = StaleSkill(
                    workspace,
                    sources,
                    corpus,
                    sources.as_sources(corpus, folder),
                    competitors,
                    time.time() - max_age * 86_400,
                )
            except SkillforgeError as error:
                lock.close()
                rows.set(place, Row(state.name, "failed", detail=str(error)))
                continue
            yield Job(refresh_skill, stale, models, partial(land, place, workspace, lock))

    spent = run_batch(
        stale_skills(), settings, 1 if dry_run else jobs, None if dry_run else cluster
    )
    return Batch(rows.ordered(), spent)


def _landed(workspace: Workspace, done: Refreshed | SkillforgeError) -> Row:
    name = workspace.skill.name
    if isinstance(done, SkillforgeError):
        return Row(name, "failed", detail=str(done))
    duel, verdict = done.old_against_new, done.result.verdict or ""
    scores = f"Old {duel.baseline.accuracy:.0%}, new {duel.with_skill.accuracy:.0%}."
    try:
        if not done.is_no_worse:
            proposal = workspace.propose(done.files)
            return Row(
                name,
                "proposed",
                verdict,
                f"{scores} The old one stays; see {proposal.name}.",
                done.changes + done.notices,
            )
        workspace.commit(done.files)
    except (SkillforgeError, OSError) as error:
        return Row(name, "failed", detail=str(error))
    if not done.changes:
        advice = " Try `skillforge improve`." * (verdict == "fail")
        return Row(
            name, "measured", verdict, f"Its text did not need to change.{advice}", done.notices
        )
    return Row(
        name,
        "refreshed",
        verdict,
        f"{scores} {len(done.changes)} change(s).",
        done.changes + done.notices,
    )
