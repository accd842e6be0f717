"""Printing results. Text from docs and models cannot move the cursor or restyle the terminal."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import typer

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    return _CONTROL.sub("", text)


def say(text: str = "", to_error: bool = False, **style: Any) -> None:
    typer.secho(plain(text), err=to_error, **style)


def print_json(data: dict[str, Any]) -> None:
    typer.echo(json.dumps(data, indent=2, default=str))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """The first row is the header."""
    cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        say(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip(),
            bold=number == 0,
        )


def print_diff(diff: str) -> None:
    for line in diff.splitlines():
        say(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))


def short(path: Path | str) -> str:
    """A path as the user would type it from here."""
    relative = os.path.relpath(path)
    return str(path) if relative.startswith("..") else relative


def typed(path: Path | str) -> str:
    return shlex.quote(short(path))
