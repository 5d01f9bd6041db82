"""Counting crashes and stalls, to pace restarts and to know when they are of no use."""

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.structs import replace

DEATHS_WITHOUT_PROGRESS = 6


INTERRUPTIONS_WITHOUT_VERDICT = 50


def is_progress(event: Event) -> bool:
    """A bare reply is none: a check that kills Pi would come after one each time."""
    worked = isinstance(event, f.TurnEnded) and event.completed and event.tool_calls > 0
    return worked or isinstance(event, d.GauntletJudged | d.ContinuationSent)


class Setbacks(Struct, frozen=True):
    deaths: int = 0  # Since the last progress.
    interruptions: int = 0  # Crashes and stalls since a gauntlet run was judged: a harmless tool call can part them.

    def after(self, event: Event) -> "Setbacks":
        if isinstance(event, d.GauntletJudged):
            return Setbacks()
        if isinstance(event, d.WorkInterrupted):
            return replace(self, interruptions=self.interruptions + 1)
        return replace(self, deaths=0) if is_progress(event) else self

    def after_death(self) -> "Setbacks":
        return replace(self, deaths=self.deaths + 1)

    @property
    def reason_to_give_up(self) -> str | None:
        """Asked at an interruption, which is journaled only if the work goes on."""
        if self.deaths >= DEATHS_WITHOUT_PROGRESS:
            return f"Pi died {self.deaths} times with no progress"
        if self.interruptions + 1 >= INTERRUPTIONS_WITHOUT_VERDICT:
            return f"The work was interrupted {self.interruptions + 1} times without reaching the checks"
        return None

    @property
    def restart_delay_s(self) -> float:
        return max(0.25 * 2.0 ** (self.deaths - 1), min(self.interruptions / 4, 4))
