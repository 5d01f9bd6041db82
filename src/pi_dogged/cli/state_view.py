"""A state, for a person at a terminal."""

from pi_dogged.cli.output import COLOURS, local_time, say, table
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.checks import changed_files, mark, result_text
from pi_dogged.domain.text.evidence_line import evidence_line
from pi_dogged.domain.text.git_words import full_name_of
from pi_dogged.domain.text.next_steps import answer_command
from pi_dogged.domain.text.status import spend, wait_line
from pi_dogged.domain.text.units import duration, shorten


def show_state(state: State) -> None:
    goal = state.branch.goal
    say(f"Session    {state.session}, as of {local_time(state.time)}")
    say(f"Goal       {shorten(full_name_of(goal.text), 500) if goal else 'none'}")
    say(f"Status     {state.status}" + (f": {goal.reason}" if goal and goal.reason else ""), COLOURS.get(state.status))
    if state.question:
        say(f"Question   {state.question}")
        say(f"To answer  {answer_command(state)}")
    if goal:
        say(f"Iteration  {goal.iteration}/{state.settings.max_iterations}")
        say(f"Spend      {spend(state, goal)}")
        if line := evidence_line(state):
            say(f"Evidence   {line}")
        if goal.tests_changed:
            say(f"Tests      {changed_files(goal.tests_changed)}")
    if state.branch.protect:
        say(f"Protected  {', '.join(state.branch.protect)}")
    if state.wait:
        say(f"Watchdog   {wait_line(state.wait, state.time)}")
    if state.branch.checks:
        say()
        table(["Check", "Result", "Time>", "Command"], _check_rows(state))


def print_abandoned(session: str) -> None:
    say(f"The loop's Pi is gone in session {session}. To carry on: dogged run --resume {session}", "yellow")


def _check_rows(state: State) -> list[list[str]]:
    rows = []
    for check in state.branch.checks:
        result = state.branch.results.get(check.name)
        took = duration(result.duration_ms / 1000) if result else ""
        rows.append(
            [f"{mark(result)} {check.name}", result_text(state, result), took, shorten(check.shown_command, 100)]
        )
    return rows
