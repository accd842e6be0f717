"""A skill that one command is changing: locked, and never overwritten where it was edited."""

import contextlib
import os
import socket
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..support.errors import Refused, Unavailable
from ..support.files import create_folder, decode, digest, finish_update, update_folder, write_file
from ..support.settings import Settings
from .records import History, Provenance, Verdicts, now
from .skill import SUITE_FILE, Skill, read_files, skill_folder
from .suite import Suite
from .suite_files import amended, find_suite, parse_suite, render_suite, schema_file

Changes = Mapping[str, bytes | None]
PROPOSAL_SUFFIX = ".proposed"


@contextmanager
def locked(folder: Path, settings: Settings, command: str) -> Iterator[None]:
    """The lock dies with its process, so a killed run never blocks the next."""
    path = settings.cache("locks") / digest(str(folder.resolve()))
    path.parent.mkdir(parents=True, exist_ok=True)
    lock, holder = FileLock(path.with_suffix(".lock")), path.with_suffix(".txt")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        who = holder.read_text() if holder.exists() else "another run"
        raise Unavailable(
            f"{folder.name} is held by {who}.", "Wait for it to end, or stop it."
        ) from None
    try:
        write_file(
            holder,
            f"`skillforge {command}` (process {os.getpid()} on {socket.gethostname()}, "
            f"since {now():%H:%M} UTC)",
        )
        yield
    finally:
        lock.release()


class Workspace:
    def __init__(self, folder: Path) -> None:
        finish_update(folder)
        self.folder = folder
        self.files = read_files(folder, with_internal=True)
        """Everything in the folder as the command found it."""
        self.skill = Skill.load(folder)
        self.provenance = Provenance.load(folder)
        self.history = History.load(folder)
        self.verdicts = Verdicts.load(folder)
        self.suite_file = find_suite(folder)
        self._suite_text = self.suite_file.read_bytes() if self.suite_file else b""

    def suite(self) -> Suite:
        if not self.suite_file:
            return Suite(suite_name=self.skill.name)
        return parse_suite(
            decode(self._suite_text, self.suite_file), self.suite_file, allow_empty=True
        )

    def suite_with(
        self, added: Suite, removed: Collection[str] = ()
    ) -> tuple[Suite, dict[str, bytes]]:
        """Its suite with more cases, and the files that change for it.

        Another tool's suite stays as it is.
        """
        if not added.ids and not removed:
            return self.suite(), {}
        if self.suite_file and self.suite_file.suffix != ".json":
            name = self.suite_file.name
            files = {name: amended(self._suite_text, added, removed)}
        else:
            name = SUITE_FILE
            files = {name: render_suite(self.suite().extended(added)).encode(), **schema_file()}
        return parse_suite(decode(files[name], name), Path(name), allow_empty=True), files

    def commit(self, changes: Changes) -> None:
        changes = {name: data for name, data in changes.items() if self.files.get(name) != data}
        edited = [name for name in changes if self._on_disk(name) != self.files.get(name)]
        if edited:
            proposal = self.propose(changes)
            raise Refused(
                f"{', '.join(edited)} changed during the run, so nothing "
                f"in {self.folder.name} was overwritten.",
                f"The run's result is in {proposal}; merge it, or run again.",
            )
        if changes:
            update_folder(self.folder, changes)
            self.files = _applied(self.files, changes)

    def propose(self, changes: Changes) -> Path:
        """Writes the changed skill beside this one, without replacing a different proposal."""
        files = _applied(self.files, changes)
        public = {name: data for name, data in files.items() if not name.startswith("_internal/")}
        number = 1
        while True:
            parent = self.folder.with_name(
                f"{self.folder.name}{'' if number == 1 else f'.{number}'}{PROPOSAL_SUFFIX}"
            )
            if not parent.exists():
                create_folder(parent, files)
                return parent
            if public.items() <= read_files(parent, with_internal=True).items():
                return parent
            number += 1

    def _on_disk(self, name: str) -> bytes | None:
        with contextlib.suppress(FileNotFoundError):
            return (self.folder / name).read_bytes()
        return None


def _applied(files: Mapping[str, bytes], changes: Changes) -> dict[str, bytes]:
    return {name: data for name, data in {**files, **changes}.items() if data is not None}


@contextmanager
def open_workspace(skill: str | Path, settings: Settings, command: str) -> Iterator[Workspace]:
    folder = skill_folder(skill)
    with locked(folder, settings, command):
        yield Workspace(folder)
