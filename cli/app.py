"""The `skillforge` command. Commands import their work when run, so that --help is quick."""

import gc
import io
import sys
from typing import Annotated

import typer

from ..support.errors import BadInput, SkillforgeError, Unavailable
from . import authoring, checking, information, library, measuring
from .interrupts import interruptible
from .output import print_json, say

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _name, _command in {
    "new": authoring.new,
    "improve": authoring.improve,
    "eval": measuring.evaluate,
    "lint": checking.lint,
    "export": library.export,
    "stale": library.stale,
    "refresh": library.refresh,
    "report": measuring.report,
    "history": authoring.history,
    "revert": authoring.revert,
    "docs": checking.docs,
    "products": information.products,
    "doctor": information.doctor,
}.items():
    app.command(_name)(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"skillforge {version('skillforge')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Writes Agent Skills from a product's docs, measures them, and keeps them fresh."""


def main() -> None:
    # ADK, Inspect and the providers' SDKs keep many objects, which each full sweep visits.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            with interruptible():
                app(prog_name="skillforge")
        except OSError as error:
            kind = (
                BadInput
                if isinstance(error, FileExistsError | NotADirectoryError | IsADirectoryError)
                else Unavailable
            )
            raise kind(
                f"{error.filename or 'The system'}: {error.strerror or error}.",
                "Check the path, its permissions and the disk.",
            ) from error
    except SkillforgeError as error:
        if "--json" in sys.argv:
            print_json({"error": str(error)})
        say(f"Error: {error}", to_error=True)
        sys.exit(error.exit_status)
