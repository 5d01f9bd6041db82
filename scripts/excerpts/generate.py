"""Rebuilds the test set by running real tools on broken projects.

Usage: python scripts/excerpts/generate.py
Needs python, pytest, mypy, ruff, node, tsc, gcc, make and cargo on PATH.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import native_projects
import node_projects
import python_projects
from cases import Case, store_cases
from projects import Plan, Project, Tool

from pi_dogged.domain.sanitize.plain import plain

TOOLS = (*python_projects.TOOLS, *node_projects.TOOLS, *native_projects.TOOLS)


def run(tool: Tool, plan: Plan) -> Case:
    project = tool.build(plan)
    exit_code, output = output_of(project, colour=plan.colour)
    if exit_code == 0 or plan.fault.cause not in plain(output):
        raise SystemExit(f"{tool.name} did not report the fault {plan.fault.name}:\n{output[-2000:]}")
    return Case(tool.name, plan.fault.name, project.command.strip(), plan.fault.cause, plan.held_out, output)


def output_of(project: Project, *, colour: bool) -> tuple[int, str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        for name, content in project.files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(content)
        finished = subprocess.run(
            ["bash", "-c", project.command],
            cwd=folder,
            env=_environment(colour),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    return finished.returncode, _neutral(finished.stdout, folder)


def _environment(colour: bool) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    forced = {"FORCE_COLOR": "1", "TERM": "xterm-256color"} if colour else {}
    return inherited | forced | {"LC_ALL": "C", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def _neutral(output: str, folder: Path) -> str:
    """The output without this machine's paths."""
    places = {folder: "/project", sys.prefix: "/venv", sys.base_prefix: "/python", Path.home(): "/home/user"}
    for place, neutral in places.items():
        output = output.replace(str(place), neutral)
    output = re.sub(r"[\w./-]*/node_modules/", "/node_modules/", output)
    return re.sub(r"/tmp/cc\w{6}", "/tmp/ccAAAAAA", output)


if __name__ == "__main__":
    store_cases([run(tool, plan) for tool in TOOLS for plan in tool.plans()])
