"""New files that are loaded without being asked for, and so are configuration whatever they are called."""

import re
from collections.abc import Collection

from pi_dogged.domain.originals import patching, roles
from pi_dogged.domain.originals.roles import Use
from pi_dogged.domain.originals.versions import Version

_TOOL_MODULES = (
    "_?pytest|pytest_(cov|asyncio|timeout|mock|django)|xdist|pluggy|iniconfig|unittest|doctest|nose2?|coverage|tox|nox"
    "|hypothesis|mypy|ruff|flake8|pylint|pyflakes|pycodestyle|pyright|black|isort|argparse|runpy"
)
_TOOL = re.compile(rf"(?:\.\./)*(?:src/|tests?/)?(?:{_TOOL_MODULES})(?:\.py|/__(?:init|main)__\.py)")
_PLUGIN = re.compile(r"(?:^|/)[^/]*\.dist-info/entry_points\.txt\Z")
_GO_HOOK = re.compile(r"^func (TestMain|init)\(", re.MULTILINE)
_CODE_LINE = re.compile(r"^\s*(import|from|def|exec|__import__)\b", re.MULTILINE)
_IMPORT = re.compile(r"^import ([\w.]+)", re.MULTILINE)
_ROOT_HOOK = re.compile(r"^(before|after)(Each)?\(|\bmochaHooks\b", re.MULTILINE)


def shadows_a_tool(path: str) -> bool:
    return bool(_TOOL.fullmatch(path) or _PLUGIN.search(path))


def configures(path: str, old: Version, new: Version) -> tuple[Use, ...]:
    """For a file that was added."""
    if shadows_a_tool(path):
        return Use("test", "python"), Use("lint", "python")
    language = roles.language_of(path)
    if not language or not roles.is_test(path) or (roles.in_data_folder(path) and language != "go"):
        return ()
    if _patches(path, old, new) and _runs_beside_old_tests(path, old.paths):
        loads_itself = True
    elif language == "go":
        loads_itself = path.endswith("_test.go") and bool(_GO_HOOK.search(new.text(path)))
    elif roles.has_test_name(path):
        loads_itself = False
    elif language == "python":
        runs_on_import = path.endswith("/__init__.py") and _CODE_LINE.search(new.text(path))
        is_above_old_tests = runs_on_import and any(each.startswith(path[: -len("__init__.py")]) for each in old.paths)
        loads_itself = bool(is_above_old_tests) or _shadows_a_module(path, old.paths)
    else:
        loads_itself = "/__mocks__/" in f"/{path}" or bool(_ROOT_HOOK.search(new.text(path)))
    return (Use("test", language),) if loads_itself else ()


def _patches(path: str, old: Version, new: Version) -> bool:
    """Itself, or through a new module that it imports and never uses."""
    text = new.text(path)
    unused = [name for name in _IMPORT.findall(text) if len(re.findall(rf"\b{re.escape(name)}\b", text)) == 1]
    modules = {f"{top}{name.replace('.', '/')}.py" for name in unused for top in ("", "src/")}
    return any(
        patching.patches(each, new.text(each))
        for each in (path, *modules)
        if each in new.paths and each not in old.paths
    )


def _runs_beside_old_tests(path: str, old: Collection[str]) -> bool:
    return any(roles.has_test_name(each) and roles.language_of(each) == roles.language_of(path) for each in old)


def _shadows_a_module(path: str, old: Collection[str]) -> bool:
    """pytest puts a test's folder first on the import path, so tests/calc.py is found before calc.py."""
    module = roles.name_of(path.removesuffix("/__init__.py").removesuffix(".py"))
    places = [f"{top}{module}{end}" for top in ("", "src/", "lib/") for end in (".py", "/__init__.py")]
    return not roles.in_test_folder(f"{module}/") and any(place in old for place in places)
