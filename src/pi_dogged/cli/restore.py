"""`dogged restore`."""

import time
from pathlib import Path

import click
import psutil

from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import BadInput, emit, say, warn
from pi_dogged.cli.reading import find_session, open_index
from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.jobs import Restore, jobs
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.units import count, listing
from pi_dogged.infra import file_jobs
from pi_dogged.infra.failure import DoggedError
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.offline import carry_on_from


@click.command("restore")
@click.argument("session", required=False)
@click.argument("number", metavar="[N]", type=click.IntRange(0), required=False)
@click.option("--iteration", "-n", type=click.IntRange(0), help="That iteration's files; 0 for the starting ones.")
@click.option("--undo", is_flag=True, help="The files from before the last restore.")
@json_option
def command(session: str | None, number: int | None, iteration: int | None, undo: bool, as_json: bool) -> None:
    """Bring back the files of the best, or Nth, iteration."""
    with open_index() as index:
        # Ids start with digits too, but never tell sessions apart by so few.
        if session and session.isdecimal() and len(session) < 4 and number is None and not index.session(session):
            number, session = int(session), None
        wanted = [str(n) for n in (number, iteration) if n is not None] + ["undo"] * undo
        if len(wanted) > 1:
            raise click.UsageError("Give one iteration, or --undo.")
        row = find_session(index, session)
        state = index.state(row)
        if not row.head or _is_being_worked_on(state):
            raise BadInput(f"Pi is at work in session {state.session}. Pause it first.")
        writer = carry_on_from(index.journal, row.head, state)
        if state.live_goal:
            writer.write(d.GoalPaused("Pi is no longer running"), time.time())
        asked = writer.observe(f.CommandReceived("goal restore", text="".join(wanted)), time.time())
        match asked.decisions, jobs(asked.state):
            case [d.CommandRefused(reason=reason), *_], _:
                raise BadInput(reason)
            case _, [Restore() as job, *_]:
                writer.commit()
                restored = file_jobs.restore(job, Path(state.host.cwd), Home.find())
                writer.observe(restored, time.time())
                writer.commit()
                _tell(restored, state.session, job.tree, as_json=as_json)


def _is_being_worked_on(state: State) -> bool:
    """After a power cut the journal still says so, but the process is gone."""
    busy = state.live_goal or state.run.phase != "idle"
    return bool(busy) and psutil.pid_exists(state.host.pid) and psutil.boot_time() < state.time


def _tell(restored: f.FilesRestored, session: str, tree: str, *, as_json: bool) -> None:
    if restored.problem:
        raise DoggedError(restored.problem)
    if as_json:
        emit({"session": session, "tree": tree, "saved": restored.saved, "changed": restored.changed})
    else:
        say(f"Restored {restored.label}: {count(restored.changed, 'file')} changed.")
        say(f"To undo: dogged restore {session} --undo")
    if restored.blocked:
        warn(f"Left as they are, since git ignores them now: {listing(restored.blocked)}")
