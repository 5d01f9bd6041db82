"""`dogged restore`."""

import sys
import time
from pathlib import Path

import click

from pi_dogged.cli.journal_access import find_session, open_index, session_argument
from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import BadInput, emit, say, warn
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.inputs.restore_request import RestoreRequest
from pi_dogged.domain.outputs.jobs import PreviewRestore, Restore, jobs
from pi_dogged.domain.text import restores
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.files import jobs as file_jobs
from pi_dogged.infra.journal.liveness import pi_at_work
from pi_dogged.infra.journal.lookups import look_up_restores
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter, continue_stream

_MOST = 10**9 - 1


@click.command("restore")
@session_argument
@click.argument("number", metavar="[N]", type=click.IntRange(0, _MOST), required=False)
@click.option("--iteration", "-n", type=click.IntRange(0, _MOST), metavar="N", help="The same as N.")
@click.option("--goal", type=click.IntRange(1, _MOST), metavar="N", help="The session's Nth goal, not its last.")
@click.option("--undo", is_flag=True, help="Step back through the restores.")
@click.option("--redo", is_flag=True, help="Return to the files from before the last undo.")
@click.option("--dry-run", is_flag=True, help="List what would change, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask about files that were edited after the loop ended.")
@json_option
def command(
    session: str | None,
    number: int | None,
    iteration: int | None,
    goal: int | None,
    undo: bool,
    redo: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Bring back the files of the best, or Nth, iteration.

    0 is the start. The present files are saved first, so every restore can be undone.
    """
    with open_index() as index:
        # Ids start with digits too, but never tell sessions apart by so few.
        if session and session.isdecimal() and len(session) < 4 and number is None and not index.session(session):
            number, session = int(session), None
        wanted = [str(n) for n in (number, iteration) if n is not None] + ["undo"] * undo + ["redo"] * redo
        if len(wanted) > 1:
            raise click.UsageError("Give one iteration, or --undo, or --redo.")
        if goal and (undo or redo):
            raise click.UsageError("--undo and --redo go through the whole session's restores, so they take no --goal.")
        request = RestoreRequest("".join(wanted) or "best", goal, dry_run, yes)
        row = find_session(index, session)
        state = index.state(row)
        folder = Path(state.host.cwd)
        if not row.head:
            raise BadInput(f"Session {row.summary.session} has no files to restore.")
        if session is None and not _is_one_project(Path.cwd(), folder.resolve()):
            raise BadInput(
                f"The latest session worked in {folder}, not here. To restore there, name it: {state.session}"
            )
        can_ask = sys.stdin.isatty() and sys.stderr.isatty() and not as_json
        writer = continue_stream(index.journal, row.head, state, can_ask=can_ask)
        _restore(index.journal, writer, request, as_json=as_json)


def _restore(journal: Journal, writer: StreamWriter, request: RestoreRequest, *, as_json: bool) -> None:
    """Nothing is journaled until files are about to change."""
    session, folder, home = writer.state.session, Path(writer.state.host.cwd), Home.find()
    _require_rest(journal, session)
    writer.observe(look_up_restores(journal, writer.state, request), time.time())
    asked = writer.observe(f.CommandReceived("goal restore", text=request.text), time.time())
    if refusal := next((each for each in asked.decisions if isinstance(each, d.CommandRefused)), None):
        raise BadInput(refusal.reason)
    (job,) = (job for job in jobs(writer.state) if isinstance(job, PreviewRestore))
    preview = file_jobs.preview_restore(job, folder, home, most=None) if request.dry_run else None
    outcome = preview or _go_ahead(journal, writer, file_jobs.preview_restore(job, folder, home))
    if outcome.problem:
        raise DoggedError(outcome.problem)
    if as_json:
        emit(_as_json(outcome, session, folder, job.restore.tree))
    else:
        _print(outcome, session, folder)
    for warning in restores.warnings(outcome):
        warn(warning)


def _go_ahead(journal: Journal, writer: StreamWriter, preview: f.RestorePreviewed) -> restores.Outcome:
    if preview.problem:
        return preview
    for question in writer.observe(preview, time.time()).decisions:
        if isinstance(question, d.QuestionAsked):
            warn("\n".join([f"{restores.headline(preview)}:", *restores.change_lines(preview), question.question]))
            writer.observe(f.QuestionAnswered(question.command, click.confirm("Go ahead?", err=True)), time.time())
            _require_rest(journal, writer.state.session)
    if not (job := next((job for job in jobs(writer.state) if isinstance(job, Restore)), None)):
        raise DoggedError("Nothing was restored.")
    writer.commit()
    restored = file_jobs.restore(job, Path(writer.state.host.cwd), Home.find())
    writer.observe(restored, time.time())
    writer.commit()
    return restored


def _require_rest(journal: Journal, session: str) -> None:
    if pi := pi_at_work(journal, session):
        raise BadInput(f"Pi (pid {pi.pid}) is at work in session {session}. Pause it first.")


def _is_one_project(here: Path, folder: Path) -> bool:
    repository = _repository_of(here)
    nested = here.is_relative_to(folder) or (repository is not None and folder.is_relative_to(here))
    return nested and repository == _repository_of(folder)


def _repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def _as_json(outcome: restores.Outcome, session: str, folder: Path, tree: str) -> dict[str, object]:
    return {
        "session": session,
        "cwd": str(folder),
        "tree": tree,
        "saved": outcome.saved,
        "changed": outcome.changed,
        "changes": [{"path": change.path, "how": change.how} for change in outcome.changes],
        "edited": outcome.edited,
        "left_out": outcome.left_out,
        "dry_run": isinstance(outcome, f.RestorePreviewed),
    }


def _print(outcome: restores.Outcome, session: str, folder: Path) -> None:
    say("\n".join([f"{restores.headline(outcome, f' in {folder}')}.", *restores.change_lines(outcome)]))
    if isinstance(outcome, f.FilesRestored):
        purpose, flag = ("return", "--redo") if outcome.step == "undo" else ("undo", "--undo")
        say(f"To {purpose}: dogged restore {session} {flag}")
