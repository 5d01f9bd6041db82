"""What changes in the feeder of a Pi that `dogged run` started."""

from collections.abc import Iterator

from msgspec import Struct

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Place
from pi_dogged.domain.events.branch import Branch
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace

VARIABLE = "DOGGED_RUN"


class FeederOptions(Struct, frozen=True):
    """They travel in the environment, and name their session because subagents inherit it."""

    session: str
    flags: dict[str, str] = {}
    own_checks: bool = False  # They replace the seed's.
    restart: bool = False  # The runner has replaced a Pi of its own.
    given_seed: f.SeedRead | None = None  # These four are as in the `Plan`.
    project: str = ""
    batch: str = ""
    batch_budget: f.BatchBudgetNoted | None = None

    def entered(self, by_pi: f.BranchEntered, place: Place, last: State) -> f.BranchEntered:
        """If the runner had the session last, the journal knows at least as much as Pi's file does."""
        if by_pi.reason != "startup" or not last.host.supervised:
            return by_pi
        reason = "restart" if self.restart else by_pi.reason
        return replace(by_pi, reason=reason, base=place, branch=last.branch, adopted_from=None, problem=None)

    def seed(self, read: f.SeedRead, branch: Branch) -> f.SeedRead | None:
        if (self.restart or self.given_seed) and branch.has_state:
            return None
        return replace(read, checks=()) if self.own_checks and not self.given_seed else read


def unjournaled_spend(journaled: Branch, by_pi: Branch) -> Iterator[f.UsageNoted]:
    """A turn is journaled at its end, so one that a crash cut short shows only in Pi's entries."""
    ours, theirs = journaled.goal, by_pi.goal
    if ours and theirs and theirs.id == ours.id and theirs.tokens > ours.tokens:
        yield f.UsageNoted(theirs.tokens - ours.tokens, max(0, round(theirs.cost - ours.cost, 9)), late=True)
