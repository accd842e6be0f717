"""The `skillforge` command. Commands import their work when run, so that --help is quick."""

import os
import signal
import sys
import threading
from typing import Annotated

import typer

from ..support.errors import BadInput, SkillforgeError, Unavailable
from . import authoring, checking, information, library, measuring
from .output import print_json, say

INTERRUPTED = 130
SECONDS_TO_TIDY_UP = 5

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


def _interrupt(*_: object) -> None:
    os.write(
        2,
        b"\x1b[?25h" * sys.stderr.isatty()
        + b"\nInterrupted. Run the same command to go on where it stopped.\n",
    )
    # Every write is atomic, so a download or a request that will not stop need not be waited for.
    deadline = threading.Timer(SECONDS_TO_TIDY_UP, os._exit, [INTERRUPTED])
    deadline.daemon = True
    deadline.start()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.excepthook = sys.unraisablehook = lambda *_: None
    import logging

    logging.disable()
    raise SystemExit(INTERRUPTED)


def main() -> None:
    signal.signal(signal.SIGINT, _interrupt)
    try:
        try:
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
