"""What a batch is told of a run: one of its own tasks, or one that went on outside it."""

from collections.abc import Iterator

from pi_dogged.domain.batch import results
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.structs import replace
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.lookups import latest
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.worktrees import worktrees
from pi_dogged.infra.worktrees.worktrees import Worktree
from pi_dogged.runner.outcome import RunOutcome, outcome_of
from pi_dogged.runner.supervisor import Supervised


def result_of_run(outcome: RunOutcome, worktree: Worktree) -> b.TaskResult:
    told = outcome.as_json() | {"worktree": worktree.path}
    result = results.result_of(outcome.state, told, outcome.failure, outcome.cancelled)
    commit = worktree.commit if result.status == "passed" else None
    return replace(result, commit=commit, base=worktree.parents[0], tip=worktree.tip)


def answers(home: Home, journal: Journal, batch: Batch) -> Iterator[b.GoalAnswered]:
    """For the goals whose sessions have gone on since the batch let go of them. A team's are on its workers."""
    for place, goal in enumerate(() if batch.source.remote else batch.goals):
        session = results.open_session(goal)
        found, worktree = session and latest(journal, session), worktrees.load(home, session)
        if (
            found
            and worktree
            and not results.is_in_hand(batch, goal)
            and results.has_gone_on(goal, found[1], worktree.committed_goal if worktree.commit else "")
        ):
            result = result_of_run(outcome_of(journal, home, Supervised(found[1]), {}), worktree)
            yield b.GoalAnswered(place, replace(result, branch=worktree.branch), is_merge=bool(worktree.merging))
