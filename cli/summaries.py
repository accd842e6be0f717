"""How results read in a terminal, and as JSON."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from .output import print_json, say, short, typed

if TYPE_CHECKING:
    from ..agents.outcome import Outcome, Preview
    from ..skill_files.records import Result
    from ..support.settings import Settings

_COLOURS = {"pass": "green", "inconclusive": "yellow", "superfluous": "yellow"}


def result_json(result: "Result") -> dict[str, Any]:
    return result.model_dump(mode="json") | {"quadrant": result.quadrant}


def print_result(result: "Result") -> None:
    say(
        f"{result.skill}: {result.verdict or 'no verdict'}",
        fg=_COLOURS.get(result.verdict or "", "red"),
        bold=True,
        nl=False,
    )
    say(f" ({result.model}, {result.harness} harness). {result.explanation}")
    for label, arm in (
        ((result.against or "without", result.baseline), ("with skill", result.with_skill))
        if result.cases
        else ()
    ):
        say(
            f"  {label:<11}{arm.accuracy:>5.0%} accurate, {arm.all_met:.0%} wholly "
            f"right; {arm.tokens:,.0f} tokens, {arm.turns:.1f} turns, {arm.seconds:.1f} s "
            "a case"
        )
    if result.cases:
        errors = f", {result.errors} with errors" if result.errors else ""
        say(f"  {'lift':<11}{result.lift_in_words} on {result.cases} unseen cases{errors}")
    if result.coverage is not None and result.coverage < 1 and result.covered_lift is not None:
        say(
            f"  {'coverage':<11}{result.coverage:.0%} of the cases; lift on "
            f"those {100 * result.covered_lift:+.0f} points"
        )
    if triggers := result.triggers:
        say(f"  {'triggers':<11}{triggers}")


def print_preview(preview: "Preview", as_json: bool) -> None:
    if as_json:
        print_json(
            {
                "models": preview.models,
                "topics": preview.topics,
                "estimate": preview.estimate.as_json(),
                "unread": preview.unread,
            }
        )
        return
    for topic in preview.topics:
        say(f"- {topic}")
    say(f"Model: {preview.models}. Estimate: {preview.estimate}.")


def print_outcome(outcome: "Outcome", settings: "Settings", as_json: bool) -> None:
    if as_json:
        fields = {
            key: getattr(outcome, key)
            for key in (
                "folder",
                "changes",
                "edits_measured",
                "notices",
                "unread",
                "diff",
                "proposal",
            )
        }
        gain = outcome.gain and result_json(outcome.gain)
        print_json(
            fields
            | {
                "results": [result_json(outcome.result)],
                "gain": gain,
                "spent": outcome.spent.as_json(),
            }
        )
        return
    print_result(outcome.result)
    if outcome.gain:
        gain = outcome.gain
        say(
            f"  {'gain':<11}{gain.lift_in_words} over the skill as it was "
            f"({gain.baseline.accuracy:.0%})"
        )
    say(
        f"The critic measured {outcome.edits_measured} edit(s) and "
        f"kept {len(outcome.changes) or 'none'}{':' if outcome.changes else '; nothing helped.'}"
    )
    for change in outcome.changes:
        say(f"  - {change if len(change) < 200 else change[:150] + ' ... ' + change[-45:]}")
    for source in outcome.unread:
        say(f"Not read: {source}.", fg="yellow")
    for notice in outcome.notices:
        say(notice, fg="yellow")
    say(f"Spent: {outcome.spent}.")
    say(
        f"Files: {short(outcome.proposal or outcome.folder)}    Logs: inspect view "
        f"--log-dir {typed(settings.logs) if '://' not in settings.logs else settings.logs}"
    )
    say(f"Next: {_next_command(outcome)}", bold=True)


def _next_command(outcome: "Outcome") -> str:
    folder = typed(outcome.folder)
    if outcome.proposal:
        return (
            "this was only a proposal; to apply it, run the same command with --yes "
            f"(skillforge improve {folder} --yes)"
        )
    return {
        "pass": f"skillforge export {folder} --to REPOSITORY",
        "inconclusive": f"skillforge eval {folder} --add-cases 30",
        "superfluous": f"skillforge report {folder}",
        "fail": f"skillforge improve {folder}",
    }.get(outcome.result.verdict or "", f"skillforge eval {folder}")


def exit_with(status: int) -> None:
    if status:
        raise typer.Exit(status)


def save(path: Path, text: str) -> None:
    from ..support.files import write_file

    write_file(path, text)
    say(f"Wrote {short(path)}.", to_error=True)
