"""`dogged prune`."""

import time

import click
from rich.filesize import decimal

from pi_dogged.cli.options import json_option, parse_duration
from pi_dogged.cli.output import emit, say, warn
from pi_dogged.domain.text.units import count
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.prune import prune


def _age(_context: click.Context, _parameter: click.Parameter, text: str) -> float:
    seconds = 0 if text.strip() == "0" else parse_duration(text)
    if seconds is None:
        raise click.BadParameter(f"{text!r} is not an age such as 30d, 12h or 0")
    return seconds


@click.command("prune")
@click.option(
    "--older-than", "age", default="30d", show_default=True, callback=_age, metavar="AGE", help="Or 0 for all."
)
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@json_option
def command(age: float, dry_run: bool, as_json: bool) -> None:
    """Drop old logs and checkpoints, and finished worktrees.

    A goal that is running or paused keeps its checkpoints, however old.
    One that can be resumed keeps its originals. Events are never dropped.
    """
    pruned = prune(Home.find(), time.time() - age, dry_run=dry_run)
    if as_json:
        counts = {
            "logs": len(pruned.logs),
            "checkpoints": len(pruned.stores),
            "worktrees": len(pruned.worktrees),
            "bytes": pruned.size,
        }
        emit(
            {
                **counts,
                "kept": pruned.kept,
                "failed": len(pruned.problems),
                "dry_run": dry_run,
                "kept_worktrees": pruned.kept_worktrees,
            }
        )
    else:
        logs, stores = count(len(pruned.logs), "log"), count(len(pruned.stores), "checkpoint store")
        aside = f"{count(len(pruned.worktrees), 'worktree')} whose work is on a branch"
        what = f"{logs}, {stores} and {aside}" if pruned.worktrees else f"{logs} and {stores}"
        say(f"{'Would free' if dry_run else 'Freed'} {decimal(pruned.size)}: {what}.")
        if pruned.kept:
            say(f"Kept the checkpoints of {count(pruned.kept, 'goal')} still running or paused.")
        for path, reason in pruned.kept_worktrees.items():
            say(f"Kept {path}, since {reason}.")
    for problem in pruned.problems:
        warn(problem)
    if pruned.problems:
        raise SystemExit(1)
