"""`export`, `stale` and `refresh`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .display import showing_progress
from .options import EVERY_SETTING, Cluster, Docs, DryRun, Jobs, Json, with_settings
from .output import print_diff, print_json, print_table, say, short
from .summaries import exit_with, save

if TYPE_CHECKING:
    from ..agents.batch_rows import Batch
    from ..skill_files.export import Exported

Library = Annotated[Path, typer.Argument(help="A skill, or a library of them.")]
MaxAge = Annotated[
    float, typer.Option(min=0, metavar="DAYS", help="A verdict older than this is stale.")
]


@with_settings("model", "harness")
def export(
    settings: Any,
    skill: Annotated[Path, typer.Argument(help="The skill's folder.")],
    to: Annotated[
        Path,
        typer.Option(
            metavar="DIR", help="A skills repository, an agent's skills folder, or a .zip file."
        ),
    ],
    area: Annotated[
        str | None, typer.Option(help="The folder under skills/ in a repository.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Export although the verdict is not pass.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite a copy that export did not write.")
    ] = False,
    with_internal: Annotated[
        bool, typer.Option("--with-internal", help="Include EVAL.yaml, OWNERS and _internal/.")
    ] = False,
    marketplace: Annotated[
        bool, typer.Option("--marketplace", help="List it in .claude-plugin/marketplace.json.")
    ] = False,
    commit: Annotated[bool, typer.Option("--commit", help="Commit it on a new branch.")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Publish the public part of a skill that has passed."""
    from ..skill_files.export import export

    done = export(
        skill,
        to=to,
        area=area,
        force=force,
        replace=replace,
        with_internal=with_internal,
        marketplace=marketplace,
        commit=commit,
        dry_run=dry_run,
        settings=settings,
    )
    if as_json:
        print_json(asdict(done))
    elif dry_run:
        print_diff(done.diff)
        say(f"Would change {len(done.changed)} file(s) for {short(done.target)}.")
    else:
        print_export(done)


def print_export(done: "Exported", to_error: bool = False) -> None:
    branch = f", committed on the branch {done.branch}" if done.branch else ""
    what = (
        f"Exported to {short(done.target)}: {len(done.changed)} file(s) changed{branch}."
        if done.changed or branch
        else f"{short(done.target)} is up to date."
    )
    say(what, to_error)


@with_settings("model", "harness", "max_pages")
def stale(
    settings: Any, path: Library, docs: Docs = None, max_age: MaxAge = 90, as_json: Json = False
) -> None:
    """Say which skills are out of date, and why. No model is called."""
    from ..skill_files.staleness import stale

    with showing_progress():
        reports = stale(path, docs=docs or (), max_age=max_age, settings=settings)
    statuses = [report.status for report in reports]
    if as_json:
        print_json({"skills": [asdict(report) | {"status": report.status} for report in reports]})
    else:
        for report in reports:
            say(
                f"{report.name}: {report.status}",
                fg={"fresh": "green", "stale": "red"}.get(report.status, "yellow"),
            )
            for reason in report.reasons:
                say(f"  {reason.kind}: {reason.detail}")
        say(
            ", ".join(
                f"{statuses.count(status)} {status}" for status in ("fresh", "stale", "unknown")
            )
            + "."
        )
    exit_with(1 if "stale" in statuses else 3 * ("unknown" in statuses))


@with_settings(*EVERY_SETTING)
def refresh(
    settings: Any,
    path: Library,
    docs: Docs = None,
    max_age: MaxAge = 90,
    summary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the Markdown summary here.")
    ] = None,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Rewrite what is stale, and keep the result if it is no worse."""
    with showing_progress():
        from ..agents.library import refresh

        batch = refresh(
            path,
            docs=docs or (),
            max_age=max_age,
            jobs=jobs,
            cluster=cluster,
            dry_run=dry_run,
            settings=settings,
        )
    print_batch(
        batch, summary or (None if dry_run else settings.cache("refresh-summary.md")), as_json
    )


def print_batch(batch: "Batch", summary: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(
            {
                "skills": [asdict(row) for row in batch.rows],
                "spent": batch.spent.as_json(),
                "summary": batch.markdown(),
            }
        )
    else:
        print_table(batch.table())
        say(f"Spent: {batch.spent}.")
    if summary:
        save(summary, batch.markdown())
    exit_with(3 * any(row.outcome in ("failed", "unknown") for row in batch.rows))
