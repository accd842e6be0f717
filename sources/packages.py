"""Docs from a package or a git repository. None of their code is ever run."""

import email
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path, PurePosixPath

from ..support.errors import BadInput, Unavailable
from ..support.files import MAX_FILE_BYTES, is_inside
from ..support.secrets import scrub, without_credentials
from .folders import MAX_FILES, MAX_TOTAL_BYTES, licence_line, read_folder
from .formats.macros import Includes
from .formats.python_api import read_module
from .pages import SUFFIXES, add_page, read_document
from .passages import Corpus, Skipped

TIMEOUT_SECONDS = 300
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(?:==[\w.!+*-]+)?")
_NPM_NAME = re.compile(r"(?:@\w[\w.-]*/)?\w[\w.-]*(?:@[\w^~][\w.+-]*)?")
_GIT = re.compile(
    r"(?P<url>(?:https?|ssh|git|file)://[^/]*/[^@#]*)(?:@(?P<ref>\w[^#]*))?(?:#(?:subdirectory=)?(?P<folder>.*))?"
)
_README_SUFFIXES = {"text/markdown": ".md", "text/plain": ".txt"}


def read_pypi(requirement: str) -> Corpus:
    if not _REQUIREMENT.fullmatch(requirement) or requirement.endswith((".whl", ".zip", ".gz")):
        raise BadInput(
            f"'pypi:{requirement}' is not a package.", "Write pypi:NAME or pypi:NAME==VERSION."
        )
    with tempfile.TemporaryDirectory() as folder:
        # Wheels only: pip would run a source distribution's build script.
        pip = [
            sys.executable,
            "-m",
            "pip",
            "download",
            "--no-deps",
            "--only-binary=:all:",
            "--no-input",
        ]
        patience = [
            "--retries=1",
            "--timeout=10",
            "--disable-pip-version-check",
            "--ignore-requires-python",
        ]
        _run([*pip, *patience, "--quiet", "--dest", folder, requirement], folder, "pip")
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            return _read_wheel(wheel, f"pypi:{requirement.partition('==')[0]}")


def _read_wheel(wheel: zipfile.ZipFile, label: str) -> Corpus:
    corpus = Corpus()
    _check_size(
        [
            member.file_size
            for member in wheel.infolist()
            if member.filename.endswith((".py", "METADATA"))
        ]
    )
    for name in sorted(wheel.namelist(), key=lambda name: (not name.endswith("/METADATA"), name)):
        path = PurePosixPath(name)
        try:
            if name.endswith(".dist-info/METADATA"):
                fields = email.message_from_string(wheel.read(name).decode(errors="replace"))
                kind = str(fields.get("Description-Content-Type", "")).partition(";")[0]
                readme = str(fields.get_payload() or fields.get("Description", ""))
                document = read_document(
                    readme.encode(), _README_SUFFIXES.get(kind, ".rst"), Includes()
                )
                licence = fields.get("License-Expression") or fields.get("License") or ""
                corpus.licences += [licence_line(str(licence))] if licence else []
                add_page(corpus, f"{label}/README", document)
            elif path.suffix == ".py" and _is_public(path):
                module = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
                add_page(corpus, f"{label}/{module}", read_module(wheel.read(name), module))
        except BadInput as error:
            corpus.skipped.append(Skipped(f"{label}/{name}", str(error)))
    return corpus


def _is_public(path: PurePosixPath) -> bool:
    """Private modules count: many packages define their public classes in them."""
    folders = set(path.parts[:-1])
    return not folders & {"..", "/", "tests", "test", "_vendor", "vendor"} and not re.search(
        r"_pb2|^test_|^conftest|^__main__|helpers?\.py|^_\w*utils?\.py", path.name
    )


def read_npm(package: str) -> Corpus:
    if not _NPM_NAME.fullmatch(package) or package.endswith((".tgz", ".tar", ".gz")):
        raise BadInput(f"'npm:{package}' is not a package.", "Write npm:NAME or npm:NAME@VERSION.")
    with tempfile.TemporaryDirectory() as folder:
        options = ["--ignore-scripts", "--json", "--fetch-retries=0", "--fetch-timeout=20000"]
        packed = json.loads(_run(["npm", "pack", *options, package], folder, "npm"))
        root = Path(folder, "unpacked")
        root.mkdir()
        with tarfile.open(Path(folder, packed[0]["filename"])) as archive:
            members = [
                member
                for member in archive
                if member.isfile() and Path(member.name).suffix in SUFFIXES
            ]
            _check_size([member.size for member in members])
            for member in members:
                target = root / member.name.partition("/")[2]
                if (
                    is_inside(target, root)
                    and target != root
                    and (content := archive.extractfile(member))
                ):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(content.read())
        return read_folder(root)


def read_git(address: str) -> Corpus:
    parts = _GIT.fullmatch(address)
    if not parts:
        raise BadInput(
            f"'git+{without_credentials(address)}' is not a repository address.",
            "Write git+https://HOST/PATH[@ref][#subdirectory].",
        )
    with tempfile.TemporaryDirectory() as folder:
        _run(["git", "init", "--quiet"], folder, "git")
        _run(
            ["git", "fetch", "--quiet", "--depth=1", "--", parts["url"], parts["ref"] or "HEAD"],
            folder,
            "git",
        )
        _run(["git", "checkout", "--quiet", "FETCH_HEAD"], folder, "git")
        root = Path(folder, parts["folder"] or "")
        if not root.exists() or not is_inside(root, Path(folder)):
            raise BadInput(
                f"The repository has no folder '{parts['folder']}'.", "Check what follows '#'."
            )
        return read_folder(root)


def _check_size(sizes: list[int]) -> None:
    if (
        len(sizes) > MAX_FILES
        or sum(sizes) > MAX_TOTAL_BYTES
        or max(sizes, default=0) > MAX_FILE_BYTES
    ):
        raise BadInput(
            "The package unpacks past the size limits.", "Name a folder with its docs instead."
        )


def _run(command: list[str], folder: str, program: str) -> str:
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
    # A git hook that calls skillforge sets these, and they would aim git at the user's repository.
    inherited = {
        k: v
        for k, v in os.environ.items()
        if k not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=inherited | quiet,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
    except FileNotFoundError as error:
        raise Unavailable(f"{program} is not installed.", "Install it.") from error
    except subprocess.TimeoutExpired:
        raise Unavailable(
            f"{program} did not finish in {TIMEOUT_SECONDS} s.", "Check the network."
        ) from None
    if done.returncode:
        lines = [line for line in done.stderr.splitlines() if re.search(r"(?i)error|fatal", line)]
        said = scrub((lines or ["it failed"])[-1 if program == "pip" else 0])[:200]
        raise Unavailable(f"{program} said: {said.rstrip('.')}.", "Check the name and the network.")
    return done.stdout
