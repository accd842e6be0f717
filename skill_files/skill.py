"""A skill's public files: what export publishes and a solver sees."""

import difflib
import os
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from ..sources.formats.macros import split_frontmatter
from ..support.errors import BadInput
from ..support.files import decode, is_inside, read_bytes, tree_digest
from ..support.yaml_files import dump_yaml, parse_yaml

MAIN_NAMES = ("SKILL.md", "skill.md", "Skill.md", "SKILL.MD")
SUITE_FILE = "EVAL.yaml"
INTERNAL_FOLDER = "_internal"
MAX_NAME, MAX_DESCRIPTION = 64, 1024
MAX_FILES, MAX_BYTES = 5000, 200_000_000
_INTERNAL_NAMES = {
    "eval.yaml",
    "eval.yml",
    "owners",
    INTERNAL_FOLDER,
    "__pycache__",
    "node_modules",
}
_OTHER_TOOLS_SUITES = ("evals", "questions.json")
_BOM = "\ufeff"


def is_internal(path: str) -> bool:
    parts = PurePosixPath(path).parts
    return parts[0] in _OTHER_TOOLS_SUITES or any(
        part[0] == "." or part.lower() in _INTERNAL_NAMES for part in parts
    )


def name_problem(name: str) -> str:
    """Why the Agent Skills specification rejects this name, or nothing."""
    if len(name) > MAX_NAME:
        return f"is over {MAX_NAME} characters"
    if name != name.lower() or not re.fullmatch(r"[^\W_]+(?:-[^\W_]+)*", name):
        return "must be lowercase letters and digits, joined by single hyphens"
    return ""


def main_file(folder: Path) -> Path | None:
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    return next((folder / name for name in MAIN_NAMES if name in names), None)


def skill_folder(path: str | Path) -> Path:
    """The folder of the skill at `path`, which may also name its SKILL.md."""
    path = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100
    folder = path.parent if path.name in MAIN_NAMES else path
    if not main_file(folder):
        raise BadInput(f"There is no SKILL.md in {folder}.", "Name a skill's folder.")
    return folder


def find_skills(path: str | Path) -> list[Path]:
    """The skill at `path`, or all skills under it."""
    root = Path(path).expanduser()
    if root.is_file():
        return [
            next((skill_folder(up) for up in root.absolute().parents if main_file(up)), None)
            or skill_folder(root)
        ]
    found = []
    for folder, folders, names in os.walk(root):
        if set(names) & set(MAIN_NAMES):
            found.append(skill_folder(folder))
            folders.clear()
        folders[:] = sorted(
            name
            for name in folders
            if name not in (".git", ".venv", *_INTERNAL_NAMES)
            and not name.endswith((".proposed", "-staging"))
        )
    if not found:
        raise BadInput(
            f"There is no skill in {root}.", "Name a folder that has a SKILL.md in it or below it."
        )
    return found


def walk_files(folder: Path, with_internal: bool = False) -> Iterator[tuple[str, Path]]:
    """Each file's name and path. Links are listed, never entered."""
    for parent, folders, names in os.walk(folder):
        prefix = "" if parent == str(folder) else Path(parent).relative_to(folder).as_posix() + "/"

        def is_wanted(name: str, prefix: str = prefix) -> bool:
            return (
                name[0] != "." and name != "__pycache__"
                if with_internal
                else not is_internal(prefix + name)
            )

        folders[:] = sorted(filter(is_wanted, folders))
        linked = [name for name in folders if Path(parent, name).is_symlink()]
        for name in sorted(filter(is_wanted, names + linked)):
            yield prefix + name, Path(parent, name)


def leads_to_public_file(path: Path, folder: Path) -> bool:
    if not path.is_symlink():
        return path.is_file()
    return (
        path.is_file()
        and is_inside(path, folder)
        and not is_internal(path.resolve().relative_to(folder.resolve()).as_posix())
    )


def read_files(folder: Path, with_internal: bool = False) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    size = 0
    for name, path in walk_files(folder, with_internal):
        if leads_to_public_file(path, folder):
            files[name] = read_bytes(path)
            size += len(files[name])
            if len(files) > MAX_FILES or size > MAX_BYTES:
                raise BadInput(
                    f"{folder} holds over {MAX_FILES} files or 200 MB.",
                    "Move data out of the skill.",
                )
    return files


def description_lines(description: str) -> str:
    """The description as frontmatter. Some installers end the frontmatter at any `---`."""
    text = re.sub("-{3,}", "--", " ".join(description.split()))
    lines = textwrap.wrap(text, 96, break_long_words=False, break_on_hyphens=False)
    if not text.isprintable() or not lines:
        return dump_yaml({"description": text})
    return "description: >-\n" + "".join(f"  {line}\n" for line in lines)


def restyled(original: bytes, text: str) -> bytes:
    """`text` with the original's byte order mark, and its own bytes on every unchanged line."""
    raw = original.decode()
    old = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", raw.removeprefix(_BOM))
    new = re.findall(r"[^\n]*\n|[^\n]+", text)
    ending = "\r\n" if raw.count("\r\n") * 2 > raw.count("\n") else "\n"
    lines = [line.replace("\n", ending) for line in new]
    if "\r" in raw:
        plain = [re.sub(r"\r\n?", "\n", line) for line in old]
        for before, after, size in difflib.SequenceMatcher(None, plain, new).get_matching_blocks():
            lines[after : after + size] = old[before : before + size]
    return (_BOM * raw.startswith(_BOM) + "".join(lines)).encode()


@dataclass(frozen=True)
class Skill:
    files: Mapping[str, bytes]
    label: str = ""
    """Its folder, for messages."""

    @classmethod
    def load(cls, path: str | Path) -> "Skill":
        folder = skill_folder(path)
        return cls(read_files(folder), str(folder))

    @cached_property
    def main(self) -> str:
        for name in MAIN_NAMES:
            if name in self.files:
                return name
        raise BadInput(
            f"SKILL.md in {self.label} is a link out of the skill.", "Replace it with a file."
        )

    def text(self, name: str) -> str:
        return decode(self.files[name], Path(self.label, name))

    @cached_property
    def frontmatter(self) -> dict[str, Any]:
        # The blank line stands for the opening `---`, so that errors name the file's own lines.
        fields = parse_yaml(
            "\n" + split_frontmatter(self.text(self.main))[0], Path(self.label, self.main)
        )
        return fields if isinstance(fields, dict) else {}

    @cached_property
    def body(self) -> str:
        return split_frontmatter(self.text(self.main))[1].strip()

    @property
    def name(self) -> str:
        return str(self.frontmatter.get("name") or Path(self.label).name).strip()

    @property
    def description(self) -> str:
        return " ".join(str(self.frontmatter.get("description") or "").split())

    @property
    def is_called_by_name(self) -> bool:
        return str(self.frontmatter.get("disable-model-invocation")).lower() == "true"

    @property
    def is_preference(self) -> bool:
        metadata = self.frontmatter.get("metadata")
        return isinstance(metadata, dict) and metadata.get("kind") == "preference"

    @cached_property
    def markdown_files(self) -> list[str]:
        return [
            self.main,
            *(name for name in self.files if name.lower().endswith(".md") and name != self.main),
        ]

    @cached_property
    def references(self) -> list[str]:
        """The Markdown files that SKILL.md names."""
        return [name for name in self.markdown_files[1:] if PurePosixPath(name).name in self.body]

    @cached_property
    def hash(self) -> str:
        """The same for a copy that git has checked out with other line ends."""
        return tree_digest(
            {name: data.replace(b"\r\n", b"\n") for name, data in self.files.items()}
        )

    @property
    def size(self) -> int:
        """The characters of its Markdown."""
        return sum(len(self.files[name]) for name in self.markdown_files)

    def with_texts(self, texts: Mapping[str, str | None]) -> "Skill":
        files = dict(self.files)
        for name, text in texts.items():
            if text is None:
                files.pop(name, None)
            else:
                files[name] = restyled(files.get(name, b""), text)
        return replace(self, files=files)

    def with_description(self, description: str) -> "Skill":
        text = self.text(self.main)
        frontmatter, _ = split_frontmatter(text)
        entry = re.search(
            r"""(?m)^["']?description["']?[ \t]*:.*\n(?:\n*[ \t]+.*\n)*""", frontmatter
        )
        start, end = entry.span() if entry else (len(frontmatter),) * 2
        changed = frontmatter[:start] + description_lines(description) + frontmatter[end:]
        return self.with_texts({self.main: text.replace(frontmatter, changed, 1)})

    def changes_from(self, old: "Skill") -> dict[str, bytes | None]:
        names = {**old.files, **self.files}
        return {
            name: self.files.get(name)
            for name in names
            if self.files.get(name) != old.files.get(name)
        }

    def diff_from(self, old: "Skill") -> str:
        def lines(skill: Skill, name: str) -> list[str]:
            return skill.files.get(name, b"").decode(errors="replace").splitlines()

        return "\n".join(
            line
            for name in sorted(self.changes_from(old))
            for line in difflib.unified_diff(
                lines(old, name), lines(self, name), f"a/{name}", f"b/{name}", lineterm="", n=2
            )
        )
