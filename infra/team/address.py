"""The team's URL, read so that no part of its password can end up in a message."""

import hashlib
import re

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from pi_dogged.infra.team.errors import EXAMPLE, VARIABLE, TeamError

CONNECT_TIMEOUT_S = 5  # Unless the URL has its own connect_timeout.
# With an "@" anywhere else, libpq takes part of the password for a host, a port or a name, and quotes it.
_SHAPE = r"postgres(?:ql)?://(?:[^@/?]*@)?[^@]*"
_PORTS = r"\d{0,5}(?:,\d{0,5})*"
_SECRETS = ("password", "sslpassword")
_IDENTITY = ("service", "host", "hostaddr", "port", "dbname", "user", "options")


class Address:
    def __init__(self, url: str) -> None:
        parameters = _parse(url)
        if parameters is None:
            raise TeamError(
                f"{VARIABLE} is not a URL such as {EXAMPLE}. "
                "In a name or a password, write @ / ? & = % and space as %40 %2F %3F %26 %3D %25 and %20."
            )
        self.parameters = parameters

    @property
    def name(self) -> str:
        host, port, database = (self.parameters.get(key, "") for key in ("host", "port", "dbname"))
        return self.without_secrets(f"{host or 'localhost'}{port and f':{port}'}/{database}")

    @property
    def key(self) -> str:
        """Of the database that is meant. A new password or sslmode leaves it the same."""
        identity = "\n".join(self.parameters.get(key, "") for key in _IDENTITY)
        return hashlib.sha256(identity.encode()).hexdigest()[:16]

    @property
    def conninfo(self) -> str:
        defaults = {"connect_timeout": str(CONNECT_TIMEOUT_S), "application_name": "dogged", "client_encoding": "UTF8"}
        return make_conninfo(**defaults | self.parameters)

    def without_secrets(self, text: str) -> str:
        for secret in filter(None, map(self.parameters.get, _SECRETS)):
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
        return text


def _parse(url: str) -> dict[str, str] | None:
    if not re.fullmatch(_SHAPE, url):
        return None
    try:
        parameters = {key: str(value) for key, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):  # Their texts quote the URL.
        return None
    is_mislaid = any("password=" in value.lower() for key, value in parameters.items() if key not in _SECRETS)
    return parameters if re.fullmatch(_PORTS, parameters.get("port", "")) and not is_mislaid else None
