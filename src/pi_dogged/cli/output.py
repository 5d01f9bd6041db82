"""Printing. Whatever users or their programs wrote stays text: no markup, no escape codes and no keys."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime

import click

from pi_dogged.domain.sanitize.shown import shown, shown_value

_LAST_DAY = 253_402_128_000  # Of the year 9999, less a day for any zone.
COLOURS = {
    "passed": "green",
    "running": "cyan",
    "waiting": "yellow",
    "paused": "yellow",
    "stopped": "yellow",
    "exhausted": "red",
    "over_budget": "red",
    "stuck": "red",
    "blocked": "red",
}


class BadInput(click.ClickException):
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(shown(message))


def say(text: str = "", colour: str | None = None) -> None:
    click.echo(coloured(text, colour))


def warn(text: str) -> None:
    click.echo(shown(text), err=True)


def coloured(text: str, colour: str | None) -> str:
    wanted = colour and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return click.style(shown(text), fg=colour) if wanted else shown(text)


def emit(value: object) -> None:
    """One JSON line. ASCII, so that no reader splits it at a Unicode line separator."""
    sys.stdout.write(json.dumps(shown_value(value)) + "\n")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A heading that ends in ">" is of a column of numbers. Nothing is cut or wrapped, so ids can be copied."""
    from rich.cells import cell_len

    cells = [[heading.rstrip(">") for heading in headings], *([_one_line(cell) for cell in row] for row in rows)]
    widths = [max(cell_len(row[column]) for row in cells) for column in range(len(headings))]
    for number, row in enumerate(cells):
        padded = []
        for heading, width, cell in zip(headings, widths, row, strict=True):
            room = " " * (width - cell_len(cell))
            text = coloured(cell, "bright_black" if number == 0 else COLOURS.get(cell) if heading == "Status" else None)
            padded.append(room + text if heading.endswith(">") else text + room)
        click.echo("  ".join(padded).rstrip())


def _one_line(text: str) -> str:
    return " ".join(shown(text).replace("\t", " ").splitlines())


def local_time(time: float, pattern: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromtimestamp(min(max(time, 0), _LAST_DAY)).astimezone().strftime(pattern)
