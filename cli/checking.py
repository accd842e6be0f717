"""`lint` and `docs`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .display import showing_progress
from .options import Docs, Json, with_settings
from .output import print_json, print_table, say, short
from .summaries import exit_with

if TYPE_CHECKING:
    from ..skill_files.lint import Finding


@with_settings("model", "max_cost", "max_tokens")
def lint(
    settings: Any,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Skills, trees of them, or their files.")
    ],
    docs: Docs = None,
    links: Annotated[bool, typer.Option("--links", help="Also check web links.")] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="Repair frontmatter that an installer would reject.")
    ] = False,
    review: Annotated[
        bool, typer.Option("--review", help="Add a model's review of what code cannot see.")
    ] = False,
    github: Annotated[
        bool,
        typer.Option("--github", help="Print GitHub annotations (the default in GitHub Actions)."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Check skills against the specification, and for common faults."""
    from ..skill_files.lint import lint

    with showing_progress():
        reports = lint(*paths, docs=docs or (), links=links, fix=fix, settings=settings)
        if review:
            from ..agents.review import review as reviewed

            reports = reviewed(reports, settings)
    findings = [
        (report.path / finding.file, finding) for report in reports for finding in report.findings
    ]
    errors = sum(finding.severity == "error" for _, finding in findings)
    if as_json:
        print_json({"skills": [asdict(report) for report in reports]})
    else:
        for report in reports:
            for repair in report.fixed:
                say(f"{short(report.path)}: fixed: {repair}", fg="green")
        for file, finding in findings:
            if github or os.environ.get("GITHUB_ACTIONS") == "true":
                say(_annotation(short(file), finding))
            else:
                say(
                    f"{short(file)}:{finding.line}: {finding.severity}: {finding.message} "
                    f"[{finding.rule}]",
                    fg="red" if finding.severity == "error" else None,
                )
        say(f"{len(reports)} skill(s): {errors} error(s), {len(findings) - errors} warning(s).")
    exit_with(int(errors > 0))


def _annotation(file: str, finding: "Finding") -> str:
    def escaped(text: str, also: str = "") -> str:
        return "".join(
            f"%{ord(character):02X}" if character in f"%\r\n{also}" else character
            for character in text
        )

    place = f"file={escaped(file, ':,')},line={finding.line},title={finding.rule}"
    return f"::{finding.severity} {place}::{escaped(finding.message)}"


@with_settings("max_pages")
def docs(
    settings: Any,
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...", help="A path, a web address, git+URL, pypi:NAME or npm:NAME."
        ),
    ],
    as_json: Json = False,
) -> None:
    """Show what would be read from some docs, and what is skipped."""
    from ..sources.read import read_docs
    from ..sources.retirement import currency, is_retired

    with showing_progress():
        corpus = read_docs(*sources, settings=settings)
    if as_json:
        passages = [
            {
                "id": passage.id,
                "hash": passage.hash,
                "source": passage.source,
                "heading": " > ".join(passage.heading),
                "text": passage.text,
                "code": [code.text for code in passage.code],
                "deprecated": is_retired(passage),
                "deprecation_notices": currency(passage).notices,
            }
            for passage in corpus.passages
        ]
        print_json(
            {
                "pages": len(corpus.pages),
                "passages": passages,
                "skipped": [asdict(entry) for entry in corpus.skipped],
            }
        )
        return
    rows = [
        (len(page.passages), sum(len(p.code) for p in page.passages), page.address)
        for page in corpus.pages
    ]
    print_table([("Passages", "Code", "Page"), *rows])
    for entry in corpus.skipped:
        say(f"Skipped {entry.source}: {entry.reason}", fg="yellow")
    say(
        f"{len(rows)} pages, {len(corpus.passages)} "
        f"passages, {sum(row[1] for row in rows)} code blocks; {len(corpus.skipped)} "
        "skipped."
    )
