"""A run's plan on disk, so that `--resume` needs nothing but the session's name."""

from itertools import pairwise

import msgspec
from msgspec.structs import replace

from pi_dogged.domain.rules.supervision import Plan
from pi_dogged.infra.failure import DoggedError
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.index import Index, SessionRow
from pi_dogged.infra.json_files import write_atomically

AGENT_DIR_OPTION = "--agent-dir"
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


def latest_resumable(home: Home, index: Index, cwd: str) -> SessionRow | None:
    """This folder's, else any."""
    rows = sorted(index.sessions(), key=lambda row: row.summary.cwd != cwd)
    return next((row for row in rows if row.goal or load(home, row.summary.session).checks), None)


def variables(plan: Plan) -> dict[str, str]:
    """What it takes to follow Pi into another agent folder, where the journal then is."""
    folders = [value for option, value in pairwise(plan.pi_arguments) if option == AGENT_DIR_OPTION]
    return {"PI_CODING_AGENT_DIR": folders[-1]} if folders else {}
