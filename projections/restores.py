"""A session's goals and restores. They are read from all its streams, since the files belong to no branch."""

from collections.abc import Iterable

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.branch import Goal, RestoreStep, SavedFiles
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.units import shorten
from pi_dogged.projections.branches import with_states

_WORK = (d.GoalStarted, d.GoalResumed, d.WorkInterrupted, d.ContinuationSent, d.GauntletJudged)
_RESTORES = (d.RestoreStarted, f.RestorePreviewed, d.RestoreConfirmed, d.RestoreCancelled, f.FilesRestored)
TAGS = tuple(kind.tag() for kind in (*_WORK, *_RESTORES, f.BranchEntered, f.FilesPinned, d.GoalPaused, d.GoalEnded))


class _Move(Struct):
    step: RestoreStep
    placed: str
    saved: SavedFiles | None


def look_up(records: Iterable[Record], present: Goal | None, goal_number: int | None) -> f.RestoresLookedUp:
    """`records` are a session's, in order. Those with `TAGS` are enough."""
    goals, moves = _Goals(), _Moves()
    for record, state in with_states(records):
        goals.take(record, state)
        moves.take(record, state)
    asked = dict(enumerate(goals.by_id.values(), start=1)).get(goal_number or 0)
    meant = asked or present
    return replace(
        moves.history(),
        goals=tuple(shorten(goal.text, 40) for goal in goals.by_id.values()),
        goal=asked,
        loop_ended=goals.ended.get(meant.id, 0) if meant else 0,
    )


class _Goals:
    def __init__(self) -> None:
        self.by_id: dict[str, Goal] = {}
        self.ended: dict[str, float] = {}  # When each was last worked on.
        self._working: dict[str, str] = {}  # By stream. A loop that is paused on opening had ended long before.
        self._judged: dict[str, float] = {}

    def take(self, record: Record, state: State) -> None:
        event, goal = record.event, state.branch.goal
        if isinstance(event, f.BranchEntered):
            self._working.pop(record.stream, None)
        elif isinstance(event, d.GoalPaused | d.GoalEnded | d.GoalStarted):
            # After an ending on a verdict, whatever differs from its checkpoint came later.
            worked_on = self._working.pop(record.stream, None)
            if worked_on:
                self.ended[worked_on] = 0 if self._judged.get(worked_on) == record.time else record.time
        if goal:
            self.by_id[goal.id] = goal
        if state.live_goal and isinstance(event, _WORK):
            self._working[record.stream], self.ended[state.live_goal.id] = state.live_goal.id, record.time
            if isinstance(event, d.GauntletJudged):
                self._judged[state.live_goal.id] = record.time


class _Moves:
    def __init__(self) -> None:
        self._moves: list[_Move] = []
        self._started: dict[str, d.RestoreStarted] = {}
        self._unfinished: dict[str, _Move] = {}

    def take(self, record: Record, state: State) -> None:
        event, goal = record.event, state.branch.goal
        match event:
            case f.BranchEntered() if goal and goal.undo and not self._moves:  # From the session that was forked.
                self._moves.append(_Move("restore", "", SavedFiles(goal.id, goal.undo)))
            case d.RestoreStarted():
                self._started[record.stream] = replace(event, store=event.store or (goal.id if goal else ""))
                self._unfinished.pop(record.stream, None)
            case d.RestoreConfirmed() if state.restoring and state.restoring.preview:
                self._move(record.stream, state.restoring.preview.saved)
            case f.FilesRestored():
                move = self._move(record.stream, event.saved)
                move.step = move.step if event.problem else self._started[record.stream].step

    def _move(self, stream: str, saved: str | None) -> _Move:
        """Until it is known to be complete it counts as a plain restore, which takes nothing off either list."""
        started = self._started[stream]
        if stream not in self._unfinished:
            self._unfinished[stream] = _Move("restore", started.tree, None)
            self._moves.append(self._unfinished[stream])
        self._unfinished[stream].saved = SavedFiles(started.store, saved) if saved else None
        return self._unfinished[stream]

    def history(self) -> f.RestoresLookedUp:
        undo, redo, restored, last_placed = list[SavedFiles](), list[SavedFiles](), dict[str, None](), None
        for move in self._moves:
            if not move.saved:  # It failed before it touched a file.
                continue
            last_placed = move.placed
            match move.step:
                case "undo":
                    undo, redo = undo[:-1], [*redo, move.saved]
                case "redo":
                    undo, redo = [*undo, move.saved], redo[:-1]
                case "restore":
                    # An editor would forget what could be redone. We forget only what is a checkpoint anyway.
                    undo, redo = [*undo, move.saved], [files for files in redo if files.tree not in restored]
                    restored[move.placed] = None
        return f.RestoresLookedUp(tuple(undo), tuple(redo), tuple(filter(None, restored)), last_placed)
