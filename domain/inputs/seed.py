"""Reading the project's `.pi/gauntlet.json`."""

from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct

from pi_dogged.domain.config.limits import MAX_CHECKS, MAX_GLOBS, MAX_RETRIES, command_problem, name_problem
from pi_dogged.domain.config.settings import KEYS, BadValueError, Count, Shell, Switch, checked, unknown_keys
from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.events.facts import SeedRead
from pi_dogged.domain.files.globs import glob_problem

_Checks = Annotated[
    dict[str, object],
    Meta(max_length=MAX_CHECKS, description=f"an object of at most {MAX_CHECKS} names, each with a command"),
]
_Options = Annotated[dict[str, object], Meta(description='a command, or an object with a "command"')]
_Globs = Annotated[tuple[str, ...], Meta(max_length=MAX_GLOBS, description=f"a list of at most {MAX_GLOBS} globs")]
_Glob = Annotated[str, Meta(description="a glob")]
_SEED_KEYS = ("checks", "protect", "editable", "setup", "copy")
_CHECK_KEYS = ("command", "timeoutMs", "retries", "inputs", "baseline", "junit", "allowFailing")
_Retries = Annotated[int, Meta(ge=0, le=MAX_RETRIES, description=f"a whole number from 0 to {MAX_RETRIES}")]


class Trust(Struct, frozen=True):
    granted: bool = False  # Pi's own answer.
    by_flag: bool = False
    needed_by_pi: bool = False  # The project holds something of Pi's own that it would have asked about.
    remembered: bool = False

    @property
    def vouched(self) -> bool:
        """Pi grants trust unasked to a project that holds nothing of its own."""
        return self.by_flag or self.needed_by_pi or self.remembered


def read_seed(source: str, values: Mapping[str, object], *, vouched: bool) -> SeedRead:
    """`vouched`: the user chose to trust the project, where Pi would have trusted it unasked."""
    strays = unknown_keys((key for key in values if key not in KEYS), _SEED_KEYS)
    strays += (f'"{key}" is a setting of the user\'s, and has no effect here' for key in values if key in KEYS)
    errors: list[str] = []
    checks: list[Check] = []
    named: dict[str, object] = {}
    protect: tuple[str, ...] = ()
    editable: tuple[str, ...] = ()
    setup: str | None = None
    copy: tuple[str, ...] = ()
    try:
        named = _value("checks", values.get("checks", {}), _Checks)
        protect = _globs("protect", values.get("protect", []))
        editable = _globs("editable", values.get("editable", []))
        setup, copy = _setup(values.get("setup")), _globs("copy", values.get("copy", []))
    except BadValueError as error:
        errors.append(str(error))
    for name, value in named.items():
        try:
            checks.append(_check(name, value, strays, needs_approval=not vouched))
        except BadValueError as error:
            errors.append(str(error))
    problems = tuple(f"{source}: {problem}" for problem in errors + strays)
    return SeedRead(tuple(checks), protect, problems, broken=bool(errors), editable=editable, setup=setup, copy=copy)


def _check(name: str, value: object, strays: list[str], *, needs_approval: bool) -> Check:
    key = f"checks.{name[:100]}"
    options = {"command": value} if isinstance(value, str) else _value(key, value, _Options)
    strays += (f"{key}: {stray}" for stray in unknown_keys(options, _CHECK_KEYS))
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
        baseline=_value(f"{key}.baseline", options.get("baseline"), Switch | None),
        junit=_globs(f"{key}.junit", [_value(f"{key}.junit", options["junit"], _Glob)])[0]
        if "junit" in options
        else None,
        allow_failing=_value(f"{key}.allowFailing", options.get("allowFailing", False), Switch),
    )


def _setup(value: object) -> str | None:
    command: str | None = _value("setup", value, Shell | None)
    if command is not None and (problem := command_problem(command)):
        raise BadValueError(f"setup: {problem}")
    return command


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
