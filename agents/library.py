"""`skillforge refresh` and `new --batch`: many skills in one run."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from ..evals.harnesses.competitors import competitors_of
from ..evals.reports.tables import markdown_table
from ..models.choice import choose_roles
from ..models.gateway import Gateway
from ..models.spend import Spent
from ..skill_files.skill import find_skills
from ..skill_files.staleness import DEFAULT_MAX_AGE_DAYS, Inspector
from ..skill_files.standing import recorded_models
from ..skill_files.workspace import Workspace, locked, open_workspace
from ..sources.passages import Corpus
from ..sources.read import Reader, is_local
from ..support import progress
from ..support.errors import BadInput, SkillforgeError
from ..support.files import create_folder, read_text
from ..support.settings import Settings
from ..support.yaml_files import Strict, parse_yaml, validate
from .batches import Job, run_batch
from .new import build
from .order import Order
from .outcome import Outcome
from .refresh import Refreshed, StaleSkill, refresh_skill


@dataclass(frozen=True)
class Row:
    name: str
    outcome: Literal[
        "fresh",
        "stale",
        "unknown",
        "refreshed",
        "measured",
        "proposed",
        "planned",
        "built",
        "exists",
        "failed",
    ]
    verdict: str = ""
    detail: str = ""
    changes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Batch:
    rows: list[Row]
    spent: Spent

    def table(self) -> list[tuple[str, ...]]:
        return [
            ("Skill", "Outcome", "Verdict", "Detail"),
            *((row.name, row.outcome, row.verdict, row.detail) for row in self.rows),
        ]

    def markdown(self) -> str:
        changed = [(row.name, change) for row in self.rows for change in row.changes]
        details = f"\n{markdown_table([('Skill', 'Change'), *changed])}" if changed else ""
        return f"## Skills\n\n{markdown_table(self.table())}{details}\nSpent: {self.spent}.\n"


class _Rows:
    """The batch's rows, in the order of its skills however they finish."""

    def __init__(self, count: int) -> None:
        self._rows: dict[int, Row] = {}
        self._stage = progress.Stage("Skills", count)

    def set(self, place: int, row: Row) -> None:
        self._rows[place] = row
        self._stage.advance()

    def ordered(self) -> list[Row]:
        return [self._rows[place] for place in sorted(self._rows)]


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
    rows = _Rows(len(folders))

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


def _one_as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class BatchEntry(Strict):
    product: str | None = None
    name: str | None = None
    docs: Annotated[list[str], BeforeValidator(_one_as_list)] = []
    add_docs: Annotated[list[str], BeforeValidator(_one_as_list)] = []
    notes: str | None = None
    suite: str | None = None
    focus: str = ""
    template: str | None = None
    owner: str | None = None


class BatchFile(Strict):
    skills: list[
        Annotated[
            BatchEntry,
            BeforeValidator(lambda entry: {"product": entry} if isinstance(entry, str) else entry),
        ]
    ]


def _entries(file: Path) -> list[BatchEntry]:
    text = read_text(file)
    data = parse_yaml(text, file)
    # A bare list, or a product's name a line, will do as well.
    data = (
        {"skills": data.split() if isinstance(data, str) else data}
        if isinstance(data, list | str)
        else data
    )
    entries = validate(BatchFile, data, text, file).skills
    names = [entry.name or entry.product for entry in entries]
    if not entries or len(set(names)) < len(names):
        raise BadInput(
            f"{file} lists {'a skill twice' if entries else 'no skill'}.",
            "List each product, or name and docs, once.",
        )
    return entries


async def _build(
    payload: tuple[Order, Corpus], gateway: Gateway
) -> tuple[Outcome, dict[str, bytes]]:
    run = await build(*payload, gateway)
    return run.outcome, run.files


def new_batch(
    file: str | Path,
    *,
    out: str | Path = "outputs",
    template: str = "basics",
    owner: str = "",
    jobs: int = 1,
    cluster: str | None = None,
    dry_run: bool = False,
    settings: Settings | None = None,
) -> Batch:
    """Builds each skill that the file lists and `out` lacks. Its paths are relative to the file."""
    settings, file = settings or Settings.load(), Path(file)
    entries, reader = _entries(file), Reader(settings)
    rows = _Rows(len(entries))

    def near(source: str) -> str:
        return str(file.parent / Path(source).expanduser()) if is_local(source) else source

    def land(
        place: int,
        order: Order,
        lock: ExitStack,
        done: tuple[Outcome, dict[str, bytes]] | SkillforgeError,
    ) -> None:
        with lock:
            try:
                if isinstance(done, SkillforgeError):
                    raise done
                order.check_folder_is_free()
                create_folder(order.folder, done[1])
                unread = [f"Not read: {source}" for source in done[0].unread]
                rows.set(
                    place,
                    Row(
                        order.name,
                        "built",
                        done[0].result.verdict or "",
                        done[0].result.explanation,
                        unread,
                    ),
                )
            except SkillforgeError as error:
                rows.set(place, Row(order.name, "failed", detail=str(error)))

    def orders() -> Iterator[Job]:
        for place, entry in enumerate(entries):
            name, lock = entry.name or entry.product or "", ExitStack()
            if name and (Path(out) / name / "SKILL.md").exists():
                rows.set(place, Row(name, "exists"))
                continue
            try:
                own_template = entry.template and (
                    near(entry.template) if Path(near(entry.template)).is_dir() else entry.template
                )
                order = Order.checked(
                    settings,
                    entry.product,
                    entry.name,
                    [*map(near, entry.docs)],
                    [*map(near, entry.add_docs)],
                    entry.notes and near(entry.notes),
                    entry.suite and near(entry.suite),
                    entry.focus,
                    own_template or template,
                    entry.owner or owner,
                    out,
                )
                payload = order.read(reader)
                if dry_run:
                    rows.set(place, Row(name, "planned", detail=f"{len(payload[1].pages)} pages"))
                    continue
                lock.enter_context(locked(order.folder, settings, "new"))
            except SkillforgeError as error:
                rows.set(place, Row(name, "failed", detail=str(error)))
                continue
            yield Job(_build, payload, {}, partial(land, place, order, lock))

    progress.note(f"Model: {choose_roles(settings)}.")
    spent = run_batch(orders(), settings, 1 if dry_run else jobs, None if dry_run else cluster)
    return Batch(rows.ordered(), spent)
