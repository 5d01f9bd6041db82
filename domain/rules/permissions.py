"""What the model may not do by itself: move the goalposts, or be first to run a stranger's commands."""

from pi_dogged.domain.config.settings import WATCHDOG_FIELDS, Settings
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Fact
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.units import shorten

ANSWER_TIMEOUT_MS = 60_000


def is_locked(state: State) -> bool:
    """From a loop's start until the user speaks after its end, or the model could stop and start anew."""
    return bool(state.open_goal or (state.branch.goal and state.floor != "user"))


def settings_in_force(state: State, stored: Settings, fact: Fact | None) -> Settings:
    """A running loop keeps the limits that it began or resumed with: the model can edit files too."""
    user_restarts = isinstance(fact, f.CommandReceived) and fact.verb == "goal start" and fact.by != "model"
    if not state.live_goal or user_restarts:
        return stored
    return replace(state.settings, **{field: getattr(stored, field) for field in WATCHDOG_FIELDS})


def question_for(state: State, command: f.CommandReceived) -> str | None:
    """What the user has to agree to before the model's command is carried out."""
    wishes = [wish for wish in (_moved_goalpost(state, command), _first_run(state, command)) if wish]
    return "\n".join([*(f"The model wants to {wish}" for wish in wishes), "No answer is a no."]) if wishes else None


def refusal(state: State, command: f.CommandReceived, *, asked: bool) -> str:
    why = "the user did not agree" if asked else "there is no user to ask"
    if _moved_goalpost(state, command):
        return (
            f"Refused: only the user may remove or replace a check, change the goal or restart its loop, and {why}. "
            "You may add checks, or stop the loop and explain why."
        )
    return (
        f"Refused: the checks come from the project's .pi/gauntlet.json and need the user's approval, and {why}. "
        "The user can run them with /gauntlet run or /goal, or start Pi with --approve."
    )


def _moved_goalpost(state: State, command: f.CommandReceived) -> str | None:
    if not is_locked(state):
        return None
    check = state.branch.check(command.name)
    match command.verb:
        case "gauntlet add" if check:
            return f"replace the check {check.name}:\n  now: {check.shown_command}\n  new: {mask(command.text)}"
        case "gauntlet rm" if check:
            return f"remove the check {check.name}:\n  {check.shown_command}"
        case "goal start":
            return f"start a new goal, with fresh iterations and budgets:\n  {shorten(command.text, 500)}"
    return None


def _first_run(state: State, command: f.CommandReceived) -> str | None:
    seeded = [check for check in state.branch.checks if check.needs_approval]
    if not seeded or command.verb not in ("goal start", "gauntlet run"):
        return None
    return "run the commands in this project's .pi/gauntlet.json:" + "".join(
        f"\n  {check.name}: {check.shown_command}" for check in seeded
    )
