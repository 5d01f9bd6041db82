"""What `dogged status` finds, and how it reads."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from pi_dogged.cli.journal_access import find_batch, find_live_session, open_journal
from pi_dogged.cli.output import COLOURS
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.batch.workers import Worker, lack_of_workers
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.git_words import full_name_of
from pi_dogged.domain.text.next_steps import answer_command
from pi_dogged.domain.text.status import check_progress, progress_line
from pi_dogged.domain.text.units import count, shorten
from pi_dogged.infra.batches import finding
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.lookups import goals_before, latest
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.pi.conversation import activity
from pi_dogged.infra.steering.sending import live_loop, live_loops
from pi_dogged.infra.team.access import find_workers
from pi_dogged.projections.batch_outcome import batch_outcome, questions
from pi_dogged.projections.outcome import outcome

_Line = tuple[str, str | None]


@dataclass(frozen=True)
class Status:
    loops: list[tuple[State, str | None]]  # Each with its activity, if it is live.
    batches: list[Batch]
    workers: list[Worker] | None = None
    is_of_batch: bool = False
    earlier: dict[str, dict[int, Goal]] = field(default_factory=dict)  # By session.

    def as_json(self) -> Iterator[dict[str, object]]:
        """A batch has a line only where it was asked for: every other line is a loop's."""
        if not self.is_of_batch:
            yield from (
                outcome(state, self.earlier.get(state.session)) | {"activity": doing} for state, doing in self.loops
            )
        if self.is_of_batch or self.workers is not None:
            yield from map(batch_outcome, self.batches)

    def lines(self) -> list[_Line]:
        in_tables = {batch.id for batch in self.batches}
        parts = [_of_loop(state, doing) for state, doing in self.loops if state.host.batch not in in_tables]
        parts += map(self._of_batch, self.batches)
        if self.workers:
            parts.append(
                (f"Worker {w.id}: {count(w.jobs, 'job')} for {', '.join(w.remotes)}", None) for w in self.workers
            )
        lines = [line for part in parts for line in [("", None), *part]]
        return lines[1:] or [("No loop is live. `dogged sessions` lists the earlier ones.", None)]

    def _of_batch(self, batch: Batch) -> Iterator[_Line]:
        from pi_dogged.cli.batch_table import table_lines  # It loads rich.

        is_live = batch.source.remote or finding.is_coordinated(Home.find(), batch.id) or self.workers is not None
        yield from table_lines(batch, {state.session: state for state, _ in self.loops}, time.time() if is_live else 0)
        yield from ((line, None) for line in questions(batch))
        if not is_live and not batch.ended:
            yield f"Nothing is running it. To carry on: dogged batch --resume {batch.id}", "yellow"
        if batch.source.remote and self.workers is not None and (lack := lack_of_workers(batch, self.workers)):
            yield lack, "yellow"


def look(name: str | None, *, team: bool) -> Status:
    home, now = Home.find(), time.time()
    with open_journal(team) as journal:
        workers, named = find_workers(home) if team else None, find_batch(journal, name)
        if name is not None and not named:
            session = find_live_session(journal, name)
            state = _last_state(journal, session)
            is_live = state.live_goal if team else live_loop(home, journal, session)
            return Status(
                [(state, activity(state, now) if is_live else None)],
                [],
                earlier={session: goals_before(journal, state)},
            )
        if team:
            batches = [named] if named else finding.unfinished_batches(journal)
            at_work = (goal.session for batch in batches for goal in batch.goals if goal.task and goal.task.worker)
            states = [state for session in at_work if (state := _last_state(journal, session)).live_goal]
        else:
            states = live_loops(home, journal)
            ids = dict.fromkeys(state.host.batch for state in states if state.host.batch)
            ids |= dict.fromkeys(
                receipt.id for receipt in finding.receipts(home)[:20] if finding.is_coordinated(home, receipt.id)
            )
            batches = [named] if named else [batch for each in ids if (batch := find_batch(journal, each))]
        earlier = {state.session: goals_before(journal, state) for state in states}
    loops: list[tuple[State, str | None]] = [
        (s, activity(s, now)) for s in states if not named or s.host.batch == named.id
    ]
    return Status(loops, batches, workers, bool(named), earlier)


def _last_state(journal: Journal, session: str) -> State:
    return (latest(journal, session) or (None, State(session=session)))[1]


def _of_loop(state: State, doing: str | None) -> Iterator[_Line]:
    yield f"{state.session}  {state.status}  {state.host.project or state.host.cwd}", COLOURS.get(state.status)
    if not (goal := state.branch.goal):
        return
    now = time.time() if doing else state.time
    yield f"  Goal   {shorten(full_name_of(goal.text), 200)}", None
    if doing:
        yield f"  Now    {doing}", None
    else:
        yield f"  Ended  {goal.reason or f'its Pi is gone. To carry on: dogged run --resume {state.session}'}", None
    if goal.question:
        yield f"  Asks   {goal.question}", "yellow"
        yield f"  Next   {answer_command(state)}", None
    yield f"  Spend  {progress_line(state, goal, now)}", None
    for check in state.branch.checks:
        yield f"  {check_progress(state, check.name, now)}", None
