"""What became of a goal's work after its loop: its branch, its merge, its pull request."""

from contextlib import suppress

from msgspec import Struct

from pi_dogged.domain.batch import results
from pi_dogged.domain.batch.state import Batch, BatchGoal
from pi_dogged.domain.structs import replace
from pi_dogged.infra.batches.finding import load_batch, with_open_questions
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.lookups import latest
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.worktrees import worktrees
from pi_dogged.infra.worktrees.worktrees import Worktree
from pi_dogged.projections.outcome import outcome
from pi_dogged.projections.summary import SessionRow


class Delivery(Struct, frozen=True):
    status: str = ""  # Where the loop's own would mislead.
    problem: str = ""
    branch: str = ""
    merged_into: str = ""
    pull_request: str = ""
    is_aside: bool = False  # It has a folder or a branch of its own, which can be dropped.


def delivery_of(home: Home, journal: Journal, row: SessionRow) -> Delivery:
    summary = row.summary
    if summary.is_dropped:
        return Delivery("dropped", "Its work was dropped.")
    worktree = worktree_of(home, summary.session)
    found = Delivery(
        branch=(worktree and worktree.branch) or "", pull_request=summary.pull_request, is_aside=bool(worktree)
    )
    with suppress(DoggedError):  # A team's batch is in another journal.
        batch = caught_up(home, journal, load_batch(journal, summary.batch))[0] if summary.batch else None
        for goal in batch.goals if batch else ():
            if batch and summary.session in (goal.session, results.open_session(goal)):
                return _in_batch(found, batch, goal, row.status)
    return found


def _in_batch(found: Delivery, batch: Batch, goal: BatchGoal, loop_status: str) -> Delivery:
    found = replace(found, branch=goal.branch or found.branch, is_aside=True)
    if goal.status == "passed":
        return replace(found, merged_into=(goal.merge and batch.options.into) or "")
    if not (goal.status and goal.work) or loop_status in ("running", "waiting"):
        return found
    if goal.branch:
        return replace(found, status="not_merged", problem=goal.reason)
    return replace(found, status="failed", problem=goal.reason) if loop_status == "passed" else found


def worktree_of(home: Home, session: str) -> Worktree | None:
    with suppress(DoggedError):  # A page that only shows things need not fail over it.
        return worktrees.load(home, session)
    return None


def caught_up(home: Home, journal: Journal, batch: Batch) -> tuple[Batch, bool]:
    """With what its goals have done since it gave up on them, and whether a pass waits for the batch to take it in."""

    def as_it_stands(goal: BatchGoal) -> BatchGoal:
        session = results.open_session(goal) if goal.status not in (None, "passed", "dropped") else ""
        if not (found := session and latest(journal, session)) or not (loop := (state := found[1]).branch.goal):
            return goal
        worktree = worktree_of(home, session)
        if not results.has_gone_on(goal, state, worktree.committed_goal if worktree else ""):
            return goal
        result = results.result_of(state, outcome(state), None, None)
        assert result.status != "tip_moved"
        goal = replace(
            goal, status=result.status, reason=loop.reason, usage=goal.usage | {loop.id: results.usage_of(loop)}
        )
        if loop.status != "passed":
            return goal
        return replace(goal, work=result, merge=None, branch=goal.branch or (worktree.branch if worktree else None))

    goals = tuple(map(as_it_stands, with_open_questions(journal, batch).goals))
    is_waiting = any(now.status == "passed" != was.status for was, now in zip(batch.goals, goals, strict=True))
    return replace(batch, goals=goals), is_waiting
