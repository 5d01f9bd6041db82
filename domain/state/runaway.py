"""The signs of a turn that will not end by itself, gathered since the last verdict."""

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.structs import replace

LONGEST_CYCLE = 10
WAITING_CALL_MS = 10_000  # A call that takes longer is waiting for something, which is no loop.


class Runaway(Struct, frozen=True):
    repeats: dict[str, int] = {}  # The latest distinct calls with their results: how often each came since a new one.
    interrupted: bool = False
    timeouts: int = 0

    @property
    def most_repeats(self) -> int:
        return max(self.repeats.values(), default=0)


def evolve_runaway(runaway: Runaway, event: Event) -> Runaway:
    match event:
        case f.ToolFinished(digest=digest) if digest and event.duration_ms <= WAITING_CALL_MS:
            if digest in runaway.repeats:
                return replace(runaway, repeats=runaway.repeats | {digest: runaway.repeats[digest] + 1})
            return replace(runaway, repeats=dict.fromkeys([*runaway.repeats, digest][-LONGEST_CYCLE:], 1))
        case f.ToolFinished() | f.PromptReceived(by_user=True):
            return replace(runaway, repeats={})
        case d.RepeatsInterrupted():
            return replace(runaway, interrupted=True)
        case d.ToolTimedOut():
            return replace(runaway, timeouts=runaway.timeouts + 1)
        case d.GauntletJudged() | d.GoalStarted() | d.GoalResumed():
            return Runaway()
    return runaway
