"""`skillforge new --batch`: the skills that a file lists, in one run."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from ..models.choice import choose_roles
from ..models.gateway import Gateway
from ..skill_files.workspace import locked
from ..sources.passages import Corpus
from ..sources.read import Reader, is_local
from ..support import progress
from ..support.errors import BadInput, SkillforgeError
from ..support.files import create_folder, read_text
from ..support.settings import Settings
from ..support.yaml_files import OneOrMore, Strict, parse_yaml, validate
from .batch_rows import Batch, Row, Rows
from .batches import Job, run_batch
from .new import build
from .order import Order
from .outcome import Outcome


class BatchEntry(Strict):
    product: str | None = None
    name: str | None = None
    docs: OneOrMore = []
    add_docs: OneOrMore = []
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
    rows = Rows(len(entries))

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
                result, unread = done[0].result, [f"Not read: {name}" for name in done[0].unread]
                row = Row(order.name, "built", result.verdict or "", result.explanation, unread)
                rows.set(place, row)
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
