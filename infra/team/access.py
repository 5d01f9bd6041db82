"""The way in to the team's journal. psycopg is optional and slow to import, so it is loaded only from here."""

import os
import subprocess
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from pi_dogged.infra.config.home import Home
from pi_dogged.infra.process.reaper import python_module, unmarked
from pi_dogged.infra.team.errors import EXAMPLE, VARIABLE, NoTeamError, ServerError, TeamError

if TYPE_CHECKING:
    from pi_dogged.domain.batch.workers import Worker
    from pi_dogged.infra.team.line import Line
    from pi_dogged.infra.team.team import Team


def find_team(home: Home) -> "Team":
    url = os.environ.get(VARIABLE, "").strip()
    if not url:
        raise NoTeamError(f"{VARIABLE} is not set. Set it to the team's PostgreSQL database: {EXAMPLE}")
    from pi_dogged.infra.pi.environment import require

    require("postgres")
    try:
        from pi_dogged.infra.team.team import Team
    except ImportError as error:
        raise TeamError(
            f"the team journal needs the postgres extra ({error}). Install pi-dogged[postgres] in place of pi-dogged."
        ) from None
    return Team(home, url)


@cache
def find_line(home: Home) -> "Line":
    address = find_team(home).address
    from pi_dogged.infra.team.line import Line

    return Line(address)


def find_workers(home: Home) -> "list[Worker]":
    """Those that are alive. None is, as far as can be told, while the database is away."""
    address = find_team(home).address
    from pi_dogged.infra.team.server import Server
    from pi_dogged.infra.team.workers import alive

    with suppress(ServerError), Server(address) as server:
        return alive(server)
    return []


def sync_in_background(home: Home) -> None:
    """It may outlive us: a slow or absent database must hold up no agent. `doctor` shows what it complained of."""
    if not os.environ.get(VARIABLE, "").strip():
        return
    with suppress(OSError), home.sync_complaints.open("wb") as complaints:
        subprocess.Popen(
            [*python_module("cli"), "sync"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=complaints,
            env=unmarked(os.environ),
            start_new_session=True,
        )
