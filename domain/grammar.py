"""From what the user types, or the model passes to its tool, to a command."""

import re
from collections.abc import Mapping
from typing import cast

from pi_dogged.domain.events import Actor
from pi_dogged.domain.facts import CommandReceived, Verb
from pi_dogged.domain.files import glob_problem
from pi_dogged.domain.limits import MAX_NAME, command_problem, goal_problem, name_problem
from pi_dogged.domain.state import State

GOAL_USAGE = "Usage: /goal [TEXT | status | stop | pause | resume | restore [N | undo]]"
_USAGE = {
    "watchdog": "Usage: /watchdog [on | off | now]",
    "gauntlet": "Usage: /gauntlet [add NAME COMMAND | rm NAME | run | log NAME | protect GLOB | unprotect GLOB]",
}
_TOOL_VERBS: dict[str, tuple[Verb, str]] = {
    "add_check": ("gauntlet add", "command"),
    "remove_check": ("gauntlet rm", ""),
    "start": ("goal start", "goal"),
    "stop": ("goal stop", ""),
    "status": ("goal status", ""),
    "run": ("gauntlet run", ""),
}


def typed(command: str, arguments: str) -> CommandReceived:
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
        case "goal", "status" | "stop" | "pause" | "resume", "":
            return CommandReceived(verb)
        case "gauntlet", "add", _ if _split(rest)[1]:
            return validated(verb, "user", *_split(rest))
        case "gauntlet", "rm" | "log", name if name:
            return validated(verb, "user", name)
        case "gauntlet", "protect" | "unprotect", glob if glob:
            return validated(verb, "user", text=_unquoted(glob))
        case "goal", "restore", which if re.fullmatch(r"\d{0,9}|best|undo", which):
            return CommandReceived(verb, text=which)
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
        case "gauntlet protect" | "gauntlet unprotect":
            problem = (flaw := glob_problem(text)) and f'the glob "{text[:80]}" {flaw}'
        case "goal start":
            problem = goal_problem(text)
        case _:
            problem = None
    if problem:
        return CommandReceived("invalid", by, text=f"Refused: {problem.rstrip('.')}.")
    return CommandReceived(verb, by, name, text)


def completions(state: State) -> dict[str, list[str]]:
    """Whole argument lines for each command. One that ends in a space expects more."""
    names = [check.name for check in state.branch.checks]
    trials = state.branch.goal.trials if state.branch.goal else ()
    checkpoints = dict.fromkeys(f"restore {trial.number}" for trial in trials if trial.tree)
    return {
        "watchdog": ["on", "off", "now"],
        "gauntlet": [
            "add ",
            "run",
            *(f"{verb} {name}" for verb in ("log", "rm") for name in names),
            "protect ",
            *(f"unprotect {glob}" for glob in state.branch.protect),
        ],
        "goal": ["status", "stop", "pause", "resume", "restore", *checkpoints, "restore undo"],
    }


def _split(text: str) -> tuple[str, str]:
    first, rest = [*text.strip().split(maxsplit=1), "", ""][:2]
    return first, rest


def _unquoted(text: str) -> str:
    """People quote a glob from the shell's habit, and the quotes would match nothing."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
