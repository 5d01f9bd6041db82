"""Rules about a project's files: which are tests, which never count, what a glob means, what changed."""

import re
from collections.abc import Mapping
from typing import Literal

import msgspec

# fmt: off
TEST_FILES: tuple[str, ...] = (
    # Folders
    "test/", "tests/", "Tests/", "__tests__/", "spec/", "e2e/", "cypress/", "testdata/", "__mocks__/",
    # Tests
    "test_*.*", "*_test.*", "*_tests.*", "*_spec.*", "*-test.*", "*.test.*", "*.spec.*", "*.cy.*",
    "{test,tests}.{py,js,cjs,mjs,ts,sh,rb,rs,c,cpp}", "test-*.{js,cjs,mjs,ts,sh}", "run{,_,-}tests.*",
    "*{Test,Tests,Spec}.{java,kt,scala,groovy,cs,php,swift}", "*.bats", "*.feature", "conftest.py",
    # Expected output
    "__snapshots__/", "*.snap", "*.ambr", "*.golden",
    # Python's configuration
    "{,.}pytest.{ini,toml}", "tox.{ini,toml}", "noxfile.py", "setup.cfg", "pyproject.toml", ".coveragerc",
    "{,.}mypy.ini", "{,.}ruff.toml", ".flake8", "pyrightconfig.json",
    # JavaScript's
    "package.json", "tsconfig*.json", "deno.json{,c}", "bunfig.toml", ".mocharc*", ".nycrc*", ".eslintrc*",
    "{jest,vitest,vite,playwright,cypress,ava,eslint}.config.*", "{jest,vitest}.setup.*",
    "vitest.workspace.*", "karma.conf.*",
    # Everyone else's
    "{Makefile,makefile,GNUmakefile}", "{justfile,Justfile}", "CMakeLists.txt", "Cargo.toml", "nextest.toml",
    "pom.xml", "build.gradle{,.kts}", "Rakefile", ".rspec", "phpunit.xml{,.dist}",
)

_TOOL_CACHES = frozenset({
    "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv",
    "site-packages", ".ipynb_checkpoints", ".coverage", "node_modules", ".nyc_output", ".eslintcache",
    ".parcel-cache", ".turbo", ".gradle", ".DS_Store", ".git", ".hg", ".svn", ".jj",
})
# fmt: on
_TOOL_CACHE_SUFFIXES = (".pyc", ".pyo", ".egg-info", ".tsbuildinfo")

VIRTUALENV_MARK = "pyvenv.cfg"
# Only these are skipped beside the mark, so that dropping one into tests/ does not hide the folder.
VIRTUALENV_PARTS = frozenset(
    {VIRTUALENV_MARK, "bin", "etc", "include", "lib", "lib64", "share", ".gitignore", ".lock", "CACHEDIR.TAG"}
)

MAX_GLOB_LENGTH = 1_000
MAX_ALTERNATIVES = 256
MAX_STARS_IN_A_NAME = 6  # Matching backtracks once for each.

_INNERMOST_BRACES = re.compile(r"(?<!\\)\{([^{},]*,[^{}]*)(?<!\\)\}")
_ESCAPE_OR_CLASS = re.compile(r"\\[^/]|\[(?P<members>[!^]?+\]?+[^\]/]*)\]")


class Change(msgspec.Struct, frozen=True):
    path: str
    how: Literal["changed", "deleted", "added"]


def is_tool_cache(name: str) -> bool:
    """Whether a file or folder of this name is a tool's by-product, which never counts."""
    return name in _TOOL_CACHES or name.endswith(_TOOL_CACHE_SUFFIXES)


def compare(before: Mapping[str, str], after: Mapping[str, str]) -> list[Change]:
    """The differences between two manifests of path → fingerprint, sorted by path."""
    return [
        Change(path, "added" if path not in before else "deleted" if path not in after else "changed")
        for path in sorted(before.keys() | after.keys())
        if before.get(path) != after.get(path)
    ]


def gitignore_patterns(glob: str) -> list[str]:
    """A usable glob in plain gitignore syntax: braces expanded, and a leading `./` made an anchor."""
    return [_as_gitignore(alternative) for alternative in _alternatives(glob.strip())]


def glob_problem(glob: str) -> str | None:
    """Why a glob cannot be used, as words that follow it in a sentence; None if it can."""
    if len(glob) > MAX_GLOB_LENGTH:
        return f"is over {MAX_GLOB_LENGTH:,} characters long"
    alternatives = _alternatives(glob.strip())
    if len(alternatives) > MAX_ALTERNATIVES:
        return f"has over {MAX_ALTERNATIVES} alternatives"
    return next(filter(None, map(_alternative_problem, alternatives)), None)


def _alternative_problem(glob: str) -> str | None:
    if not glob.strip():
        return "is empty"
    if glob.startswith(("/", "~/")):
        return "is absolute: write it relative to the project, like tests/ or ./Makefile"
    if ".." in glob.split("/"):
        return "leaves the project through .."
    if glob.startswith("!"):
        return "is negated, which is not supported: list what should match"
    if flaw := _syntax_flaw(glob):
        return f"is malformed: it has {flaw}"
    return None


def _syntax_flaw(glob: str) -> str | None:
    if re.search(r"[\0-\x1f\ud800-\udfff]", glob):
        return "an unprintable character"
    for token in _ESCAPE_OR_CLASS.finditer(glob):
        members = token["members"] or ""
        if "[:" in members:
            return "a named class such as [:digit:], where a range such as [0-9] is needed"
        if any(low > high for low, high in re.findall("(.)-(.)", members.lstrip("!^"))):
            return f"a backwards range in {token[0]}"
    rest = _ESCAPE_OR_CLASS.sub("_", glob)
    if "\\" in rest:
        return "a backslash that escapes nothing"
    if "[" in rest:
        return "a [ that is never closed"
    if rest.count("{") != rest.count("}"):
        return "unbalanced braces"
    if any(name.count("*") > MAX_STARS_IN_A_NAME for name in rest.split("/")):
        return f"over {MAX_STARS_IN_A_NAME} stars in one name"
    return None


def _alternatives(glob: str) -> list[str]:
    """Expands `{a,b}`, stopping once there are too many. Braces without a comma are literal, as in bash."""
    globs = [glob]
    while len(globs) <= MAX_ALTERNATIVES:
        expanded = list(dict.fromkeys(choice for each in globs for choice in _expand_once(each)))
        if expanded == globs:
            break
        globs = expanded
    return globs


def _expand_once(glob: str) -> list[str]:
    if braces := _INNERMOST_BRACES.search(glob):
        return [glob[: braces.start()] + choice + glob[braces.end() :] for choice in braces[1].split(",")]
    return [glob]


def _as_gitignore(glob: str) -> str:
    parts = glob.split("/")
    names = [part for part in parts if part not in ("", ".")]
    if not names:
        return "/**"
    anchor = "/" if parts[0] == "." or len(names) > 1 else ""
    return anchor + "/".join(names) + ("/" if parts[-1] in ("", ".") else "")
