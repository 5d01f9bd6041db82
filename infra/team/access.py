"""The way in to the team's journal. psycopg is optional and slow to import, so it is loaded only from here."""

import os
import subprocess
from contextlib import suppress
from typing import TYPE_CHECKING

from pi_dogged.infra.failure import DoggedError
from pi_dogged.infra.home import Home
from pi_dogged.infra.reaper import python_module, unmarked

if TYPE_CHECKING:
    from pi_dogged.infra.team.team import Team

VARIABLE = "DOGGED_TEAM_URL"
EXAMPLE = "postgresql://USER:PASSWORD@HOST/DATABASE"


class TeamError(DoggedError):
    """Its text never holds the password."""


class NoTeamError(TeamError):
    """None is named, which is bad usage."""


class ServerError(TeamError):
    """The server cannot be reached, or did not do as asked."""


def find_team(home: Home) -> "Team":
    url = os.environ.get(VARIABLE, "").strip()
    if not url:
        raise NoTeamError(f"{VARIABLE} is not set. Set it to the team's PostgreSQL database: {EXAMPLE}")
    try:
        from pi_dogged.infra.team.team import Team
    except ImportError as error:
        raise TeamError(
            f"the team journal needs the postgres extra ({error}). Install pi-dogged[postgres] in place of pi-dogged."
        ) from None
    return Team(home, url)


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
