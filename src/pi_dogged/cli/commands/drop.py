"""`dogged drop`."""

import sys
from dataclasses import asdict

import click

from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import BadInput, emit, say, warn
from pi_dogged.domain.state.model import EXIT_CODES
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.morning import dropping
from pi_dogged.morning.choosing import Chosen, choose
from pi_dogged.runner.signals import stop_on_signals
from pi_dogged.runner.workplace import StoppedError


@click.command("drop")
@click.argument("names", metavar="GOAL...", nargs=-1, required=True)
@click.option("--yes", "-y", is_flag=True, help="Also drop the goals that were built on it, without asking.")
@json_option
def command(names: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Discard a goal: its branch, its folder and its merge.

    GOAL is a session, a goal's branch, or its number or title in the latest batch.
    """
    with Journal((home := Home.find()).journal) as journal:
        goals = list({(goal.session, goal.place): goal for goal in (choose(home, journal, n) for n in names)}.values())
        if (others := dropping.built_on(goals)) and not yes:
            _ask(others)
        try:
            with stop_on_signals("dogged drop") as stop:
                dropped = dropping.drop([*goals, *others], warn, stop)
        except dropping.NeededError as error:
            warn(str(error))
            sys.exit(EXIT_CODES["exhausted"])
        except StoppedError:
            raise click.Abort from None
        if as_json:
            emit(asdict(dropped))
            return
        say(f"Dropped {_titles([*goals, *others])}.")
    if dropped.into:
        say(f"{dropped.into} is rebuilt without that work.")
    for line in (*dropped.kept, *["To get it back:"][: len(dropped.ways_back)], *(f"  {c}" for c in dropped.ways_back)):
        say(line)


def _ask(others: list[Chosen]) -> None:
    told = f"These goals were built on it, and would be dropped too: {_titles(others)}."
    if not sys.stdin.isatty():
        raise BadInput(f"{told} Add --yes for that.")
    warn(told)
    click.confirm("Drop them all?", abort=True, err=True)


def _titles(goals: list[Chosen]) -> str:
    return listing([f'"{goal.title}"' for goal in goals], 50)
