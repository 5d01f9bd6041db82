"""Finding a branch's state: in the journal where Pi's entries point to it, else in those entries."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from pi_dogged.domain import adoption, checkpoint
from pi_dogged.domain.adoption import Mark
from pi_dogged.domain.events import Place
from pi_dogged.domain.facts import BranchEntered
from pi_dogged.infra.journal.store import Journal


class SpendSinceMark(Struct, frozen=True):
    tokens: int = 0
    cost: float = 0
    seconds: float = 0


def restore(
    journal: Journal, entering: BranchEntered, marks: Sequence[Mark], since_last: SpendSinceMark
) -> BranchEntered:
    """Complete `entering` from our entries on the branch, and what Pi's own show was spent after the last."""
    if not marks:
        return entering
    if base := journal_place(journal, marks[-1]):
        entered = replace(entering, branch=journal.state_at(base).branch, base=base)
    else:
        branch, problem = adoption.adopt_all(marks)
        origin = "dogged" if marks[-1].type == checkpoint.ENTRY_TYPE else "pi-gauntlet"
        entered = replace(entering, branch=branch, adopted_from=origin, problem=problem)
    if (goal := entered.branch.goal) and goal.status == "running":
        tokens, cost = goal.tokens + since_last.tokens, round(goal.cost + since_last.cost, 9)
        goal = replace(goal, tokens=tokens, cost=cost, seconds=round(goal.seconds + since_last.seconds, 3))
        return replace(entered, branch=replace(entered.branch, goal=goal))
    return entered


def journal_place(journal: Journal, mark: Mark) -> Place | None:
    """Where one of our entries points, if this journal has that."""
    if mark.type == checkpoint.ENTRY_TYPE:
        with suppress(adoption.UnreadableMarkError):
            place = adoption.as_checkpoint(mark).at
            return place if 0 < place.version <= journal.head(place.stream).version else None
    return None
