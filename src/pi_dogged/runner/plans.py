"""A run's plan on disk, so that `--resume` needs nothing but the session's name."""

import msgspec
from msgspec.structs import replace

from pi_dogged.domain.rules.supervision import Plan
from pi_dogged.infra.failure import DoggedError
from pi_dogged.infra.home import Home
from pi_dogged.infra.json_files import write_atomically

_SECRET_OPTION = "--api-key"


def save(home: Home, session: str, plan: Plan) -> None:
    arguments = plan.pi_arguments
    kept = tuple(
        argument
        for before, argument in zip(("", *arguments), arguments, strict=False)
        if _SECRET_OPTION not in (before, argument.partition("=")[0])
    )
    write_atomically(home.runner_plan(session), msgspec.json.encode(replace(plan, pi_arguments=kept)).decode())


def load(home: Home, session: str) -> Plan:
    """An empty one for a session that began in Pi."""
    path = home.runner_plan(session)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Plan) if path.exists() else Plan()
    except msgspec.MsgspecError as error:
        raise DoggedError(f"{path} is damaged ({error}). Delete it, and give the run's flags again.") from None
