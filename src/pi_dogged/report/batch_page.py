"""A batch as one HTML page, which needs no network and runs no script."""

from collections.abc import Iterable

from msgspec import Struct

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.batch import STREAM_ENDING
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.git_words import is_merge_goal
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections.batch_outcome import evidence_of
from pi_dogged.projections.batch_story import BatchStory
from pi_dogged.projections.batch_table import Row, rows
from pi_dogged.projections.branches import with_states
from pi_dogged.report.delivery import caught_up
from pi_dogged.report.diff_view import DiffView, whole_diffs
from pi_dogged.report.templates import environment

_DIFF_LINES = 6000
_MOST_DIFFS = 100
_MOST_STORY = 2000


class GoalView(Struct, frozen=True):
    row: Row
    evidence: str
    state: State | None  # Of its own work, and not of a merge.
    diffs: list[tuple[str, DiffView]]


def render_batch(journal: Journal, batch: Batch, home: Home | None) -> str:
    """With no `home`, where the checkpoints are, the code is left out."""
    return environment().get_template("batch.html").render(batch_context(journal, batch, home))


def batch_context(journal: Journal, batch: Batch, home: Home | None) -> dict[str, object]:
    views, batch = [], caught_up(Home.find(), journal, batch)[0]
    for row in rows(batch):
        run = row.goal.work or row.goal.last_run
        session = str(run.outcome["session"]) if run and run.outcome else row.goal.session
        states = _last_states(journal.session_records(session)) if session else []
        state = next((each for goal, each in reversed(states) if not is_merge_goal(goal.text)), None)
        parts = {number: goal for number, (goal, _) in enumerate(states, start=1)}
        room = _DIFF_LINES // min(len(batch.goals), _MOST_DIFFS)
        diffs = whole_diffs(home, state, parts, room) if home and state and row.number <= _MOST_DIFFS else []
        views.append(GoalView(row, evidence_of(row.goal), state, diffs))
    return {"batch": batch, "goals": views, "story": batch_story(journal, batch)}


def batch_story(journal: Journal, batch: Batch) -> list[tuple[float, str]]:
    story, records = BatchStory(), journal.records(batch.id + STREAM_ENDING)
    return [(record.time, line) for record in records if (line := story.headline(record))][-_MOST_STORY:]


def _last_states(records: Iterable[Record]) -> list[tuple[Goal, State]]:
    """Of each goal of a session, in the order in which they began."""
    found = {goal.id: (goal, state) for _, state in with_states(records) if (goal := state.branch.goal)}
    return list(found.values())
