"""`dogged pr`."""

from dataclasses import asdict

import click

from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import BadInput, emit, say, warn
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.morning.choosing import choose, latest_batch
from pi_dogged.morning.pull_requests import Publisher, has_passed


@click.command("pr")
@click.argument("names", metavar="[GOAL...]", nargs=-1)
@json_option
def command(names: tuple[str, ...], as_json: bool) -> None:
    """Push passed goals, and open their pull requests.

    GOAL is a session, a goal's branch, or its number or title in the latest batch.
    With none, it is every goal of that batch that has passed.
    """
    publisher = Publisher(lambda done: emit(asdict(done)) if as_json else say(done.line), warn)
    with Journal((home := Home.find()).journal) as journal:
        goals = [choose(home, journal, name) for name in names]
        if lacking := [goal for goal in goals if not has_passed(goal)]:
            raise BadInput(f'"{lacking[0].title}" has no branch: it has not passed, or it changed nothing.')
        if not (goals := goals or list(filter(has_passed, latest_batch(home, journal)))):
            warn("No goal of the latest batch has a branch.")
        publisher.publish(goal for goal in goals if names or goal.branch in goal.repository.branches())
    raise SystemExit(bool(publisher.problems))
