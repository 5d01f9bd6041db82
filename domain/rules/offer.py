"""Where a branch gets checks that nobody typed: the project's seed, or else an offer of those that it seems to have."""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.shell.tools import runs_tests
from pi_dogged.domain.state.model import State


def seeded(state: State, fact: Fact) -> list[Decision]:
    if not isinstance(fact, f.SeedRead) or state.branch.has_state:
        return []
    # Half a seed would let a goal pass without a check that the project asks for.
    usable = not fact.broken and (fact.checks or fact.protect or fact.editable)
    return [d.SeedLoaded(fact.checks, fact.protect, fact.editable)] if usable else []


def is_wanted(state: State, command: f.CommandReceived) -> bool:
    return command.verb == "goal start" and command.by == "user" and not state.branch.checks


def ask(state: State, command: f.CommandReceived, refusal: str) -> list[Decision]:
    if not state.discovered:
        return [d.CommandRefused(refusal)]
    if not state.host.can_ask:
        found = f"Found in this project:{_lines(state.discovered)}\nTo use what works of it, run: dogged init"
        return [d.CommandRefused(f"{refusal}\n{found}")]
    offered = _offered(state)
    rest = "\n`dogged init` tries the lint and type checks too." if offered != state.discovered else ""
    return [
        d.QuestionAsked(command, f"There are no checks. Use these, which will run unattended?{_lines(offered)}{rest}")
    ]


def accepted(state: State) -> list[Decision]:
    return [d.CheckAdded(check) for check in _offered(state) if not state.branch.check(check.name)]


def _offered(state: State) -> tuple[Check, ...]:
    """Nothing may be tried before the user agrees, and a lint check that already fails would hold the goal up."""
    return tuple(check for check in state.discovered if runs_tests(check.command)) or state.discovered


def _lines(checks: tuple[Check, ...]) -> str:
    return "".join(f"\n  {check.name}: {check.shown_command}" for check in checks)
