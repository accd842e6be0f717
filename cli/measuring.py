"""`eval` and `report`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .display import showing_progress
from .options import SPEND, Cluster, Docs, DryRun, Jobs, Json, with_settings
from .output import print_json, say, short
from .summaries import exit_with, print_result, result_json, save


def _file(help_text: str) -> Any:
    return typer.Option(metavar="FILE", help=help_text)


@with_settings("writer", "solver", "grader", *SPEND)
def evaluate(
    settings: Any,
    skills: Annotated[
        list[str] | None,
        typer.Argument(metavar="SKILL...", help="Skills, libraries, or SKILL@REVISION."),
    ] = None,
    suite: Annotated[Path | None, _file("Use this suite in place of the skill's own.")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A model to measure. Repeatable; the first also grades."),
    ] = None,
    harness: Annotated[
        list[str] | None,
        typer.Option(
            help=(
                "agent (default), inline, gemini-cli, claude-code, codex, opencode, kimi-code "
                "or antigravity. Repeatable."
            )
        ),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Answers per case and arm (default 1).")
    ] = None,
    matrix: Annotated[Path | None, _file("Skills, models, harnesses and epochs as YAML.")] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="SKILL|REVISION", help="Compare with this, not with no skill."),
    ] = None,
    add_cases: Annotated[
        int, typer.Option(min=0, metavar="N", help="First write N fresh test cases.")
    ] = 0,
    docs: Docs = None,
    csv: Annotated[Path | None, _file("Also write the results as CSV.")] = None,
    markdown: Annotated[
        Path | None, _file("Also write them as Markdown, for a pull request.")
    ] = None,
    junit: Annotated[Path | None, _file("Also write them as JUnit XML.")] = None,
    curve: Annotated[
        bool, typer.Option("--curve", help="Also print accuracy on Google's curve.")
    ] = False,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Measure a model with and without a skill."""
    with showing_progress():
        from ..agents.evaluate import evaluate
        from ..evals.reports import tables

        done = evaluate(
            *skills or (),
            suite=suite,
            models=model or (),
            harnesses=harness or (),
            epochs=epochs,
            matrix=matrix,
            against=against,
            add_cases=add_cases,
            docs=docs or (),
            jobs=jobs,
            cluster=cluster,
            dry_run=dry_run,
            settings=settings,
        )
    if dry_run:
        print_json({"estimate": done.estimate.as_json()}) if as_json else say(
            f"Estimate, with nothing cached: {done.estimate}."
        )
        return
    for path, render in (
        (csv, tables.results_csv),
        (markdown, tables.results_markdown),
        (junit, tables.results_junit),
    ):
        if path:
            save(path, render(done.results))
    if as_json:
        print_json(
            {
                "results": [result_json(result) for result in done.results],
                "failures": done.failures,
                "spent": done.spent.as_json(),
            }
        )
    else:
        for result in done.results:
            print_result(result)
            if curve:
                say(
                    f"  {'curved':<11}{result.baseline.curved:.0%} "
                    f"without, {result.with_skill.curved:.0%} with"
                )
        say(f"Spent: {done.spent}.")
    for name, error in done.failures.items():
        say(f"Error: {name}: {error}", to_error=True)
    verdicts = {result.verdict for result in done.results}
    exit_with(3 if None in verdicts or done.failures else int(verdicts != {"pass"}))


@with_settings()
def report(
    settings: Any,
    path: Annotated[Path, typer.Argument(help="A skill, or a library of them.")],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="FILE", help="The HTML file (default: NAME-report.html)."
        ),
    ] = None,
    csv: Annotated[Path | None, _file("Also write every result as CSV.")] = None,
    jsonl: Annotated[
        Path | None, _file("Also write them as JSON Lines, with a BigQuery schema beside it.")
    ] = None,
    check_docs: Annotated[
        bool, typer.Option(help="Read the docs, to show which skills are stale.")
    ] = True,
    as_json: Json = False,
) -> None:
    """Write one offline HTML file: a skill's report, or a library's dashboard."""
    from ..evals.reports.write import report

    with showing_progress():
        written = report(
            path, out=out, csv=csv, jsonl=jsonl, check_docs=check_docs, settings=settings
        )
    print_json({"report": written}) if as_json else say(f"Wrote {short(written)}.")
