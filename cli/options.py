"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")
]
Docs = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SOURCE",
        help="Docs: a path, a web address, git+URL, pypi:NAME or npm:NAME. Repeatable.",
    ),
]
Jobs = Annotated[
    int, typer.Option(min=1, help="How many skills to work on at once, in local processes.")
]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]

_SETTINGS: dict[str, tuple[type, str]] = {
    "model": (str, "The model of every role, such as google/gemini-3.8-flash or embedded."),
    "writer": (str, "The model that researches, writes and examines."),
    "critic": (str, "The model that proposes edits."),
    "solver": (str, "The model that is measured."),
    "grader": (str, "The model that judges sentence expectations."),
    "harness": (str, "agent (default), inline, gemini-cli, claude-code, codex or antigravity."),
    "effort": (str, "low, medium (default) or high."),
    "max_cost": (float, "Stop at this many dollars (default 10)."),
    "max_tokens": (int, "Stop at this many tokens (default 20 million)."),
    "connections": (int, "The most calls to one hosted model at a time (default 128)."),
    "requests_per_minute": (float, "Limit the rate of model calls, over all jobs."),
    "log_dir": (str, "Where Inspect logs go: a folder, or an address such as s3://."),
    "max_pages": (int, "The most pages read from one site (default 2000)."),
}
SPEND = ("max_cost", "max_tokens", "connections", "requests_per_minute", "log_dir")
EVERY_SETTING = tuple(_SETTINGS)


def with_settings(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these settings as flags, and passes it all settings as `settings`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            from ..support.settings import Settings

            settings = Settings.load(**{name: arguments.pop(name) for name in names})
            command(settings=settings, **arguments)

        signature = inspect.signature(command)
        own = [
            parameter for parameter in signature.parameters.values() if parameter.name != "settings"
        ]
        flags = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[
                    _SETTINGS[name][0] | None, typer.Option(help=_SETTINGS[name][1])
                ],
            )
            for name in names
        ]
        run.__signature__ = signature.replace(parameters=[*own, *flags])  # pyright: ignore[reportAttributeAccessIssue]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *flags]}
        return run

    return decorate
