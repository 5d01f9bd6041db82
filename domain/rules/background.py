"""A model that started a job and stopped to wait for it is not stuck. The loop waits too, before it judges.

Each job gets one wait, as long as a check may take. A model that is changing files is not waiting, so a
server that it left running delays nothing.
"""

from collections.abc import Iterator

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.model import State

_FIRST_LOOK_S, _SLOWEST_LOOK_S = 2, 60


def may_be_waiting(state: State, run: GauntletRun) -> bool:
    goal = state.live_goal
    if not (goal and run.judged and state.agent.tools_used) or run.all_pass:
        return False
    return bool(run.earlier_wait) or not goal.tool_called or _is_unchanged(goal, run)


def _is_unchanged(goal: Goal, run: GauntletRun) -> bool:
    if goal.verdicts:
        last = goal.verdicts[-1]
        return run.tree in (last.tree, last.tree_after) and last.has_other_files(run.other_files)
    start = goal.starting_files
    return bool(
        start and run.other_files is not None and (run.tree, run.other_files) == (start.tree, start.other_files)
    )


def look_every_s(run: GauntletRun) -> float:
    """A job that writes a log changes the files all the time, and must not keep the checks running."""
    return float(min(_FIRST_LOOK_S << min(run.reruns, 10), _SLOWEST_LOOK_S))


def next_step(state: State, run: GauntletRun) -> Decision | None:
    """For a run whose checks are over. With no step and no wait, it can finish."""
    if run.waiting:
        return d.BackgroundWaitExpired(run.waiting.jobs) if state.time >= run.waiting.until else None
    found = run.after.background if run.after else ()
    if not (jobs := tuple(job for job in found if job.group not in state.expired_jobs)):
        return None
    until = (
        run.earlier_wait.until if run.earlier_wait else round(state.time + state.settings.check_timeout_ms / 1000, 3)
    )
    return d.BackgroundWaitStarted(jobs, until) if until > state.time else d.BackgroundWaitExpired(jobs)


def react(state: State, fact: Fact) -> list[Decision]:
    waiting = state.gauntlet and state.gauntlet.waiting
    return [d.GauntletStarted(judged=True)] if isinstance(fact, f.BackgroundChanged) and waiting else []


def deadlines(state: State) -> Iterator[float]:
    if state.gauntlet and state.gauntlet.waiting:
        yield state.gauntlet.waiting.until
