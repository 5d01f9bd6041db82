"""Reading the project's `.pi/gauntlet.json`."""

from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta

from pi_dogged.domain.branch import Check
from pi_dogged.domain.facts import SeedRead
from pi_dogged.domain.files import glob_problem
from pi_dogged.domain.limits import MAX_CHECKS, MAX_GLOBS, MAX_RETRIES, command_problem, name_problem
from pi_dogged.domain.settings import KEYS, BadValueError, Count, Shell, checked, unknown_keys

_Checks = Annotated[
    dict[str, object],
    Meta(max_length=MAX_CHECKS, description=f"an object of at most {MAX_CHECKS} names, each with a command"),
]
_Options = Annotated[dict[str, object], Meta(description='a command, or an object with a "command"')]
_Globs = Annotated[tuple[str, ...], Meta(max_length=MAX_GLOBS, description=f"a list of at most {MAX_GLOBS} globs")]
_Retries = Annotated[int, Meta(ge=0, le=MAX_RETRIES, description=f"a whole number from 0 to {MAX_RETRIES}")]


def read_seed(source: str, values: Mapping[str, object], *, vouched: bool) -> SeedRead:
    """`vouched`: the user chose to trust the project, where Pi would have trusted it unasked."""
    strays = unknown_keys((key for key in values if key not in KEYS), ("checks", "protect"))
    strays += (f'"{key}" is a setting of the user\'s, and has no effect here' for key in values if key in KEYS)
    errors: list[str] = []
    checks: list[Check] = []
    named: dict[str, object] = {}
    protect: tuple[str, ...] = ()
    try:
        named = _value("checks", values.get("checks", {}), _Checks)
        protect = _globs("protect", values.get("protect", []))
    except BadValueError as error:
        errors.append(str(error))
    for name, value in named.items():
        try:
            checks.append(_check(name, value, strays, needs_approval=not vouched))
        except BadValueError as error:
            errors.append(str(error))
    problems = tuple(f"{source}: {problem}" for problem in errors + strays)
    return SeedRead(tuple(checks), protect, problems, broken=bool(errors))


def _check(name: str, value: object, strays: list[str], *, needs_approval: bool) -> Check:
    key = f"checks.{name[:100]}"
    options = {"command": value} if isinstance(value, str) else _value(key, value, _Options)
    strays += (f"{key}: {stray}" for stray in unknown_keys(options, ("command", "timeoutMs", "retries", "inputs")))
    command = _value(f"{key}.command", options.get("command"), Shell)
    if problem := name_problem(name) or command_problem(command):
        raise BadValueError(f"{key}: {problem}")
    return Check(
        name,
        command,
        timeout_ms=_value(f"{key}.timeoutMs", options.get("timeoutMs"), Count | None),
        retries=_value(f"{key}.retries", options.get("retries", 0), _Retries),
        inputs=_globs(f"{key}.inputs", options.get("inputs", [])),
        needs_approval=needs_approval,
    )


def _globs(key: str, value: object) -> tuple[str, ...]:
    globs: tuple[str, ...] = _value(key, value, _Globs)
    for glob in globs:
        if problem := glob_problem(glob):
            raise BadValueError(f'{key}: the glob "{glob[:80]}" {problem}')
    return tuple(dict.fromkeys(globs))


def _value(key: str, value: object, kind: object) -> Any:
    try:
        return checked(value, kind)
    except BadValueError as error:
        raise BadValueError(f"{key} {error}") from None
