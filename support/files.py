"""Reading text, and writing files so that an interruption leaves nothing half done."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from .errors import BadInput

MAX_FILE_BYTES = 50_000_000
_STAGING, _COMMITTED = ".skillforge-staging", ".skillforge-commit"


def digest(*parts: str | bytes) -> str:
    """A short fingerprint of the parts, in their order."""
    hashed = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        hashed.update(b"%d:%b" % (len(data), data))
    return hashed.hexdigest()[:16]


def tree_digest(files: Mapping[str, bytes]) -> str:
    return digest(*(part for name in sorted(files) for part in (name, files[name])))


def decode(data: bytes, label: object) -> str:
    """UTF-8 text with plain line ends and no byte order mark."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{label}:{line}: this is not UTF-8 text.", "Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is over {MAX_FILE_BYTES // 10**6} MB.", "Split or remove it.")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def is_inside(path: Path, root: Path) -> bool:
    """Whether `path` is still under `root` once links are followed."""
    return path.resolve().is_relative_to(root.resolve())


def write_file(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)


def create_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Makes `folder` appear with all of its files at once."""
    staging = folder.with_name(f".{folder.name}{_STAGING}")
    _stage(staging, files)
    staging.replace(folder)


def update_folder(folder: Path, changes: Mapping[str, bytes | None]) -> None:
    """Writes the files, and deletes those given as None, all or none.

    The change is staged and then committed by one rename; `finish_update` completes a committed
    change that a crash interrupted.
    """
    for name in changes:
        if not is_inside((folder / name).parent, folder):
            raise BadInput(f"{folder / name} is behind a link.", "Replace the link with a folder.")
    staged = {f"files/{name}": data for name, data in changes.items() if data is not None}
    deleted = [name for name, data in changes.items() if data is None]
    _stage(folder / _STAGING, staged | {"deleted.json": json.dumps(deleted).encode()})
    (folder / _STAGING).replace(folder / _COMMITTED)
    finish_update(folder)


def finish_update(folder: Path) -> None:
    commit = folder / _COMMITTED
    if not (commit / "deleted.json").is_file() or commit.is_symlink():
        return
    staged = [path for path in (commit / "files").rglob("*") if path.is_file()]
    # Deepest first, so that SKILL.md never links a reference that is not there yet.
    for path in sorted(staged, key=lambda path: -len(path.parts)):
        target = folder / path.relative_to(commit / "files")
        if is_inside(path, commit) and is_inside(target.parent, folder):
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                shutil.copymode(target, path)
            path.replace(target)
    for name in json.loads((commit / "deleted.json").read_bytes()):
        target = folder / name
        if is_inside(target.parent, folder):
            target.unlink(missing_ok=True)
            if (
                target.parent != folder
                and target.parent.is_dir()
                and not any(target.parent.iterdir())
            ):
                target.parent.rmdir()
    commit.replace(folder / _STAGING)
    shutil.rmtree(folder / _STAGING)


def _stage(staging: Path, files: Mapping[str, bytes]) -> None:
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    for name, data in files.items():
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        with (staging / name).open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
