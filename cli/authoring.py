"""`new`, `improve`, `history` and `revert`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ..support.errors import BadInput
from .display import showing_progress
from .library import print_batch, print_export
from .options import EVERY_SETTING, Cluster, Docs, DryRun, Jobs, Json, with_settings
from .output import print_diff, print_json, say
from .summaries import exit_with, print_outcome, print_preview

SkillFolder = Annotated[Path, typer.Argument(metavar="SKILL", help="The skill's folder.")]


@with_settings(*EVERY_SETTING)
def new(
    settings: Any,
    product: Annotated[str | None, typer.Option(help="A product of the catalog.")] = None,
    name: Annotated[
        str | None, typer.Option(help="The skill's name (default: the product's).")
    ] = None,
    docs: Docs = None,
    add_docs: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="Docs to read beside the catalog's.")
    ] = None,
    notes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own expertise; it outranks the docs.")
    ] = None,
    suite: Annotated[Path | None, typer.Option(metavar="FILE", help="Cases of your own.")] = None,
    focus: Annotated[str, typer.Option(help="What the skill should concentrate on.")] = "",
    template: Annotated[
        str, typer.Option(help="basics, cli, sdk, workflow, troubleshooting, or a folder.")
    ] = "basics",
    owner: Annotated[str, typer.Option(help="Goes into OWNERS (default: your git identity).")] = "",
    out: Annotated[Path, typer.Option(metavar="DIR", help="The skill lands in DIR/NAME.")] = Path(
        "outputs"
    ),
    export_to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Export it here if it passes.")
    ] = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Build every skill that this file lists.")
    ] = None,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Write a skill from docs, measure it, and let the critic fix it."""
    if batch:
        if product or name or docs or add_docs or notes or suite or focus or export_to:
            raise BadInput(
                "--batch takes each skill's name and docs from its file.",
                "Move the other options there.",
            )
        from ..agents.new_batch import new_batch

        with showing_progress():
            done = new_batch(
                batch,
                out=out,
                template=template,
                owner=owner,
                jobs=jobs,
                cluster=cluster,
                dry_run=dry_run,
                settings=settings,
            )
        print_batch(done, None, as_json)
        return
    with showing_progress():
        from ..agents.new import new
        from ..agents.outcome import Preview

        outcome = new(
            product,
            name=name,
            docs=docs or (),
            add_docs=add_docs or (),
            notes=notes,
            suite=suite,
            focus=focus,
            template=template,
            owner=owner,
            out=out,
            dry_run=dry_run,
            settings=settings,
        )
    if isinstance(outcome, Preview):
        print_preview(outcome, as_json)
        return
    print_outcome(outcome, settings, as_json)
    if export_to:
        from ..skill_files.export import export
        from ..support.errors import SkillforgeError

        try:
            print_export(export(outcome.folder, to=export_to, settings=settings), to_error=as_json)
        except SkillforgeError as error:  # the skill itself is finished
            say(f"Not exported: {error}", to_error=True, fg="yellow")
    exit_with(3 * (outcome.result.verdict is None))


@with_settings(*EVERY_SETTING)
def improve(
    settings: Any,
    skill: SkillFolder,
    docs: Docs = None,
    feedback: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A lasting rule, which also becomes a case."),
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(min=0, help="The most rounds (default: by --effort).")
    ] = None,
    yes: Annotated[
        bool,
        typer.Option("--yes", "-y", help="Keep every edit that measures well, without asking."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Let the critic improve and trim any skill, hand-written too."""
    with showing_progress() as display:
        from ..agents.improve import improve
        from .reviewer import terminal_reviewer

        asks = not yes and not as_json and sys.stdin.isatty() and sys.stdout.isatty()
        outcome = improve(
            skill,
            docs=docs or (),
            feedback=feedback or (),
            rounds=rounds,
            apply=yes or asks,
            reviewer=terminal_reviewer(display) if asks else None,
            settings=settings,
        )
    if outcome.proposal and not as_json:
        print_diff(outcome.diff)
    print_outcome(outcome, settings, as_json)
    exit_with(3 * (outcome.result.verdict is None))


def history(
    skill: SkillFolder,
    diffs: Annotated[bool, typer.Option(help="Show what each revision changed.")] = True,
    as_json: Json = False,
) -> None:
    """List a skill's revisions, with their scores, reasons and diffs."""
    from ..skill_files.history import history

    changes = history(skill)
    if as_json:
        print_json(
            {
                "revisions": [
                    change.revision.model_dump(mode="json") | {"diff": change.diff}
                    for change in changes
                ]
            }
        )
        return
    if not changes:
        say("No revisions yet; `skillforge improve` records them.")
    for change in changes:
        revision = change.revision
        scores = {
            "tuning": revision.tuning_accuracy,
            "triggers": revision.trigger_accuracy,
            "test": revision.test_accuracy,
        }
        measured = "".join(
            f", {name} {score:.0%}" for name, score in scores.items() if score is not None
        )
        say(
            f"Revision {revision.number} ({revision.made_at:%Y-%m-%d %H:%M} "
            f"UTC): {revision.size:,} characters{measured}",
            bold=True,
        )
        for reason in revision.reasons:
            say(f"  - {reason}")
        if diffs:
            print_diff(change.diff)


@with_settings()
def revert(
    settings: Any,
    skill: SkillFolder,
    revision: Annotated[int, typer.Argument(help="Its number in `skillforge history`.")],
    as_json: Json = False,
) -> None:
    """Restore an earlier revision. The present one stays in the history."""
    from ..skill_files.history import revert

    restored = revert(skill, revision, settings)
    if as_json:
        print_json({"revision": restored.model_dump(mode="json")})
    else:
        say(f"Restored revision {revision}; it is now revision {restored.number}.")
