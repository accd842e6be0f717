"""`skillforge report`: a skill's report, or a library's dashboard, as one offline HTML file."""

import base64
import contextlib
import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2

from ...skill_files.attribution import OWNERS_FILE, is_public_address
from ...skill_files.records import Citation, History, Provenance, Result, Verdicts
from ...skill_files.sections import sections
from ...skill_files.skill import Skill, find_skills, main_file
from ...skill_files.staleness import Freshness, Inspector
from ...skill_files.standing import identity, standing
from ...support.errors import BadInput
from ...support.files import read_text, write_file
from ...support.settings import Settings
from . import tables

TEMPLATES = Path(__file__).with_name("templates")


@dataclass
class Dossier:
    """All that a report says of one skill."""

    name: str
    problem: str = ""
    """Why it does not stand as passed."""
    description: str = ""
    owner: str = ""
    headline: Result | None = None
    results: list[Result] = field(default_factory=list)
    history: History = field(default_factory=History)
    sections: list[tuple[str, list[Citation]]] = field(default_factory=list)
    freshness: Freshness | None = None
    has_docs: bool = False
    identity: tuple[str, str] = ("", "")
    """The hashes of its content and its suite."""

    @property
    def by_setup(self) -> dict[tuple[str, str], list[Result]]:
        """Its results over time, for each model and harness."""
        setups: dict[tuple[str, str], list[Result]] = {}
        for result in self.results:
            setups.setdefault((result.model, result.harness), []).append(result)
        return setups

    def rows(self) -> list[dict[str, Any]]:
        facts = {"owner": self.owner, "staleness": self.freshness.status if self.freshness else ""}
        return [tables.result_row(result, **facts) for result in self.results] or [
            dict.fromkeys(tables.COLUMNS) | {"skill": self.name, **facts}
        ]


def _dossier(folder: Path, settings: Settings, inspector: Inspector | None) -> Dossier:
    skill, provenance, verdicts = Skill.load(folder), Provenance.load(folder), Verdicts.load(folder)
    found = standing(folder, skill, provenance, verdicts, settings)
    cited = {(record.file, record.heading): record.passages for record in provenance.sections}
    owners = ""
    with contextlib.suppress(BadInput):
        owners = ", ".join(
            line.strip()
            for line in read_text(folder / OWNERS_FILE).splitlines()
            if line.strip() and line[0] != "#"
        )
    return Dossier(
        name=skill.name,
        problem=found.problem,
        description=skill.description,
        owner=owners,
        headline=found.result or (verdicts.results[-1] if verdicts.results else None),
        results=verdicts.results,
        history=History.load(folder),
        sections=[
            (section.label, cited.get((section.file, section.heading), []))
            for section in sections(skill)
            if any(section.paragraphs())
        ],
        freshness=inspector.check(folder) if inspector else None,
        has_docs=bool(provenance.sources),
        identity=identity(folder, skill),
    )


def report(
    path: str | Path,
    *,
    out: str | Path | None = None,
    csv: str | Path | None = None,
    jsonl: str | Path | None = None,
    check_docs: bool = True,
    settings: Settings | None = None,
) -> Path:
    """Writes the HTML file, and returns its path. A library's docs are read to show staleness."""
    settings, folders = settings or Settings.load(), find_skills(path)
    is_library = Path(path).is_dir() and not main_file(Path(path))
    inspector = Inspector(settings) if check_docs and is_library else None
    dossiers = []
    for folder in folders:
        try:
            dossiers.append(_dossier(folder, settings, inspector))
        except BadInput as error:
            if not is_library:
                raise
            dossiers.append(
                Dossier(
                    folder.name,
                    f"it cannot be read: {error.cause.replace(str(folder), folder.name)}",
                )
            )
    title = Path(path).resolve().name if is_library else dossiers[0].name
    # Beside the folder, not in it: a file in a skill would be exported, answers and all.
    home = folders[0].parent if Path.cwd().is_relative_to(folders[0]) else Path()
    target = (
        Path(out)
        if out
        else home / f"{Path(path).resolve().name if is_library else folders[0].name}-report.html"
    )

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": lambda share: "" if share is None else f"{share:.0%}",
        "points": lambda lift: f"{100 * lift:+.0f}",
    }
    environment.tests["public"] = is_public_address
    script = (TEMPLATES / "sort.js").read_text("utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    write_file(
        target,
        environment.get_template("page.html").render(
            title=title,
            skills=dossiers,
            is_library=is_library,
            script=script,
            script_hash=script_hash,
        ),
    )

    rows = [row for dossier in dossiers for row in dossier.rows()]
    if csv:
        write_file(Path(csv), tables.rows_csv(rows))
    if jsonl:
        write_file(Path(jsonl), tables.rows_jsonl(rows))
        write_file(Path(jsonl).with_suffix(".schema.json"), tables.bigquery_schema())
    return target
