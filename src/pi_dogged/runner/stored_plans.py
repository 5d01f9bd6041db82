"""A run's plan on disk, so that `--resume` needs nothing but the session's name."""

from itertools import pairwise

import msgspec

from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.index import Index
from pi_dogged.projections.summary import SessionRow

AGENT_DIR_OPTION = "--agent-dir"
SECRET_OPTION = "--api-key"


def save(home: Home, session: str, plan: Plan) -> None:
    kept, _ = split_off(SECRET_OPTION, plan.pi_arguments)
    write_atomically(home.runner_plan(session), msgspec.json.encode(replace(plan, pi_arguments=kept, say="")).decode())


def split_off(option: str, arguments: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Pi's other arguments, and those that give this option."""
    marked = [(each, option in (before, each.partition("=")[0])) for before, each in pairwise(("", *arguments))]
    return tuple(each for each, is_it in marked if not is_it), tuple(each for each, is_it in marked if is_it)


def load(home: Home, session: str) -> Plan:
    """An empty one for a session that began in Pi."""
    path = home.runner_plan(session)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Plan) if path.exists() else Plan()
    except msgspec.MsgspecError as error:
        raise DoggedError(f"{path} is damaged ({error}). Delete it, and give the run's flags again.") from None


def latest_resumable(home: Home, index: Index, cwd: str) -> SessionRow | None:
    """This folder's, else any."""
    rows = sorted(index.sessions(), key=lambda row: cwd not in (row.summary.cwd, row.summary.project))
    return next((row for row in rows if row.goal or _has_checks(load(home, row.summary.session))), None)


def _has_checks(plan: Plan) -> bool:
    return bool(plan.checks or plan.seed)


def variables(plan: Plan) -> dict[str, str]:
    """What it takes to follow Pi into another agent folder, where the journal then is."""
    folders = [value for option, value in pairwise(plan.pi_arguments) if option == AGENT_DIR_OPTION]
    return {"PI_CODING_AGENT_DIR": folders[-1]} if folders else {}
