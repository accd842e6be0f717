"""`skillforge lint`: checks a skill, or a tree of them, with no model."""

import contextlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..sources.search import overlap, words
from ..support.errors import BadInput
from ..support.files import write_file
from ..support.settings import Settings
from ..support.yaml_files import line_of
from .frontmatter import frontmatter_problems, repaired
from .lint_links import broken_links, unlinked, web_links_of
from .lint_rules import Problem, Severity, leaks_its_answer, line_at, secret_problems, text_problems
from .skill import Skill, find_skills, leads_to_public_file, restyled, walk_files
from .suite_files import find_suite, load_suite

if TYPE_CHECKING:
    from .grounding import Vocabulary

MAX_LINES = 500
COLLISION = 0.7
"""The share of their words that two descriptions have in common."""


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    file: str
    line: int
    message: str


@dataclass
class LintReport:
    path: Path
    name: str
    findings: list[Finding] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)

    def add(self, file: str, problems: Iterable[Problem]) -> None:
        self.findings += [Finding(p.rule, p.severity, file, p.line, p.message) for p in problems]

    def warn(self, file: str, rule: str, message: str, line: int = 1) -> None:
        self.findings.append(Finding(rule, "warning", file, line, message))

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def lint(
    *paths: str | Path,
    docs: Sequence[str | Path] = (),
    links: bool = False,
    fix: bool = False,
    settings: Settings | None = None,
) -> list[LintReport]:
    """A report for each skill at or under these paths."""
    vocabulary = None
    if docs:
        from ..sources.read import read_docs
        from .grounding import Vocabulary

        vocabulary = Vocabulary(read_docs(*docs, settings=settings))
    reports, descriptions = [], []
    web_links: dict[str, list[tuple[LintReport, str, int]]] = defaultdict(list)
    for folder in dict.fromkeys(folder for path in paths for folder in find_skills(path)):
        report, skill = lint_skill(folder, vocabulary, fix)
        reports.append(report)
        with contextlib.suppress(BadInput):  # reported already
            if skill:
                descriptions.append((report, skill.main, _claims(skill.description)))
                for name, url, line in web_links_of(skill) if links else ():
                    web_links[url].append((report, name, line))
    _report_collisions(descriptions)
    if web_links:
        _report_dead_links(web_links, settings or Settings.load())
    for report in reports:
        report.findings.sort(key=lambda finding: (finding.file, finding.line))
    return reports


def lint_skill(
    folder: Path, vocabulary: "Vocabulary | None" = None, fix: bool = False
) -> tuple[LintReport, Skill | None]:
    report = LintReport(folder, folder.name)
    try:
        skill = Skill.load(folder)
        text = skill.text(skill.main)
    except BadInput as error:
        report.add("SKILL.md", [Problem("unreadable", "error", 1, str(error))])
        return report, None
    if fix and (mended := repaired(text)) != text:
        write_file((folder / skill.main).resolve(), restyled(skill.files[skill.main], mended))
        report.fixed.append(f"the frontmatter of {skill.main}")
        skill, text = skill.with_texts({skill.main: mended}), mended
    report.add(skill.main, frontmatter_problems(text, folder.name))
    with contextlib.suppress(BadInput):
        report.name = skill.name
    if (count := text.count("\n")) > MAX_LINES:
        message = f"It has {count} lines; keep it to {MAX_LINES} by moving detail to references/."
        report.warn(skill.main, "length", message, MAX_LINES + 1)
    texts = {
        name: data.decode(errors="replace")
        for name, data in skill.files.items()
        if b"\0" not in data[:1000]
    }
    for name in skill.files:
        if name not in skill.markdown_files:
            report.add(name, secret_problems(texts.get(name, "")))
            continue
        try:
            markdown = skill.text(name)
        except BadInput as error:
            report.add(name, [Problem("unreadable", "error", 1, str(error))])
            continue
        report.add(name, text_problems(markdown))
        report.add(name, broken_links(folder, name, markdown))
        if vocabulary:
            report.add(name, _unsourced(markdown, vocabulary))
    for name in unlinked(skill, texts):
        message = "No other file of the skill names this one, so no agent will open it."
        report.warn(name, "unlinked-reference", message)
    for name, path in walk_files(folder):
        if name not in skill.files and not leads_to_public_file(path, folder):
            message = "This link is not to a public file of the skill, and is left out of exports."
            report.warn(name, "symlink", message)
    _lint_suite(folder, report)
    return report, skill


def _unsourced(markdown: str, vocabulary: "Vocabulary") -> Iterator[Problem]:
    for name in vocabulary.ungrounded(markdown):
        why = (
            "appears in the docs only as removed or deprecated"
            if vocabulary.standing(name) == "retired"
            else "is not in the docs"
        )
        yield Problem(
            "ungrounded",
            "warning",
            line_at(markdown, max(markdown.find(name), 0)),
            f"`{name}` {why}.",
        )


def _lint_suite(folder: Path, report: LintReport) -> None:
    if not (path := find_suite(folder)):
        return
    name, text = path.relative_to(folder).as_posix(), path.read_text("utf-8", errors="replace")
    report.add(name, secret_problems(text))
    try:
        suite = load_suite(path)
    except BadInput as error:
        line, _, message = str(error).removeprefix(f"{path}:").partition(": ")
        report.add(
            name,
            [
                Problem("suite", "error", int(line), message)
                if line.isdigit()
                else Problem("suite", "error", 1, str(error))
            ],
        )
        return
    for position, case in enumerate(suite.cases):
        if leaks_its_answer(case):
            message = (
                f"The prompt of '{case.name}' holds its own answer, so it passes without the skill."
            )
            line = line_of(text, ["cases", position, "prompt"])
            report.warn(name, "leaked-answer", message, line)


def _claims(description: str) -> set[str]:
    """The words of what it is for, without those of what it is not for."""
    return set(words(re.split(r"(?i)\b(?:don't use|do not use|not for)\b", description)[0]))


def _report_collisions(descriptions: list[tuple[LintReport, str, set[str]]]) -> None:
    libraries: dict[Path, list[tuple[LintReport, str, set[str]]]] = defaultdict(list)
    for entry in descriptions:
        libraries[entry[0].path.parent].append(entry)
    for siblings in libraries.values():
        nearest: dict[int, tuple[float, str]] = {}
        for first, second in itertools.combinations(range(len(siblings)), 2):
            (one, _, its_words), (another, _, other_words) = siblings[first], siblings[second]
            shared = overlap(its_words, other_words)
            # Twins are fine if each claims the very thing that its name is for.
            if shared >= COLLISION and not (
                {*words(one.name)} & (its_words - other_words)
                and {*words(another.name)} & (other_words - its_words)
            ):
                for own, other in ((first, second), (second, first)):
                    nearest[own] = max(nearest.get(own, (0, "")), (shared, siblings[other][0].name))
        for own, (shared, other_name) in nearest.items():
            report, main, _ = siblings[own]
            message = (
                f"The description shares {shared:.0%} of its words with that of {other_name}; "
                "say what sets them apart."
            )
            report.warn(main, "description-collision", message)


def _report_dead_links(
    places: dict[str, list[tuple[LintReport, str, int]]], settings: Settings
) -> None:
    from ..sources.web.link_check import check_links

    for url, (is_dead, why) in check_links(list(places), settings).items():
        for report, name, line in places[url]:
            problem = (
                Problem("dead-link", "error", line, f"{url} is dead: {why}.")
                if is_dead
                else Problem(
                    "unchecked-link", "warning", line, f"{url} could not be checked: {why}."
                )
            )
            report.add(name, [problem])
