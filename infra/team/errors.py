"""Why the team's journal cannot be used, and the words for how to name one."""

from pi_dogged.infra.errors import DoggedError

VARIABLE = "DOGGED_TEAM_URL"
EXAMPLE = "postgresql://USER:PASSWORD@HOST/DATABASE"


class TeamError(DoggedError):
    """Its text never holds the password."""


class NoTeamError(TeamError):
    """None is named, which is bad usage."""


class ServerError(TeamError):
    """The server cannot be reached, or did not do as asked."""
