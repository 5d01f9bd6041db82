"""What a session was doing when: the agent's work, the checks, outages, and the moments between them."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event, Record

Activity = Literal["work", "checks", "outage"]
MomentKind = Literal["goal", "passed", "ended", "paused", "crash", "restart", "switch", "branch"]


class Span(Struct):
    activity: Activity
    start: float
    end: float
    errors: list[d.ErrorClassified] = []  # Of an outage.

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Moment(Struct, frozen=True):
    kind: MomentKind
    record: Record


class Timeline(Struct, frozen=True):
    spans: list[Span]  # By their start. Those of two processes, or of checks run on request, can overlap.
    moments: list[Moment]

    def of(self, activity: Activity) -> list[Span]:
        return [span for span in self.spans if span.activity == activity]

    def seconds(self, *activities: Activity) -> float:
        """For how long at least one of them went on."""
        return sum(end - start for start, end in self.covered(*activities))

    @property
    def seconds_in_model(self) -> float:
        """Checks that it asks for run inside its turn."""
        return self.seconds("work", "checks") - self.seconds("checks")

    def covered(self, *activities: Activity) -> list[tuple[float, float]]:
        return joined((span.start, span.end) for span in self.spans if span.activity in activities)


def timeline(records: Iterable[Record]) -> Timeline:
    streams: dict[str, _Stream] = {}
    moments = []
    for record in records:
        if record.stream not in streams:
            streams[record.stream] = _Stream()
        streams[record.stream].follow(record.event, record.time)
        if kind := _moment_kind(record.event):
            moments.append(Moment(kind, record))
    spans = [span for stream in streams.values() for span in stream.spans if span.seconds > 0 or span.errors]
    return Timeline(sorted(spans, key=lambda span: span.start), sorted(moments, key=lambda each: each.record.time))


def joined(intervals: Iterable[tuple[float, float]], within: float = 0) -> list[tuple[float, float]]:
    """In order, with those that overlap or are at most `within` apart made one."""
    found: list[tuple[float, float]] = []
    for start, end in sorted(intervals):
        if found and start - found[-1][1] <= within:
            found[-1] = (found[-1][0], max(found[-1][1], end))
        else:
            found.append((start, end))
    return found


class _Stream:
    """Goes by turns, not by runs: a wait is held inside a run, and an imported session has no runs.

    As in the summary, an outage lasts from a failed turn's start until the next turn, or the run's end.
    """

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self._open: dict[Activity, Span] = {}
        self._last_outage: Span | None = None
        self._turn_start: float | None = None
        self._in_turn = False

    def follow(self, event: Event, time: float) -> None:
        for span in self._open.values():
            if span.activity != "work" or self._in_turn:
                span.end = max(span.end, time)
        match event:
            case f.TurnStarted():
                self._close("outage")
                self._turn_start, self._in_turn = time, True
                self._begin("work", time)
            case d.ReviewRequested():
                self._close("outage")
                self._turn_start = time
            case f.TurnEnded():
                self._end_turn(event)
            case d.ErrorClassified():
                self._fail(event, time)
            case f.PromptReceived() if not self._in_turn:
                self._close("work")
            case d.GauntletStarted() | d.BaselineStarted():
                self._begin("checks", time)
            case d.GauntletFinished() | d.GauntletCancelled() | d.BaselineFinished() | d.BaselineCancelled():
                self._close("checks")
            case f.AgentSettled():
                self._close("work", "outage")
            case f.SessionClosed() | f.BranchEntered():
                self._close("work", "outage", "checks")

    def _end_turn(self, turn: f.TurnEnded) -> None:
        self._in_turn = False
        if turn.failed and (work := self._open.get("work")) and self._turn_start is not None:
            work.end = self._turn_start
        if not (turn.completed and turn.tool_calls):
            self._close("work")

    def _fail(self, error: d.ErrorClassified, time: float) -> None:
        start = time if self._turn_start is None else self._turn_start
        self._turn_start = None
        if self._last_outage and self._last_outage.end == start:  # The retry failed too.
            self._open["outage"] = self._last_outage
        outage = self._last_outage = self._begin("outage", start)
        outage.end = max(outage.end, time)
        outage.errors.append(error)

    def _begin(self, activity: Activity, time: float) -> Span:
        if activity not in self._open:
            self.spans.append(Span(activity, time, time))
        span = self._open.setdefault(activity, self.spans[-1])
        span.end = max(span.end, time)
        return span

    def _close(self, *activities: Activity) -> None:
        for activity in activities:
            self._open.pop(activity, None)
        self._in_turn = self._in_turn and "work" in self._open


def _moment_kind(event: Event) -> MomentKind | None:
    match event:
        case d.GoalStarted() | d.GoalResumed():
            return "goal"
        case d.GoalEnded():
            return "passed" if event.status == "passed" else "ended"
        case d.GoalPaused():
            return "paused"
        case f.SessionClosed(reason="died") | f.FeederReplaced():
            return "crash"
        case d.WorkInterrupted():
            return "restart"
        case d.ModelSwitched():
            return "switch"
        case f.BranchEntered(reason="tree"):
            return "branch"
    return None
