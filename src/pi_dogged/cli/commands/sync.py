"""`dogged sync`."""

import click

from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import emit, say, warn
from pi_dogged.domain.text.units import count
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.team.access import find_team


@click.command("sync")
@json_option
def command(as_json: bool) -> None:
    """Push new events to the team's journal, and pull the team's.

    DOGGED_TEAM_URL names its PostgreSQL database. Key-shaped strings are masked before they leave.
    """
    home = Home.find()
    team = find_team(home)
    pushed, pulled = team.sync()
    if as_json:
        counts = {"pushed": pushed.events, "pulled": pulled.events, "held": pushed.held, "refused": pulled.refused}
        emit({"team": team.name, **counts})
    else:
        say(f"Pushed {count(pushed.events, 'event')} to {team.name}, and pulled {pulled.events:,}.")
    problems = [*pushed.problems, *pulled.problems]
    for problem in problems:
        warn(problem)
    if problems:
        raise SystemExit(1)
    home.sync_complaints.unlink(missing_ok=True)
