"""What the extension shows and knows between facts."""

from msgspec import Struct

from pi_dogged.domain.outputs.holds import held_facts
from pi_dogged.domain.outputs.replies import Said, due_messages
from pi_dogged.domain.rules import review
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.state.agent import Idle, Stopped
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.status import countdown, widget


class ReviewDue(Struct, frozen=True):
    id: str
    model: str


class View(Struct, frozen=True):
    widget: list[str] | None
    status: str | None
    completions: dict[str, list[str]]
    exit_code: int | None
    held_facts: list[str]
    waiting: bool  # Pi is held just before a request.
    head_start: bool  # The model's tools must not run yet, even if we go.
    wants_digests: bool  # Of tool calls and their results, by which repeats are told.
    escapable: bool  # There is work to cancel where Pi gives us no abort signal.
    # The reasons for a compaction after which we would continue the run. Esc cancels only the compaction.
    continued_compactions: list[str]
    messages: list[Said]  # They go with the next request.
    review: ReviewDue | None  # The extension makes this request, and cancels any other.
    sandbox: str | None = None  # Its address. The feeder fills it in.


def view(state: State, now: float) -> View:
    lines, stage = widget(state, now), review.open_request(state)
    return View(
        widget=lines and [plain(line) for line in lines],
        status=plain(countdown(state.wait, now)) if state.wait else None,
        completions=completions(state),
        exit_code=state.exit_code,
        messages=due_messages(state),
        held_facts=held_facts(state),
        waiting=bool(state.wait or state.active_baseline),
        head_start=state.head_start,
        wants_digests=bool(state.live_goal),
        review=ReviewDue(stage.request.id, stage.request.model) if stage else None,
        escapable=isinstance(state.agent.phase, Idle | Stopped)
        and bool(state.active_gauntlet or state.agent.brief_due),
        continued_compactions=["overflow", "threshold"] if state.live_goal else ["overflow"],
    )


def completions(state: State) -> dict[str, list[str]]:
    """Whole argument lines for each command. One that ends in a space expects more."""
    names = [check.name for check in state.branch.checks]
    verdicts = state.branch.goal.verdicts if state.branch.goal else ()
    checkpoints = dict.fromkeys(f"restore {verdict.number}" for verdict in verdicts if verdict.tree)
    return {
        "watchdog": ["on", "off", "now"],
        "gauntlet": [
            "add ",
            "run",
            *(f"{verb} {name}" for verb in ("log", "rm") for name in names),
            "protect ",
            *(f"unprotect {glob}" for glob in state.branch.protect),
        ],
        "goal": ["status", "stop", "pause", "resume", "diff", "restore", *checkpoints, "restore undo", "restore redo"],
    }
