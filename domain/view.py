"""What the extension shows and knows between facts."""

from msgspec import Struct

from pi_dogged.domain import facts as f
from pi_dogged.domain.events import Fact
from pi_dogged.domain.grammar import completions
from pi_dogged.domain.output.plain import plain
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.status import countdown, widget


class View(Struct, frozen=True):
    widget: list[str] | None
    status: str | None
    completions: dict[str, list[str]]
    exit_code: int | None
    awaited: list[str]  # The lifecycle facts that a rule may act on. Pi does not wait for the others.
    waiting: bool
    escapable: bool  # There is work to cancel where Pi gives us no abort signal.


def view(state: State, now: float) -> View:
    lines = widget(state, now)
    return View(
        widget=lines and [plain(line) for line in lines],
        status=plain(countdown(state.wait, now)) if state.wait else None,
        completions=completions(state),
        exit_code=state.exit_code,
        awaited=_awaited(state),
        waiting=bool(state.wait),
        escapable=state.run.phase in ("idle", "stopped") and bool(state.active_round or state.run.brief_due),
    )


def _awaited(state: State) -> list[str]:
    budgeted = state.settings.max_tokens or state.settings.max_cost_usd
    matters: dict[type[Fact], object] = {
        f.AgentStarted: state.wait,
        f.TurnEnded: state.live_goal and budgeted,
        f.AgentEnded: state.live_goal,
        f.AgentStopped: state.live_goal,
    }
    return [fact.tag() for fact, condition in matters.items() if condition]
