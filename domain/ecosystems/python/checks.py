"""Finds a Python project's checks: with uv, poetry, a virtualenv, or the Python on PATH."""

import re
import shlex
from collections.abc import Collection, Mapping

from pi_dogged.domain.ecosystems.ecosystem import Project, Toolchain
from pi_dogged.domain.files.versions import Version, parse

VIRTUALENVS = (".venv", "venv")
_PYPROJECT = "pyproject.toml"
_MANIFESTS = (_PYPROJECT, "setup.py", "setup.cfg", "tox.ini", "mypy.ini", ".mypy.ini")
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
_RUFF_SETTINGS = ("ruff.toml", ".ruff.toml")
_TOOLS = ("pytest", "ruff", "flake8", "mypy", "pyright")
_TEST_FILE = r"(tests?/([^/]*/)?)?(test[^/]*|[^/]*_test)\.py"


def find(project: Project) -> Toolchain | None:
    found, config = Toolchain("python", checks_types_apart=True), project.texts(*_MANIFESTS)
    tests = [path for path in project.paths if re.fullmatch(_TEST_FILE, path)]
    has_pytest_config = project.has("pytest.ini", "pytest.toml", "conftest.py") or _has_section(config, "pytest")
    if not (tests or has_pytest_config or project.has(*_MANIFESTS, *_REQUIREMENTS)):
        return None
    if parse(_PYPROJECT, project.text(_PYPROJECT)) is None:
        found.notes.append(f"{_PYPROJECT} cannot be read: it is not valid TOML.")
    python, tools, found.setup = _environment(project)

    def call(tool: str) -> str:
        return tools.get(tool, f"{python} -m {tool}")

    if has_pytest_config or (tests and ("pytest" in tools or "pytest" in config + project.texts(*_REQUIREMENTS))):
        found.commands["tests"] = call("pytest")
    elif tests:
        folders = (f for f in ("tests", "test") if any(f"{f}/" in test for test in tests))
        loose = next((f" discover -s {f}" for f in folders if not project.has(f"{f}/__init__.py")), "")
        found.commands["tests"] = f"{python} -m unittest{loose}"
    if project.has(*_RUFF_SETTINGS) or _has_section(config, "ruff"):
        found.commands["lint"] = f"{call('ruff')} check --no-fix{' --no-fix-only' * _ruff_has(project, 'fix-only')} ."
    elif project.has(".flake8") or _has_section(config, "flake8"):
        found.commands["lint"] = call("flake8")
    if _has_section(config, "mypy"):
        names_files = re.search(r"(?m)^\[(tool\.)?mypy\].*\n([^\[\n].*\n|\n)*?(files|packages|modules) *=", config)
        found.commands["types"] = call("mypy") + ("" if names_files else " .")
    elif project.has("pyrightconfig.json") or _has_section(config, "pyright"):
        found.commands["types"] = call("pyright")
    return found


def rewrites(call: str, files: Version) -> bool:
    if re.search(r"\bruff (?!format)", f"{call} "):
        return any(_ruff_has(files, key) and f"--no-{key}" not in call.split() for key in ("fix", "fix-only"))
    return bool(re.search(r"\b(ruff format|black|isort)(?!\S)(?!.* (--check|--diff|-c\b))", call))


def _ruff_has(files: Version, key: str) -> bool:
    return any(table.get(key) for table in (files.table(_PYPROJECT, "tool.ruff"), *map(files.table, _RUFF_SETTINGS)))


def _has_section(config: str, tool: str) -> bool:
    return bool(re.search(rf"(?m)^\[(tool[.:])?{tool}[].]", config))


def _environment(project: Project) -> tuple[str, dict[str, str], str | None]:
    """How to call Python and each tool that is known to be installed, and how to set that up."""
    config, system = project.text(_PYPROJECT), "python" if project.has_program("python") else "python3"
    extras = _holding_tools(
        project.table(_PYPROJECT, "project.optional-dependencies") or project.table(_PYPROJECT, "tool.poetry.extras")
    )
    if project.has_program("uv") and (project.has("uv.lock") or _has_section(config, "uv")):
        options = _options("--extra", extras) + _options("--group", _uv_groups(project))
        return f"uv run{options} python", {}, f"uv sync{options}"
    if project.has_program("poetry") and (project.has("poetry.lock") or _has_section(config, "poetry")):
        options = _options("--extras", extras) + _options("--with", _poetry_groups(project))
        return "poetry run python", {}, f"poetry install{options}"
    tools = {tool: tool for tool in _TOOLS if project.has_program(tool)}
    if venv := next((folder for folder in VIRTUALENVS if project.has(f"{folder}/bin/python")), None):
        python, wanted = f"{venv}/bin/python", [f"-r {name}" for name in _REQUIREMENTS if project.has(name)]
        if project.table(_PYPROJECT, "project") or project.has("setup.py"):
            wanted.append("-e " + shlex.quote(f".[{','.join(extras)}]" if extras else "."))
        tools.pop("pytest", None)  # One from outside would not see the project's packages.
        installed = [name for name in _TOOLS if project.has(f"{venv}/bin/{name}")]
        tools |= {name: f"{python} -m {name}" for name in installed}
        install = f" && {python} -m pip install {' '.join(wanted + installed)}" if wanted or installed else ""
        return python, tools, f"{system} -m venv {venv}{install}"
    return system, tools | {name: f"{system} -m {name}" for name in project.importable(system, _TOOLS)}, None


def _uv_groups(project: Project) -> list[str]:
    groups = project.table(_PYPROJECT, "dependency-groups")
    usual = project.table(_PYPROJECT, "tool.uv").get("default-groups", ["dev"])
    given = list(map(str, usual if isinstance(usual, list) else groups))
    for name in given:
        included = re.findall(r"'include-group': '([^']*)'", str(groups.get(name)))
        given += [each for each in included if each not in given]
    return _holding_tools(groups, given)


def _poetry_groups(project: Project) -> list[str]:
    own, shared = project.table(_PYPROJECT, "tool.poetry.group"), project.table(_PYPROJECT, "dependency-groups")
    groups = {name: (own.get(name), packages) for name, packages in (own | shared).items()}
    optional = [name for name, group in own.items() if isinstance(group, dict) and group.get("optional")]
    return _holding_tools(groups, given=[name for name in groups if name not in optional])


def _holding_tools(sets: Mapping[str, object], given: Collection[str] = ()) -> list[str]:
    """For each tool that the given extras or groups lack, the first that names it. All at once might conflict."""
    holders = ([name for name, packages in sets.items() if re.search(rf"'{tool}\b", str(packages))] for tool in _TOOLS)
    return list(dict.fromkeys(names[0] for names in holders if names and not any(name in given for name in names)))


def _options(flag: str, names: list[str]) -> str:
    return "".join(f" {flag} {shlex.quote(name)}" for name in names)
