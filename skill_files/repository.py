"""A skills repository's own files: its README's list, its marketplace manifest, and git."""

import json
import re
import subprocess
from pathlib import Path

from ..support.errors import BadInput, Refused
from ..support.files import read_text

MANIFEST = ".claude-plugin/marketplace.json"
OTHERS = "Others"
_LIST = re.compile(r"(?s)(<!-- BEGIN SKILLS -->\n)(.*?)(<!-- END SKILLS -->)")
_HEADING = re.compile(r"[-*] +\*\*(.+?)\*\*\s*$")


def has_skill_list(root: Path) -> bool:
    return (root / "README.md").is_file() and bool(_LIST.search(read_text(root / "README.md")))


def listed(readme: str, title: str, path: str, category: str) -> str:
    """The README with the skill in its marked list: under its category, in alphabetical order."""
    found = _LIST.search(readme)
    if not found or re.search(rf"\]\((?:\./)?{re.escape(path)}/?(?:SKILL\.md)?\)", found[2]):
        return readme
    lines = found[2].splitlines()
    headings = {
        heading[1].lower(): number
        for number, line in enumerate(lines)
        if (heading := _HEADING.match(line))
    }
    escaped = re.sub(r"([\\`*_\[\]<>])", r"\\\1", " ".join(title.split()))
    entry = f"{'  ' * bool(headings or not lines)}- [**{escaped}**](./{path})"
    start = headings.get((category or OTHERS).lower())
    if start is None and (headings or not lines):
        start = headings.get(OTHERS.lower(), len(lines))
        lines.insert(start, f"- **{category or OTHERS}**")
    place = 0 if start is None else start + 1
    while (
        place < len(lines)
        and lines[place].strip()
        and not _HEADING.match(lines[place])
        and lines[place].lower() < entry.lower()
    ):
        place += 1
    lines.insert(place, entry)
    return (
        readme[: found.start(2)] + "".join(f"{line}\n" for line in lines) + readme[found.end(2) :]
    )


def in_marketplace(root: Path, name: str, description: str, path: str, owner: str) -> str:
    """The manifest's text, with the skill as a plugin of its own unless one lists it already."""
    file = root / MANIFEST
    text = read_text(file) if file.exists() else ""
    try:
        manifest = (
            json.loads(text) if text else {"name": root.resolve().name, "owner": {"name": owner}}
        )
        plugins = manifest.setdefault("plugins", [])
        holders = [plugin for plugin in plugins if f"./{path}" in plugin.get("skills", [])]
        if any(plugin.get("name") == name for plugin in plugins) and not holders:
            raise Refused(f"{file} has another plugin named {name}.", "Rename one of them.")
    except (ValueError, AttributeError, TypeError) as error:
        raise BadInput(f"{file} is not a marketplace manifest: {error}.", "Repair it.") from error
    if not holders:
        plugins.append(
            {
                "name": name,
                "description": description,
                "source": "./",
                "strict": False,
                "skills": [f"./{path}"],
            }
        )
    elif holders[0].get("name") == name and holders[0].get("description") != description:
        holders[0]["description"] = description
    else:
        return text
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"


def git(root: Path, *arguments: str, check: bool = True) -> str:
    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", "-C", str(root), *arguments],
            capture_output=True,
            text=True,
        )
    except FileNotFoundError as error:
        raise BadInput("--commit needs git.", "Install it.") from error
    if check and done.returncode:
        said = (done.stderr.strip().splitlines() or ["it failed"])[-1]
        raise BadInput(f"git {arguments[0]} in {root}: {said}.", "Fix that, or leave out --commit.")
    return done.stdout.strip()


def check_can_commit(root: Path, shared_files: list[str]) -> None:
    git(root, "rev-parse", "--git-dir")
    git(root, "var", "GIT_AUTHOR_IDENT")
    if shared_files and git(root, "diff", "--name-only", "--", *shared_files):
        raise Refused(
            f"{' or '.join(shared_files)} in {root} has uncommitted changes.",
            "Commit or stash them first.",
        )


def commit_on_branch(root: Path, paths: list[str], name: str, content: str, message: str) -> str:
    """Commits these paths alone. Returns the branch, or nothing if they are committed already."""
    if not git(root, "status", "--porcelain", "--", *paths):
        return ""
    branch = f"skillforge/{name}"
    if git(root, "branch", "--show-current") != branch:
        if git(root, "branch", "--list", branch):
            branch = f"{branch}-{content[:7]}"
        git(root, "switch", "--create", branch)
    git(root, "add", "--all", "--", *paths)
    git(root, "commit", "--message", message, "--", *paths)
    return branch
