"""Files that hold both what a project is and how it is checked. Only the latter goes back."""

import json
import re
import tomllib
from typing import Any

from pi_dogged.domain.originals.roles import Use, name_of

_Table = dict[str, Any]

# fmt: off
_KEYS: dict[str, dict[Use, str]] = {
    "pyproject.toml": {
        Use("test", "python"): "tool.pytest tool.pytest_env tool.coverage tool.tox tool.nox tool.unittest"
            " project.entry-points.pytest11 tool.poetry.plugins.pytest11",
        Use("lint", "python"): "tool.ruff tool.mypy tool.pyright tool.basedpyright tool.pylint tool.black tool.isort"
            " tool.flake8 tool.ty tool.pyrefly tool.bandit tool.pydocstyle tool.importlinter tool.codespell",
        Use("task"): "tool.poe tool.pdm.scripts tool.taskipy tool.hatch.envs tool.rye.scripts tool.pixi.tasks",
    },
    "package.json": {
        Use("npm"): "scripts config wireit",
        Use("test", "js"): "jest mocha ava tap c8 nyc vitest jasmine babel",
        Use("lint", "js"): "eslintConfig eslintIgnore prettier xo standard stylelint",
    },
    "Cargo.toml": {
        Use("test", "rust"): "test lib.test lib.doctest lib.harness package.autotests profile.test"
            " profile.dev.overflow-checks profile.dev.debug-assertions workspace.default-members workspace.exclude",
        Use("lint", "rust"): "lints workspace.lints",
    },
}
# Formats that are not merged by key: the passages that are settings.
_PASSAGES: dict[str, dict[Use, str]] = {
    "setup.cfg": {
        Use("test", "python"): r"^\[(?:tool:pytest|pytest|coverage:|tox:|testenv|nosetests|aliases).*?(?=^\[|\Z)",
        Use("lint", "python"): r"^\[(?:flake8|mypy|pycodestyle|pydocstyle|pylint|isort|tool:isort).*?(?=^\[|\Z)",
    },
    "pom.xml": {
        Use("test", "jvm"): r"(?:surefire|failsafe)-plugin.*?</plugin>|<(?:skip\w*|maven\.test|test\w*)\b[^<]*",
        Use("lint", "jvm"): r"(?:checkstyle|pmd|spotbugs|spotless)-(?:maven-)?plugin.*?</plugin>",
    },
    "build.gradle": {
        Use("test", "jvm"): r"^[^\n]*\b[tT]est\b[^\n]*\{[^\n]*\}|^[^\n]*\b[tT]est\b[^\n]*\{.*?^\}"
            r"|^\s*(?:tasks\.)?test\.[^\n]*",
    },
    "CMakeLists.txt": {Use("test", "c"): r"\b(?:add_test|set_tests_properties|enable_testing|gtest_\w+)\s*\([^)]*\)"},
}
# fmt: on


def changed_uses(path: str, old: str, new: str) -> list[Use]:
    """Those whose settings differ. In a manifest that cannot be read, all may."""
    name = name_of(path).removesuffix(".kts")
    if name in _PASSAGES:
        return [use for use, passage in _PASSAGES[name].items() if _words(passage, old) != _words(passage, new)]
    before, after = parse(path, old), parse(path, new)
    return [
        use
        for use, keys in _KEYS[name].items()
        if before is None or after is None or any(_get(before, key) != _get(after, key) for key in keys.split())
    ]


def with_old_settings(path: str, old: str, new: str) -> str | None:
    """The new manifest, with the old one's settings and scripts. None if the old one will do as it is."""
    name = name_of(path)
    if name == "setup.cfg":
        settings = re.compile("|".join(_PASSAGES[name].values()), re.MULTILINE | re.DOTALL)
        return "\n".join([settings.sub("", new), *settings.findall(old)])
    if name not in _KEYS or (before := parse(path, old)) is None or (merged := parse(path, new)) is None:
        return None
    for key in " ".join(_KEYS[name].values()).split():
        _put(merged, key.split("."), _get(before, key))
    if merged == before:
        return None
    if name == "package.json":
        return json.dumps(merged, indent=2) + "\n"
    import tomli_w

    return tomli_w.dumps(merged)


def parse(path: str, text: str) -> _Table | None:
    try:
        found = json.loads(text or "{}") if path.endswith(".json") else tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _words(passage: str, text: str) -> list[str]:
    return " ".join(re.findall(passage, text, re.MULTILINE | re.DOTALL)).split()


def _get(table: object, key: str) -> object:
    for name in key.split("."):
        table = table.get(name) if isinstance(table, dict) else None
    return table


def _put(table: _Table, names: list[str], value: object) -> None:
    name, *rest = names
    if rest and value is not None and not isinstance(table.get(name), dict):
        table[name] = {}
    if not rest and value is None:
        table.pop(name, None)
    elif not rest:
        table[name] = value
    elif isinstance(inner := table.get(name), dict) and (inner or value is not None):
        _put(inner, rest, value)
        if not inner:
            del table[name]
