"""The targets of a Makefile, and the recipes of a justfile."""

import re

from pi_dogged.domain.discovery import scripts
from pi_dogged.domain.discovery.project import JUSTFILES, MAKEFILES, Project, Toolchain

_BODY = r"(?P<needs>.*)(?P<body>(?:\n[ \t].*|\n(?=\n))*)"
_TARGET = re.compile(rf"(?m)^(?P<names>[\w.-][\w. -]*)::?(?![:=]){_BODY}")
# Only a recipe that can be called with no arguments.
_OPTIONAL = r"""\*\$?\w+|[+*$]*\w+ *= *(?:"[^"\n]*"|'[^'\n]*'|\([^\n]*?\)|[^\s:'"(]+)"""
_RECIPE = re.compile(rf"(?m)^@?(?P<names>[\w-]+)(?: +(?>{_OPTIONAL}))* *:(?!=){_BODY}")
_ALIAS = re.compile(r"(?m)^alias +([\w-]+) *:=")
_TOOLS = {"just": (JUSTFILES, _RECIPE), "make": (MAKEFILES, _TARGET)}


def find(project: Project) -> list[Toolchain]:
    return [_toolchain(tool, tasks, _file(project, tool)) for tool, tasks in recipes(project).items()]


def recipes(project: Project) -> dict[str, dict[str, str]]:
    """By tool, each task as a shell script."""
    return {
        tool: {
            name: _script(tool, task)
            for task in pattern.finditer(_ALIAS.sub(r"\1:", project.text(_file(project, tool)).replace("\r", "")))
            for name in task["names"].split()
        }
        for tool, (_, pattern) in _TOOLS.items()
    }


def _file(project: Project, tool: str) -> str:
    return next((name for name in _TOOLS[tool][0] if project.has(name)), "")


def _script(tool: str, task: re.Match[str]) -> str:
    needs, _, inline = task["needs"].partition("#")[0].partition(";")
    body = re.sub(r"(?m)^[ \t]*[@-]*(#.*)?", "", (inline + task["body"]).replace("\\\n", " "))
    return "\n".join([*(f"{tool} {need}" for need in needs.split()), body])


def _toolchain(tool: str, tasks: dict[str, str], file: str) -> Toolchain:
    found = Toolchain(tool)
    for kind in scripts.NAMES:
        if name := scripts.usable(tasks, kind):
            found.commands[kind] = f"{tool} {name}"
        else:
            found.notes += scripts.passed_over(tasks, kind, file)
    return found
