"""Asks the author about each edit that measured well."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import typer

from ..agents.tuning import Decision, Proposal, Reviewer
from ..skill_files.skill import Skill
from ..support.errors import BadInput
from ..support.files import read_text
from .display import Display
from .interrupts import interruptible
from .output import print_diff, say


def terminal_reviewer(display: Display) -> Reviewer:
    shown_rounds: set[int] = set()

    def review(proposal: Proposal) -> Decision:
        display.stop()
        if proposal.round not in shown_rounds:
            shown_rounds.add(proposal.round)
            say(f"\nRound {proposal.round}: {len(proposal.failures)} failure(s)", bold=True)
            for failure in proposal.failures:
                say(f"  {failure}")
        say(f"\n{proposal.summary}", bold=True)
        print_diff(proposal.after.diff_from(proposal.before))
        say(f"Measured: {proposal.effect}")
        with interruptible(at_once=True):
            decision = _ask(proposal)
        display.start()
        return decision

    return review


def _ask(proposal: Proposal) -> Decision:
    while True:
        match typer.prompt("[a]ccept, [r]eject, [e]dit or [f]eedback", default="a").strip().lower():
            case "a" | "accept" | "y" | "yes":
                return Decision("accept")
            case "r" | "reject" | "n" | "no":
                return Decision("reject")
            case "f" | "feedback":
                return Decision("feedback", feedback=typer.prompt("A rule for the skill"))
            case "e" | "edit":
                if edited := _edited(proposal):
                    return Decision("edit", edited=edited)


def _edited(proposal: Proposal) -> Skill | None:
    editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
    names = [name for name, data in proposal.after.changes_from(proposal.before).items() if data]
    # Kept on failure, so that what the author typed is not lost.
    folder = Path(tempfile.mkdtemp(prefix="skillforge-edit-"))
    paths = {name: folder / name for name in names}
    for name, path in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(proposal.after.files[name])
    try:
        subprocess.run([*editor, *map(str, paths.values())], check=True)
        skill = proposal.after.with_texts({name: read_text(path) for name, path in paths.items()})
        if not skill.description:
            raise BadInput("The description is gone.")
    except (OSError, subprocess.CalledProcessError, BadInput) as error:
        say(f"That edit cannot be used: {error} Your text is in {folder}.", fg="red")
        return None
    shutil.rmtree(folder)
    return skill
