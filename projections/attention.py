"""The inbox: the work that cannot go on without a person, and the passes that wait for a review."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct

from pi_dogged.domain.batch.results import open_session
from pi_dogged.domain.batch.state import Batch, BatchGoal
from pi_dogged.domain.rules.commands import GAVE_UP
from pi_dogged.domain.text.units import count
from pi_dogged.projections.batch_outcome import is_left_over
from pi_dogged.projections.summary import SessionRow

_UNMET = ("exhausted", "over_budget", "stuck", "blocked", "paused")


class Item(Struct, frozen=True):
    name: str  # Of a session or a batch.
    kind: str  # A status, or "question", "abandoned", "not_merged" or "gave_up".
    detail: str
    mark: str  # The item stays dismissed for as long as this stays the same.
    row: SessionRow | None = None
    batch: Batch | None = None


class Inbox(Struct, frozen=True):
    needs: list[Item]
    ready: list[Item]


def inbox(
    rows: Sequence[SessionRow],
    batches: Sequence[Batch],
    *,
    live: Collection[str],
    waiting: Collection[str],
    dismissed: Mapping[str, str],
) -> Inbox:
    """`live` are the sessions and batches at work, and `waiting` the batches with a pass to take in."""
    passed = _last_passes(rows, batches)
    owners = {session: goal for batch in batches for goal in batch.goals for session in _sessions(goal)}
    items = [
        item
        for row in rows
        if row.goal and row.summary.session not in live and not (row.summary.is_dropped or row.summary.is_imported)
        if (item := _of_session(row, owners.get(row.summary.session)))
        and passed.get((row.project, row.goal), 0) <= row.summary.updated
    ]
    for batch in (each for each in batches if each.id not in live):
        left = [
            goal
            for goal in filter(is_left_over, batch.goals)
            if passed.get((batch.source.checkout, goal.planned.text), 0) <= batch.time
        ]
        if left or batch.id in waiting or not batch.ended:
            items.append(
                Item(batch.id, *_of_batch(batch, left), f"{batch.last_task} {batch.id in waiting}", batch=batch)
            )
    items = [item for item in items if dismissed.get(item.name) != item.mark]
    needs = sorted(
        (item for item in items if item.kind != "passed"), key=lambda item: (item.kind != "question", -_time(item))
    )
    return Inbox(needs, [item for item in items if item.kind == "passed"])


def _time(item: Item) -> float:
    return item.batch.time if item.batch else item.row.summary.updated if item.row else 0


def _sessions(goal: BatchGoal) -> Iterable[str]:
    return () if goal.is_earlier and goal.status == "passed" else (*goal.sessions, goal.session, open_session(goal))


def _last_passes(rows: Sequence[SessionRow], batches: Sequence[Batch]) -> dict[tuple[str, str], float]:
    """When each goal of each project last passed."""
    times = {row.summary.session: row.summary.updated for row in rows}
    passes = [
        (r.summary.updated, r.project, r.goal) for r in rows if r.status == "passed" and r.goal and not r.summary.batch
    ]
    passes += (
        (times.get(goal.session, batch.started), batch.source.checkout, goal.planned.text)
        for batch in batches
        for goal in batch.goals
        if goal.status == "passed"
    )
    return {(project, goal): time for time, project, goal in sorted(passes)}


def _of_session(row: SessionRow, goal: BatchGoal | None) -> Item | None:
    """Of a batch's goal only one session speaks, and only once the batch has settled it."""
    name, kind, detail = row.summary.session, str(row.status), row.reason
    if goal and (name != open_session(goal) or goal.status in (None, "dropped")):
        return None
    if goal and goal.status == "stopped" and kind in ("paused", "over_budget") and not goal.branch:
        return None  # Its batch was stopped while it was paused.
    if row.question:
        kind, detail = "question", row.question
    elif goal and goal.status in ("paused", "failed"):
        return None  # Its batch has the item, since resuming that is the way on.
    elif goal and goal.work and goal.branch and goal.status not in ("passed", "stopped"):
        kind, detail = "not_merged", goal.reason
    elif kind in ("running", "waiting"):
        kind, detail = "abandoned", "Nothing is working on this goal, and it has not ended."
    elif kind == "stopped" and row.reason.startswith(GAVE_UP):
        kind = "gave_up"
    elif kind == "passed":
        detail = row.evidence or row.reason
    elif kind not in _UNMET:
        return None
    return Item(name, kind, detail, f"{kind} {row.summary.goals} {row.summary.tokens} {row.iteration}", row)


def _of_batch(batch: Batch, left: Sequence[BatchGoal]) -> tuple[str, str]:
    if not batch.ended:
        return "abandoned", "Nothing is running it."
    if not left:
        return "paused", "A goal has passed since. Resume the batch to take it in."
    if failed := next((goal for goal in left if goal.status == "failed"), None):
        return "failed", failed.reason
    cause = batch.pause.reason if batch.pause else batch.limit or left[0].reason
    return batch.ended, f"{count(len(left), 'goal')} left: {cause}"
