"""Whether a test task goes on after its tests, so that a failing test keeps the rest from running."""

import shlex
from collections.abc import Mapping

from pi_dogged.domain.config.shell_commands import pipelines, program
from pi_dogged.domain.config.test_commands import ends_with_tests, runs_tests
from pi_dogged.domain.discovery import node, tasks
from pi_dogged.domain.discovery.project import Project

_DEEPEST = 4


def has_later_steps(command: str, project: Project) -> bool:
    scripts = node.script_texts(project)
    with_hooks = {name: f"{text}\n{scripts.get(f'post{name}', '')}" for name, text in scripts.items()}
    known = dict.fromkeys(("npm", "pnpm", "yarn", "bun"), with_hooks) | tasks.recipes(project)
    return _goes_on(command, known, _DEEPEST)


def _goes_on(command: str, known: Mapping[str, Mapping[str, str]], depth: int) -> bool:
    for stage in (stage for stages in pipelines(command) for stage in stages if runs_tests(shlex.join(stage))):
        named = known.get(program(stage), {})
        script = "\n".join(named[word] for word in stage if word in named)
        if runs_tests(script) and (not ends_with_tests(script) or (depth and _goes_on(script, known, depth - 1))):
            return True
    return False
