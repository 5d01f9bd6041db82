"""From the flags of `dogged run` to a plan. Anything wrong is refused here, before any request."""

import os
from collections.abc import Mapping, Sequence

from pi_dogged.cli.options import assignment
from pi_dogged.cli.output import BadInput
from pi_dogged.domain import grammar
from pi_dogged.domain.facts import Verb
from pi_dogged.domain.limits import MAX_CHECKS
from pi_dogged.domain.settings import Given, Settings, overlay

_OURS_TO_SET = ("--mode", "--print", "-p", "--continue", "-c", "--resume", "-r", "--session", "--session-id", "--fork")


def valid(verb: Verb, source: str, name: str = "", text: str = "") -> str:
    """Returns `text`, if the same command would be accepted inside Pi."""
    if not _is_unicode(name + text):
        raise BadInput(f"{source}: this is not UTF-8")
    if (command := grammar.validated(verb, "runner", name, text)).verb == "invalid":
        raise BadInput(f"{source}: {command.text.removeprefix('Refused: ')}")
    return text


def checks_from(flags: Sequence[str]) -> dict[str, str]:
    checks: dict[str, str] = {}
    if len(flags) > MAX_CHECKS:
        raise BadInput(f"--check: a gauntlet holds at most {MAX_CHECKS} checks")
    for flag in flags:
        name, equals, command = flag.partition("=")
        # A space before the "=" means that a bare command was given, such as `make CC=gcc`.
        if not equals or len(name.split()) > 1:
            raise BadInput(f'--check takes NAME=COMMAND, such as tests="npm test", not {flag[:80]!r}')
        if (name := name.strip()) in checks:
            raise BadInput(f'--check: the name "{name}" is given twice')
        checks[name] = valid("gauntlet add", "--check", name, command.strip())
    return checks


def settings_from(flags: Mapping[str, tuple[str, str | None]], assignments: Sequence[str]) -> dict[str, str]:
    """`flags` has each flag's setting and value."""
    given = [*map(assignment, assignments)]
    given += (Given(flag, key, value, True) for flag, (key, value) in flags.items() if value is not None)
    if problems := overlay(Settings(), given)[1]:
        raise BadInput("\n".join(problems))
    return {item.key: str(item.value) for item in given}


def pi_arguments_from(arguments: Sequence[str]) -> tuple[str, ...]:
    """Also follows Pi into another agent folder, where the journal then is."""
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        option, _, value = argument.partition("=")
        if option in _OURS_TO_SET:
            raise BadInput(f"{option} cannot be passed to Pi: dogged run sets its mode and session. See --resume.")
        if option == "--agent-dir":
            os.environ["PI_CODING_AGENT_DIR"] = value or following
    return tuple(arguments)


def _is_unicode(text: str) -> bool:
    return text.encode(errors="ignore").decode() == text
