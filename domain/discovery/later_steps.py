"""Whether a failing test keeps the rest of a task from running: its later steps, or its other packages."""

import re
import shlex
from collections.abc import Iterator, Mapping

from pi_dogged.domain.config.shell_commands import Words, pipelines, program
from pi_dogged.domain.config.test_commands import ends_with_tests, runs_tests
from pi_dogged.domain.discovery import compiled, node, tasks
from pi_dogged.domain.discovery.project import Project

_DEEPEST = 4
_IN_EACH_PACKAGE = re.compile(
    r"\bpnpm .*(?<!\S)(-r|(--)?recursive|(-F|--filter)[= ]\S*(\*|\.\.\.)\S*)(?!\S)"
    r"|\b(yarn workspaces|turbo|lerna run) "
)
_GOES_ON = re.compile(r" --(no-bail|bail=false|continue(?!=(never|false)))")


def has_later_steps(command: str, project: Project) -> bool:
    return any(runs_tests(script) and not ends_with_tests(script) for _, script in _calls(command, project))


def stops_at_a_package(command: str, project: Project) -> bool:
    """Whether it tests several packages, and gives up at the first that fails."""
    calls = (" ".join(stage) for stage, _ in _calls(command, project))
    return any(
        _IN_EACH_PACKAGE.search(call) or (re.search(r"\bgradlew? [^:]*$", call) and compiled.has_subprojects(project))
        for call in calls
        if not _GOES_ON.search(call)
    )


def _calls(command: str, project: Project) -> Iterator[tuple[Words, str]]:
    scripts = node.script_texts(project)
    with_hooks = {name: f"{text}\n{scripts.get(f'post{name}', '')}" for name, text in scripts.items()}
    known = dict.fromkeys(("npm", "pnpm", "yarn", "bun"), with_hooks) | tasks.recipes(project)
    return _followed(command, known, _DEEPEST)


def _followed(command: str, known: Mapping[str, Mapping[str, str]], depth: int) -> Iterator[tuple[Words, str]]:
    """Each call of tests that the command leads to, with the script that it names."""
    for stage in (stage for stages in pipelines(command) for stage in stages if runs_tests(shlex.join(stage))):
        named = known.get(program(stage), {})
        script = "\n".join(named[word] for word in stage if word in named)
        yield stage, script
        if depth:
            yield from _followed(script, known, depth - 1)
