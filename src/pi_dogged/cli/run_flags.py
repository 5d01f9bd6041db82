"""From the flags of `dogged run` to a plan. Anything wrong is refused here, before any request."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from pi_dogged.cli.journal_access import find_session
from pi_dogged.cli.options import assignment
from pi_dogged.cli.output import BadInput
from pi_dogged.domain.config.limits import MAX_CHECKS
from pi_dogged.domain.config.settings import Given, Settings, overlay
from pi_dogged.domain.events.facts import Verb
from pi_dogged.domain.inputs import command_parser
from pi_dogged.domain.state.model import State
from pi_dogged.domain.supervision import plan as supervision
from pi_dogged.domain.supervision.pi_arguments import AGENT_DIR_OPTION
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.store import Journal
from pi_dogged.runner import stored_plans

_OURS_TO_SET = ("--mode", "--print", "-p", "--continue", "-c", "--resume", "-r", "--session", "--session-id", "--fork")
LATEST = "\0"


def valid(verb: Verb, source: str, name: str = "", text: str = "") -> str:
    """Returns `text`, if the same command would be accepted inside Pi."""
    utf8(name + text, source)
    if (command := command_parser.validated(verb, "runner", name, text)).verb == "invalid":
        raise BadInput(f"{source}: {command.text.removeprefix('Refused: ')}")
    return text


def checks_from(flags: Sequence[str]) -> dict[str, str]:
    checks: dict[str, str] = {}
    if len(flags) > MAX_CHECKS:
        raise BadInput(f"--check: a goal can have at most {MAX_CHECKS} checks")
    for flag in flags:
        try:
            name, command = command_parser.named_check(utf8(flag, "--check"), "--check")
        except command_parser.BadCheckError as error:
            raise BadInput(str(error)) from None
        if name in checks:
            raise BadInput(f'--check: the name "{name}" is given twice')
        checks[name] = command
    return checks


def settings_from(flags: Mapping[str, tuple[str, str | None]], assignments: Sequence[str]) -> dict[str, str]:
    """`flags` has each flag's setting and value."""
    given = [assignment(utf8(text, "--set")) for text in assignments]
    given += (Given(flag, key, value, True) for flag, (key, value) in flags.items() if value is not None)
    if problems := overlay(Settings(), given)[1]:
        raise BadInput("\n".join(problems))
    return {item.key: str(item.value) for item in given}


def pi_arguments_from(arguments: Sequence[str]) -> tuple[str, ...]:
    """An agent folder is made absolute, so that a resume finds it from anywhere."""
    passed: list[str] = []
    remaining = (utf8(argument, "An argument for Pi") for argument in arguments)
    for argument in remaining:
        option, _, value = argument.partition("=")
        if option in _OURS_TO_SET:
            raise BadInput(f"{option} cannot be passed to Pi: dogged run sets its mode and session. See --resume.")
        if option == AGENT_DIR_OPTION and (folder := value or next(remaining, "")):
            passed += [option, str(Path(folder).expanduser().absolute())]
        else:
            passed.append(argument)
    return tuple(passed)


def utf8(text: str, source: str) -> str:
    if text.encode(errors="ignore").decode() != text:
        raise BadInput(f"{source}: this is not UTF-8")
    return text


def milliseconds(seconds: float | None) -> str | None:
    return None if seconds is None else str(round(seconds * 1000))


def choose(home: Home, journal: Journal, resume: str | None, given: Plan, stall: float | None) -> tuple[State, Plan]:
    """The session as it stands, which is a bare state for a new one, and what to do there."""
    if resume is None:
        return State(session=str(uuid.uuid4())), given
    with Index(journal) as index:
        if resume == LATEST:
            state = index.state(stored_plans.latest_resumable(home, index, given.cwd) or find_session(index, None))
        elif home.runner_plan(resume).exists() and not index.session(resume):  # Pi never got to open it.
            state = State(session=resume)
        else:
            state = index.state(find_session(index, resume))
    plan = supervision.resumed(stored_plans.load(home, state.session), given, stall, state)
    if plan.goal is None and not state.branch.goal:
        raise BadInput(f"Session {state.session} has no goal to resume. Give one as GOAL.")
    if plan.say and (plan.goal is not None or state.status == "passed"):
        raise BadInput(f"Session {state.session} has no unfinished goal for --say to go to. Put the words in a GOAL.")
    return state, plan
