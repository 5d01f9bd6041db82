"""A run's plan on disk, so that `--resume` needs nothing but the session's name."""

import msgspec

from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.pi_arguments import SECRET_OPTION, split_off
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.index import Index
from pi_dogged.projections.summary import SessionRow


def save(home: Home, session: str, plan: Plan) -> None:
    kept, _ = split_off(SECRET_OPTION, plan.pi_arguments)
    write_atomically(home.runner_plan(session), msgspec.json.encode(replace(plan, pi_arguments=kept, say="")).decode())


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
