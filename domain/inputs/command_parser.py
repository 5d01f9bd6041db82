"""From what the user types, or the model passes to its tool, to a command."""

import re
import shlex
from collections.abc import Mapping
from typing import cast

from pi_dogged.domain.config.limits import (
    MAX_NAME,
    MAX_REASON,
    command_problem,
    goal_problem,
    name_problem,
    question_problem,
)
from pi_dogged.domain.events.base import Actor
from pi_dogged.domain.events.facts import CommandReceived, Verb
from pi_dogged.domain.files.globs import glob_problem
from pi_dogged.domain.inputs import restore_request
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.shell.commands import is_variable
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.units import shorten

GOAL_USAGE = "Usage: /goal [TEXT | status | stop | pause | resume | diff | restore [N | undo | redo]]"
_USAGE = {
    "watchdog": "Usage: /watchdog [on | off | now]",
    "gauntlet": "Usage: /gauntlet [add NAME COMMAND | rm NAME | run | log NAME | protect GLOB | unprotect GLOB]",
}
# fmt: off
COMMAND_WORDS = frozenset({
    "status", "stop", "pause", "resume", "restore", "diff", "help",
    "add", "rm", "list", "run", "log", "protect", "unprotect",
    "init",
    "install", "uninstall", "doctor", "demo", "sessions", "audit", "replay", "report", "totals", "explain-error",
    "import", "verify", "prune", "sync", "say", "batch", "worker", "serve", "reply", "drop", "pr", "judge",
})
# fmt: on
_TOOL_VERBS: dict[str, tuple[Verb, str]] = {
    "add_check": ("gauntlet add", "command"),
    "remove_check": ("gauntlet rm", ""),
    "start": ("goal start", "goal"),
    "stop": ("goal stop", "reason"),
    "ask": ("goal ask", "question"),
    "status": ("goal status", ""),
    "run": ("gauntlet run", ""),
}


def typed(command: str, arguments: str) -> CommandReceived:
    parsed = _parsed(command, arguments)
    return replace(parsed, name=command) if parsed.verb == "invalid" else parsed


def answer_in(goal: str) -> str:
    """`/goal resume TEXT` reads as a new goal. It is an answer only where there is a question."""
    word, rest = _split(goal)
    return rest if word.lower() == "resume" else ""


def _parsed(command: str, arguments: str) -> CommandReceived:
    word, rest = _split(arguments)
    verb = cast(Verb, f"{command} {word.lower()}")
    match command, word.lower(), rest:
        case "watchdog", "" | "status", "":
            return CommandReceived("watchdog")
        case "gauntlet", "" | "list" | "status", "":
            return CommandReceived("gauntlet")
        case "goal", "", "":
            return CommandReceived("goal status")
        case ("watchdog", "on" | "off" | "now", "") | ("gauntlet", "run", ""):
            return CommandReceived(verb)
        case "goal", "status" | "stop" | "pause" | "resume" | "diff", "":
            return CommandReceived(verb)
        case "gauntlet", "add", _ if _split(rest)[1]:
            return validated(verb, "user", *_split(rest))
        case "gauntlet", "rm" | "log", name if name:
            return validated(verb, "user", name)
        case "gauntlet", "protect" | "unprotect", glob if glob:
            return validated(verb, "user", text=_unquoted(glob))
        case "goal", "restore", which if restore_request.parse(which):
            return CommandReceived(verb, text=which)
        case "goal", "restore", which if restore_request.looks_like_options(which):
            return CommandReceived("invalid", text=restore_request.USAGE)
        case "goal", _, "" if _command_word_problem(word):
            return CommandReceived("invalid", text=f"{_command_word_problem(word)}. {GOAL_USAGE}")
        case "goal", _, _:
            return validated("goal start", "user", text=arguments.strip())
    return CommandReceived("invalid", text=_USAGE[command])


def is_mistyped(goal: str) -> bool:
    """Such as "stop now" or "restore last"."""
    command = r"(?:status|stop|pause|resume|restore)\W*(?:\s\S+)?|(?:help|clear|cancel|continue|abort)\W*"
    return bool(re.fullmatch(command, goal[:100], re.IGNORECASE))


def called(parameters: Mapping[str, object]) -> CommandReceived:
    if (action := str(parameters.get("action"))) not in _TOOL_VERBS:
        return CommandReceived("invalid", "model", text=f"The action must be one of: {', '.join(_TOOL_VERBS)}.")
    verb, text_key = _TOOL_VERBS[action]
    name = str(parameters.get("name") or "") if action.endswith("_check") else ""
    return validated(verb, "model", name.strip(), str(parameters.get(text_key) or "").strip())


def validated(verb: Verb, by: Actor, name: str = "", text: str = "") -> CommandReceived:
    match verb:
        case "gauntlet add":
            problem = name_problem(name) or command_problem(text)
        case "gauntlet rm" | "gauntlet log":
            problem = name_problem(name) if not name or len(name) > MAX_NAME else None
        case "gauntlet protect" | "gauntlet unprotect" | "gauntlet editable":
            problem = (flaw := glob_problem(text)) and f'the glob "{text[:80]}" {flaw}'
        case "goal start":
            problem = goal_problem(text) or _command_word_problem(text)
        case "goal stop":
            problem, text = None, shorten(mask(text[: 4 * MAX_REASON]), MAX_REASON)
        case "goal ask":
            problem = question_problem(text)
            text = "" if problem else mask(plain(text))
        case _:
            problem = None
    if problem:
        return CommandReceived("invalid", by, text=f"Refused: {problem.rstrip('.')}.")
    return CommandReceived(verb, by, name, text)


class BadCheckError(Exception):
    pass


def named_check(text: str, source: str) -> tuple[str, str]:
    """The name and the command of `NAME=COMMAND`. `source` is the flag or the word that it follows."""
    name, equals, command = text.partition("=")
    # A space before the "=" means that a bare command was given, such as `make CC=gcc`.
    if not equals or len(name.split()) > 1:
        example = 'tests="npm test"' if source.startswith("-") else "tests=npm test"
        raise BadCheckError(f"{source} takes NAME=COMMAND, such as {example}, not {mask(text)[:80]!r}")
    if is_variable(name.strip(), command):
        right = shlex.quote(f"tests={mask(text)}") if source.startswith("-") else f"tests={mask(text)}"
        raise BadCheckError(
            f'{source} would take "{name}" for the name of the check. Give it a name first: {source} {right}'
        )
    if problem := name_problem(name.strip()) or command_problem(command.strip()):
        raise BadCheckError(f"{source.rstrip(':')}: {problem}.")
    return name.strip(), command.strip()


def _command_word_problem(goal: str) -> str | None:
    """A slip for a command would start paid work, and replace the real goal."""
    word = goal[:100].strip("-/?!.;: \t\n\"'").lower()
    return (
        f'"{word}" is the name of a command, so it starts no goal. Say what to do in more words'
        if word in COMMAND_WORDS
        else None
    )


def _split(text: str) -> tuple[str, str]:
    first, rest = [*text.strip().split(maxsplit=1), "", ""][:2]
    return first, rest


def _unquoted(text: str) -> str:
    """People quote a glob from the shell's habit, and the quotes would match nothing."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
