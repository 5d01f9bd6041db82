"""The way in to the team's journal. psycopg is optional and slow to import, so it is loaded only from here."""

import os
from typing import TYPE_CHECKING

from pi_dogged.infra.failure import DoggedError
from pi_dogged.infra.home import Home

if TYPE_CHECKING:
    from pi_dogged.infra.team.team import Team

VARIABLE = "DOGGED_TEAM_URL"
EXAMPLE = "postgresql://USER:PASSWORD@HOST/DATABASE"


class TeamError(DoggedError):
    """Its text never holds the password."""


class ServerError(TeamError):
    """The server cannot be reached, or did not do as asked."""


def find_team(home: Home) -> "Team":
    url = os.environ.get(VARIABLE, "").strip()
    if not url:
        raise TeamError(f"{VARIABLE} is not set. Set it to the team's PostgreSQL database: {EXAMPLE}")
    try:
        from pi_dogged.infra.team.team import Team
    except ImportError as error:
        raise TeamError(
            f"the team journal needs the postgres extra ({error}). Install pi-dogged[postgres] in place of pi-dogged."
        ) from None
    return Team(home, url)
