"""Which files `restore` means, and whether it may go ahead.

A restore is started, previewed, confirmed and carried out. The preview saves the present files and finds those
that someone edited after the loop ended. If there are any and a person is at a terminal, they are asked first.
"""

from math import inf

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.events.branch import Goal, Verdict
from pi_dogged.domain.inputs import restore_request
from pi_dogged.domain.inputs.restore_request import RestoreRequest
from pi_dogged.domain.rules import checkpoints
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text import restores

_BUSY = "Files cannot be restored while work is going on. Use /goal pause first."


def start(state: State, text: str) -> Decision:
    if not (request := restore_request.parse(text)):
        return d.CommandRefused(restore_request.USAGE)
    if state.live_goal or not state.agent.is_idle or state.active_gauntlet or state.restoring:
        return d.CommandRefused(_BUSY)
    history = state.restore_history
    goal = state.branch.goal if request.goal is None else history.goal
    if request.which in ("undo", "redo"):
        chosen = _step(history, request)
    elif goal:
        chosen = _checkpoint(goal, history, request)
    elif request.goal is not None and history.goals:
        chosen = f"There is no goal {request.goal}. {restores.goal_list(history.goals)}"
    else:
        chosen = f"There is no goal, so there are no checkpoints. {_other_goals(history, least=1)}"
    if isinstance(chosen, str):
        return d.CommandRefused(chosen.strip())
    known = (*chosen.known, *history.restored, *(_last_files(goal) if goal else ()))
    return replace(chosen, known=known, loop_ended=history.loop_ended, dry_run=request.dry_run, yes=request.yes)


def react(state: State, fact: Fact) -> list[Decision]:
    if not (restoring := state.restoring):
        return []
    match fact:
        case f.RestorePreviewed() if fact.edited and _has_terminal(state) and not restoring.started.yes:
            return [d.QuestionAsked(f.CommandReceived("goal restore"), restores.question(fact))]
        case f.QuestionAnswered(command=f.CommandReceived(verb="goal restore"), approved=False):
            return [d.RestoreCancelled("you did not agree")]
        case f.RestorePreviewed() | f.QuestionAnswered(command=f.CommandReceived(verb="goal restore")):
            is_at_work = not state.agent.is_idle or state.active_gauntlet
            return [d.RestoreCancelled("work began meanwhile") if is_at_work else d.RestoreConfirmed()]
    return []


def best_verdict(goal: Goal) -> Verdict | None:
    """No shortcut taken, then the most checks passing, then the fewest failing tests, then the latest."""
    kept = [verdict for verdict in goal.verdicts if verdict.tree]
    return max(reversed(kept), key=_merit, default=None)


def _merit(verdict: Verdict) -> tuple[bool, int, float]:
    failing = inf if verdict.failing_tests is None else verdict.failing_tests
    return not verdict.tampered and not verdict.rejected, len(verdict.passing), -failing


def _has_terminal(state: State) -> bool:
    """A client of RPC may be a script, which would never answer."""
    return state.host.can_ask and state.host.mode in ("tui", "cli")


def _step(history: f.RestoresLookedUp, request: RestoreRequest) -> d.RestoreStarted | str:
    known = (history.last_placed,) if history.last_placed else ()
    # With nothing further back, a lone undo is itself undone.
    if history.redo and (request.which == "redo" or (not history.undo and len(history.redo) == 1)):
        files = history.redo[-1]
        return d.RestoreStarted(files.tree, "the files from before the last undo", files.store, "redo", known)
    if request.which == "redo":
        return "There is no undo to redo."
    if history.undo:
        files = history.undo[-1]
        return d.RestoreStarted(files.tree, "the files from before the last restore", files.store, "undo", known)
    return "Every restore has been undone. Redo goes forward again." if history.redo else "There is no restore to undo."


def _checkpoint(goal: Goal, history: f.RestoresLookedUp, request: RestoreRequest) -> d.RestoreStarted | str:
    others = _other_goals(history, least=2) if request.goal is None else ""
    best = best_verdict(goal)
    if request.which == "best" and not best and checkpoints.trees(goal):
        return f"No iteration has been judged yet. Checkpoint 0 has the starting files. {others}"
    number = int(request.which) if request.which != "best" else best.number if best else 0
    try:
        tree = best.tree if request.which == "best" and best and best.tree else checkpoints.tree(goal, number)
    except checkpoints.NoCheckpointError as error:
        return f"{error} {others}"
    return d.RestoreStarted(tree, restores.label(goal, number, request.goal), goal.id)


def _other_goals(history: f.RestoresLookedUp, least: int) -> str:
    return restores.goal_list(history.goals) if len(history.goals) >= least else ""


def _last_files(goal: Goal) -> list[str]:
    """As the loop left them, for all we know."""
    trees = [goal.starting_files.tree] if goal.starting_files else []
    trees += (tree for verdict in goal.verdicts for tree in (verdict.tree, verdict.tree_after))
    return [tree for tree in trees if tree][-1:]
