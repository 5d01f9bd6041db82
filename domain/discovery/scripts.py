"""Which of a project's named scripts, targets or recipes can be a check."""

import re
from collections.abc import Mapping

from pi_dogged.domain.config.shell_commands import pipelines, program
from pi_dogged.domain.discovery.project import Kind

NAMES: dict[Kind, tuple[str, ...]] = {
    "tests": ("test", "tests", "test:ci", "test:run", "test:unit"),
    "lint": ("lint", "lint:check", "lint:ci"),
    "types": ("typecheck", "type-check", "check-types", "check:types", "types", "mypy", "tsc"),
}
WATCHES = "it watches for changes and never ends"

_WATCH = re.compile(
    r"(?<![\w/.])(?<!no-)watch(All)?(?![\w/.-]|[= ]false)|\b(nodemon|watchexec|ptw|entr|vitest dev)\b"
    r"|\b(mocha|tsc|vitest|ava)\b.* -w\b"
)
_REWRITES = re.compile(r"--(fix|write)(?![\w-])")
_NO_WORK = frozenset({"echo", "exit", "true", "false", ":"})


def objection(script: str) -> str | None:
    steps = {program(stage) for stages in pipelines(script) for stage in stages}
    if steps and steps <= _NO_WORK:
        return "it is a placeholder"
    if _WATCH.search(script):
        return WATCHES
    return "it rewrites files" if _REWRITES.search(script) else None


def usable(scripts: Mapping[str, str], kind: Kind) -> str | None:
    return next((name for name in NAMES[kind] if name in scripts and not objection(scripts[name])), None)


def passed_over(scripts: Mapping[str, str], kind: Kind, file: str) -> list[str]:
    return [f'Left out "{name}" in {file}: {objection(scripts[name])}.' for name in NAMES[kind] if name in scripts]
