"""What Pi is doing right now. It holds only in this process, on this branch.

Three things move independently, and each is a union of the cases that can occur:

    phase   Idle → Working → Ended → Stopped → Idle
                      ↑        │ Pi retries  │ we send a report, or wait
                      └────────┴─ Continuing ┘
    turn    None → TurnRunning → TurnOver → TurnFailed
    brief   None → BriefDue → BriefSent → None
"""

from typing import Literal

from msgspec import Struct

from pi_dogged.domain.events.decisions import ErrorClassified

OWN_TOOL = "gauntlet"


class Idle(Struct, frozen=True, tag=True):
    error_hidden: bool = False  # See `Continuing`: the run settled without going on.


class Busy(Struct, frozen=True, tag=True):
    """What the phases of a run share."""

    queued: bool = False  # A message waits, so another turn follows.
    aborting: bool = False


class Working(Busy, frozen=True):
    pass


class Ended(Busy, frozen=True):
    """The last turn is over. Pi may yet retry, compact or take a queued message."""


class Stopped(Busy, frozen=True):
    """Pi settles unless we continue it."""


class Continuing(Busy, frozen=True):
    error_hidden: bool = False  # A wait took the failed reply out of Pi's context.


Phase = Idle | Working | Ended | Stopped | Continuing


class TurnRunning(Struct, frozen=True, tag=True):
    model: str
    started: float
    for_goal: bool  # The loop was live when it began.
    tools: tuple[str, ...] = ()  # Running now.
    tools_since: float = 0  # When one last started or finished, less any time that the machine slept.
    overdue: bool = False  # The user has been warned of how long they take.


class TurnOver(Struct, frozen=True, tag=True):
    model: str
    started: float
    final: bool  # A complete reply that called no tool.
    cut_off: bool = False  # By the limit on its length.


class TurnFailed(Struct, frozen=True, tag=True):
    error: ErrorClassified
    time: float


Turn = TurnRunning | TurnOver | TurnFailed


class BriefDue(Struct, frozen=True, tag=True):
    interruption: str | None = None
    earlier_unread: bool = False  # The brief of the goal before is still on its way.


class BriefSent(Struct, frozen=True, tag=True):
    """It is on its way, and no turn has begun since."""


Brief = BriefDue | BriefSent


Price = Literal["known", "missing", "warned"]


class Agent(Struct, frozen=True):
    leaf: str | None = None
    model: str = ""
    answered: bool = False  # The branch has a complete reply.
    phase: Phase = Idle()
    turn: Turn | None = None
    brief: Brief | None = None
    price: Price = "known"
    thinking: str = ""  # As of the last error.
    compaction_failed: bool = False  # Since the last turn began.
    has_dialog: bool = False  # It is showing a question of ours.
    tools_used: bool = False

    @property
    def is_idle(self) -> bool:
        return isinstance(self.phase, Idle)

    @property
    def has_ended(self) -> bool:
        """The run's turns are over, and it has neither settled nor been continued."""
        return isinstance(self.phase, Ended | Stopped)

    @property
    def will_request(self) -> bool:
        """Left alone, Pi goes on to ask the model."""
        return isinstance(self.phase, Working | Continuing) or self.brief_unread

    @property
    def queued(self) -> bool:
        return isinstance(self.phase, Busy) and self.phase.queued

    @property
    def aborting(self) -> bool:
        return isinstance(self.phase, Busy) and self.phase.aborting

    @property
    def error_hidden(self) -> bool:
        return isinstance(self.phase, Idle | Continuing) and self.phase.error_hidden

    @property
    def failure(self) -> ErrorClassified | None:
        return self.turn.error if isinstance(self.turn, TurnFailed) else None

    @property
    def turn_model(self) -> str:
        return self.turn.model if isinstance(self.turn, TurnRunning | TurnOver) else ""

    @property
    def tools(self) -> tuple[str, ...]:
        return self.turn.tools if isinstance(self.turn, TurnRunning) else ()

    @property
    def brief_due(self) -> bool:
        return isinstance(self.brief, BriefDue)

    @property
    def brief_unread(self) -> bool:
        return self.brief.earlier_unread if isinstance(self.brief, BriefDue) else self.brief is not None
