"""Python projects: with uv, poetry, a virtualenv, or the Python on PATH."""

import re
import shlex
import tomllib
from typing import Any

from pi_dogged.domain.discovery import python_extras
from pi_dogged.domain.discovery.project import (
    PYTHON_MANIFESTS,
    PYTHON_TOOLS,
    REQUIREMENTS,
    TEST_FOLDERS,
    VIRTUALENVS,
    Project,
    Toolchain,
)

_TEST_FILE = re.compile(r"(.*/)?(test[^/]*|[^/]*_test)\.py")


def find(project: Project) -> Toolchain:
    found, config = Toolchain("python"), project.text(*PYTHON_MANIFESTS)
    tests = [path for path in project.paths if _TEST_FILE.fullmatch(path) and "/bin/" not in path]
    has_pytest_config = project.has("pytest.ini", "pytest.toml", "conftest.py") or _has_section(config, "pytest")
    if not (tests or has_pytest_config or project.has(*PYTHON_MANIFESTS, *REQUIREMENTS)):
        return found
    try:
        manifest = tomllib.loads(project.text("pyproject.toml"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        manifest = {}
        found.notes.append(f"pyproject.toml cannot be read: {error}.")
    python, tools, found.setup = _environment(project, manifest)

    def call(tool: str) -> str:
        return tools.get(tool, f"{python} -m {tool}")

    if has_pytest_config or (tests and ("pytest" in tools or "pytest" in config + project.text(*REQUIREMENTS))):
        found.commands["tests"] = call("pytest")
    elif tests:
        loose = (f for f in TEST_FOLDERS if not project.has(f"{f}/__init__.py") and any(f"{f}/" in t for t in tests))
        found.commands["tests"] = f"{python} -m unittest" + next((f" discover -s {folder}" for folder in loose), "")
    if project.has("ruff.toml", ".ruff.toml") or _has_section(config, "ruff"):
        found.commands["lint"] = f"{call('ruff')} check ."
    elif project.has(".flake8") or _has_section(config, "flake8"):
        found.commands["lint"] = call("flake8")
    if _has_section(config, "mypy"):
        names_files = re.search(r"(?m)^\[(tool\.)?mypy\].*\n([^\[\n].*\n|\n)*?(files|packages|modules) *=", config)
        found.commands["types"] = call("mypy") + ("" if names_files else " .")
    elif project.has("pyrightconfig.json") or _has_section(config, "pyright"):
        found.commands["types"] = call("pyright")
    return found


def _has_section(config: str, tool: str) -> bool:
    return bool(re.search(rf"(?m)^\[(tool[.:])?{tool}[].]", config))


def _environment(project: Project, manifest: dict[str, Any]) -> tuple[str, dict[str, str], str | None]:
    """How to call Python and each tool that is known to be installed, and how to set that up."""
    config, extra = project.text("pyproject.toml"), ",".join(python_extras.extras(manifest))
    system = "python" if "python" in project.programs else "python3"
    if "uv" in project.programs and (project.has("uv.lock") or _has_section(config, "uv")):
        option = python_extras.uv_options(manifest)
        return f"uv run{option} python", {}, f"uv sync{option}"
    if "poetry" in project.programs and (project.has("poetry.lock") or _has_section(config, "poetry")):
        return "poetry run python", {}, f"poetry install{python_extras.poetry_options(manifest)}"
    tools = {tool: tool for tool in project.programs}
    if venv := next((folder for folder in VIRTUALENVS if project.has(f"{folder}/bin/python")), None):
        python, wanted = f"{venv}/bin/python", [f"-r {name}" for name in REQUIREMENTS if project.has(name)]
        if "project" in manifest or project.has("setup.py"):
            wanted.append("-e " + shlex.quote(f".[{extra}]" if extra else "."))
        tools.pop("pytest", None)  # One from outside would not see the project's packages.
        if project.has(f"{venv}/bin/pytest"):
            wanted.append("pytest")
        tools |= {name: f"{python} -m {name}" for name in PYTHON_TOOLS if project.has(f"{venv}/bin/{name}")}
        install = f" && {python} -m pip install {' '.join(wanted)}" if wanted else ""
        return python, tools, f"{system} -m venv {venv}{install}"
    return system, tools | {module: f"{system} -m {module}" for module in project.modules}, None
