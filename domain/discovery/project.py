"""What is known of a project's files, and what one toolchain makes of them."""

from typing import Literal

from msgspec import Struct

Kind = Literal["tests", "lint", "types"]

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
JUSTFILES = ("justfile", "Justfile", ".justfile")
GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "mypy.ini", ".mypy.ini")
REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
VIRTUALENVS = (".venv", "venv")
TEST_FOLDERS = ("tests", "test")

# What has to be looked at.
TASK_FILES = (*MAKEFILES, *JUSTFILES, *GRADLE_SETTINGS, "package.json")
FILES_TO_READ = (*TASK_FILES, *PYTHON_MANIFESTS, *REQUIREMENTS, "Cargo.toml")
PATHS_TO_LIST = (
    "*",
    *(f"{folder}/bin/*" for folder in VIRTUALENVS),
    *(f"{folder}/{depth}*.py" for folder in TEST_FOLDERS for depth in ("", "*/")),
    *(f"{folder}/{depth}*.[jt]s*" for folder in (*TEST_FOLDERS, "src") for depth in ("", "*/", "*/*/")),
)
PROGRAMS = ("python", "python3", "uv", "poetry", "cargo-clippy")
PYTHON_TOOLS = ("pytest", "ruff", "flake8", "mypy", "pyright")


class Project(Struct, frozen=True):
    paths: frozenset[str] = frozenset()
    texts: dict[str, str] = {}
    programs: frozenset[str] = frozenset()  # Those on PATH, of PROGRAMS and PYTHON_TOOLS.
    modules: frozenset[str] = frozenset()  # Those of PYTHON_TOOLS that the Python on PATH can import.

    def has(self, *paths: str) -> bool:
        return not self.paths.isdisjoint(paths)

    def text(self, *names: str) -> str:
        return "\n".join(self.texts.get(name, "") for name in names)


class Toolchain(Struct):
    name: str
    commands: dict[Kind, str] = {}
    setup: str | None = None  # What a fresh checkout needs before the commands can run.
    notes: list[str] = []
