"""`skillforge export`: the public copy of a skill that has passed."""

import codecs
import io
import os
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..sources.catalog import product_of_skill, products
from ..support.errors import BadInput, Refused
from ..support.files import (
    create_folder,
    finish_update,
    is_inside,
    read_text,
    tree_digest,
    update_folder,
    write_file,
)
from ..support.settings import Product, Settings
from . import repository
from .attribution import OWNERS_FILE, default_owner
from .lint import lint_skill
from .records import Exports
from .skill import Skill, name_problem, read_files, restyled, walk_files
from .standing import standing
from .workspace import Workspace, open_workspace


@dataclass(frozen=True)
class Exported:
    target: Path
    changed: list[str]
    diff: str
    branch: str = ""


def export(
    skill: str | Path,
    to: str | Path,
    *,
    area: str | None = None,
    force: bool = False,
    replace: bool = False,
    with_internal: bool = False,
    marketplace: bool = False,
    commit: bool = False,
    dry_run: bool = False,
    settings: Settings | None = None,
) -> Exported:
    """Publishes into a skills repository, an agent's skills folder, or a zip file."""
    settings, root = settings or Settings.load(), Path(to).expanduser()
    with open_workspace(skill, settings, "export") as workspace:
        _check_is_fit(workspace, force, settings)
        source = workspace.skill
        files = {**source.files, **(workspace.files if with_internal else {})}
        files.pop(Exports.FILE, None)
        # Installers choke on a byte order mark.
        files["SKILL.md"] = files.pop(source.main).removeprefix(codecs.BOM_UTF8)
        product = products(settings).get(
            workspace.provenance.product or product_of_skill(source.name, settings) or "", Product()
        )
        is_zip = root.suffix.lower() == ".zip"
        if is_zip and (commit or marketplace):
            raise BadInput(
                "A zip file has no git history and no marketplace.",
                "Leave out --commit and --marketplace.",
            )
        target = root if is_zip else _target(root, source.name, area, product.area, marketplace)
        if is_inside(target, workspace.folder) or is_inside(workspace.folder, target):
            raise BadInput(f"{target} is the skill itself.", "Export to another place.")

        record = Exports.load(workspace.folder)
        present = _present(target, source.name)
        if (
            present
            and present != files
            and tree_digest(present) not in record.copies
            and not replace
        ):
            raise Refused(
                f"{target} holds edits or a skill that this skill's exports did not write.",
                "See them with --dry-run --replace; --replace overwrites them.",
            )
        shared = {} if is_zip else _shared_files(workspace, root, target, product, marketplace)
        before = Skill(
            {
                **present,
                **{name: (root / name).read_bytes() for name in shared if (root / name).exists()},
            }
        )
        after = Skill({**files, **shared})
        changed, diff = sorted(after.changes_from(before)), after.diff_from(before)
        if dry_run:
            return Exported(target, changed, diff)
        if commit:
            repository.check_can_commit(root, list(shared))

        # Recorded first: after a crash, either the old or the new copy is known as ours.
        if tree_digest(files) not in record.copies and os.access(workspace.folder, os.W_OK):
            workspace.commit(Exports(copies=[*record.copies, tree_digest(files)]).as_file())
        if not is_zip:
            _write_folder(target, files, present, workspace.folder)
        elif present != files:
            write_file(target, _zipped(files, source.name, workspace.folder))
        for name, data in shared.items():
            write_file(root / name, data)
        branch = ""
        if commit:
            paths = [target.relative_to(root).as_posix(), *shared]
            branch = repository.commit_on_branch(
                root,
                paths,
                source.name,
                source.hash,
                f"{'Update' if present else 'Add'} the {source.name} skill",
            )
        return Exported(target, changed, diff, branch)


def _check_is_fit(workspace: Workspace, force: bool, settings: Settings) -> None:
    folder = workspace.folder
    if errors := lint_skill(folder)[0].errors:
        first = errors[0]
        raise Refused(
            f"{folder.name} has {len(errors)} lint "
            f"error(s); {first.file}:{first.line}: {first.message}",
            f"Run `skillforge lint {folder}`.",
        )
    if force:
        return
    found = standing(folder, workspace.skill, workspace.provenance, workspace.verdicts, settings)
    if found.problem:
        # Measuring a skill that failed again would only replay its answers.
        command = "improve" if found.result and found.result.verdict == "fail" else "eval"
        raise Refused(
            f"{folder.name} has not passed: {found.problem}.",
            f"Run `skillforge {command} {folder}`, or export with --force.",
        )


def _target(root: Path, name: str, area: str | None, usual_area: str, marketplace: bool) -> Path:
    library = root / "skills"
    if area and name_problem(area):
        raise BadInput(f"The area '{area}' {name_problem(area)}.", "Try --area cloud.")
    is_repository = (
        library.is_dir()
        or repository.has_skill_list(root)
        or (root / ".git").exists()
        or marketplace
        or area
    )
    if root.name in (".agents", ".claude", ".gemini", ".codex"):
        return library / name
    if root.name == "skills" and not library.is_dir() and not area:
        return root / name
    if not is_repository:
        return root / name
    copies = [
        path.parent
        for pattern in (f"*/{name}/SKILL.md", f"{name}/SKILL.md")
        for path in sorted(library.glob(pattern))
    ]
    if area:
        if elsewhere := [copy for copy in copies if copy != library / area / name]:
            raise BadInput(
                f"{name} is in {elsewhere[0]} already.",
                "Leave out --area, or move that copy first.",
            )
        return library / area / name
    if copies:
        return copies[0]
    is_flat = any(library.glob("*/SKILL.md")) or (
        marketplace and not any(library.glob("*/*/SKILL.md"))
    )
    if is_flat or usual_area:
        return library / name if is_flat else library / usual_area / name
    areas = sorted(path.name for path in library.glob("*") if path.is_dir())
    raise BadInput(
        f"Which area of {root} does {name} belong in?",
        f"Give --area{', one of: ' + ', '.join(areas) if areas else ' NAME'}.",
    )


def _present(target: Path, name: str) -> dict[str, bytes]:
    """What is at the target now. A link counts as a file that export never wrote."""
    if target.is_symlink():
        raise Refused(f"{target} is a link.", "Remove it, or export to another place.")
    if target.is_file():
        try:
            with zipfile.ZipFile(target) as archive:
                return {
                    member.removeprefix(f"{name}/"): archive.read(member)
                    for member in archive.namelist()
                }
        except zipfile.BadZipFile:
            return {target.name: b"not a zip file"}
    finish_update(target)
    links = {
        file: b"a link"
        for file, path in walk_files(target, with_internal=True)
        if path.is_symlink()
    }
    return read_files(target, with_internal=True) | links


def _shared_files(
    workspace: Workspace, root: Path, target: Path, product: Product, marketplace: bool
) -> dict[str, bytes]:
    """The repository's own files that change."""
    skill, path = workspace.skill, target.relative_to(root).as_posix()
    texts = {}
    if repository.has_skill_list(root):
        heading = re.search(r"(?m)\A# +(.+)", skill.body)
        texts["README.md"] = repository.listed(
            read_text(root / "README.md"),
            heading[1] if heading else skill.name,
            path,
            product.category,
        )
    if marketplace:
        owner = (
            workspace.files.get(OWNERS_FILE, b"").decode(errors="replace").partition("@")[0].strip()
            or default_owner()
        )
        texts[repository.MANIFEST] = repository.in_marketplace(
            root, skill.name, skill.description, path, owner
        )
    old = {name: (root / name).read_bytes() if (root / name).exists() else b"" for name in texts}
    return {
        name: data
        for name, text in texts.items()
        if (data := restyled(old[name], text)) != old[name]
    }


def _is_executable(source: Path, name: str) -> bool:
    return (source / name).exists() and bool((source / name).stat().st_mode & 0o100)


def _write_folder(
    target: Path, files: Mapping[str, bytes], present: Mapping[str, bytes], source: Path
) -> None:
    if not target.exists():
        create_folder(target, files)
    elif changes := Skill(files).changes_from(Skill(present)):
        for name in changes:
            if (target / name).is_symlink():
                (target / name).unlink()
        update_folder(target, changes)
    for name in files:
        if _is_executable(source, name) != _is_executable(target, name):
            (target / name).chmod(0o755 if _is_executable(source, name) else 0o644)


def _zipped(files: Mapping[str, bytes], name: str, source: Path) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in sorted(files):
            # It has a fixed date, so equal skills give equal bytes.
            member = zipfile.ZipInfo(f"{name}/{file}")
            member.external_attr = (0o100755 if _is_executable(source, file) else 0o100644) << 16
            archive.writestr(member, files[file], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
