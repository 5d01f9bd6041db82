"""`dogged restore`."""

import time
from pathlib import Path

import click

from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import BadInput, emit, say, warn
from pi_dogged.cli.reading import find_session, open_index
from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.jobs import Restore, jobs
from pi_dogged.domain.texts.units import count, listing
from pi_dogged.infra import file_jobs
from pi_dogged.infra.failure import DoggedError
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.offline import carry_on_from
from pi_dogged.infra.journal.sittings import pi_at_work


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
        wanted = [str(n) for n in (number, iteration) if n is not None] + (["undo"] if undo else [])
        if len(wanted) > 1:
            raise click.UsageError("Give one iteration, or --undo.")
        row = find_session(index, session)
        state = index.state(row)
        folder = Path(state.host.cwd)
        if not row.head:
            raise BadInput(f"Session {row.summary.session} has no files to restore.")
        if session is None and not _is_one_project(Path.cwd(), folder.resolve()):
            raise BadInput(
                f"The latest session worked in {folder}, not here. To restore there, name it: {state.session}"
            )
        if pi := pi_at_work(index.journal, state.session):
            raise BadInput(f"Pi (pid {pi.pid}) is at work in session {state.session}. Pause it first.")
        writer = carry_on_from(index.journal, row.head, state)
        if state.live_goal:
            writer.write(d.GoalPaused("Pi is no longer running"), time.time())
        asked = writer.observe(f.CommandReceived("goal restore", text="".join(wanted)), time.time())
        match asked.decisions, jobs(asked.state):
            case [d.CommandRefused(reason=reason), *_], _:
                raise BadInput(reason)
            case _, [Restore() as job, *_]:
                writer.commit()
                restored = file_jobs.restore(job, folder, Home.find())
                writer.observe(restored, time.time())
                writer.commit()
                _tell(restored, state.session, folder, job.tree, as_json=as_json)


def _is_one_project(here: Path, folder: Path) -> bool:
    repository = _repository_of(here)
    nested = here.is_relative_to(folder) or (repository is not None and folder.is_relative_to(here))
    return nested and repository == _repository_of(folder)


def _repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def _tell(restored: f.FilesRestored, session: str, folder: Path, tree: str, *, as_json: bool) -> None:
    if restored.problem:
        raise DoggedError(restored.problem)
    if as_json:
        emit(
            {"session": session, "cwd": str(folder), "tree": tree, "saved": restored.saved, "changed": restored.changed}
        )
    else:
        say(f"Restored {restored.label}: {count(restored.changed, 'file')} changed in {folder}.")
        say(f"To undo: dogged restore {session} --undo")
    if restored.blocked:
        warn(f"Left as they are, since git ignores them now: {listing(restored.blocked)}")
