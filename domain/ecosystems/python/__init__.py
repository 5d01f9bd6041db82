"""Python. Its probe is infra/ecosystems/probes/python_probe.py."""

import re
from collections.abc import Callable

from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, Manifest, TaskRunner, calls_like
from pi_dogged.domain.ecosystems.python import checks, code, results

VIRTUALENV_MARK = "pyvenv.cfg"
# Only these are skipped beside the mark, so that dropping one into tests/ does not hide the folder.
VIRTUALENV_PARTS = frozenset(
    {VIRTUALENV_MARK, "bin", "etc", "include", "lib", "lib64", "share", ".gitignore", ".lock", "CACHEDIR.TAG"}
)

_START_UP_FILE = re.compile(r"/lib/python[^/]*/site-packages/([^/]*\.pth|(site|user)customize\.py)\Z")
_TO_START_UP_FILES = re.compile(r"(^|/)\.venv\Z|/lib(/python[^/]*(/site-packages)?)?\Z")
_RUNS_CODE = re.compile(rb"(?m)^import(?! _\w*editable)")
_FOR_EVERY_TOOL = r"tox\.(ini|toml)|noxfile\.py|(site|user)customize(\.py|/__init__\.py)|[^/]*\.pth"
_TOOL_MODULES = (
    "_?pytest|pytest_(cov|asyncio|timeout|mock|django)|xdist|pluggy|iniconfig|unittest|doctest|nose2?|coverage|tox|nox"
    "|hypothesis|mypy|ruff|flake8|pylint|pyflakes|pycodestyle|pyright|black|isort|argparse|runpy"
)


def bears_on_start_up(path: str, *, is_folder: bool, in_virtualenv: bool) -> bool:
    """Among what tools made: a file of a virtualenv that Python runs at every start, or a folder on the way to one."""
    wanted = _TO_START_UP_FILES if is_folder else _START_UP_FILE
    return (in_virtualenv or "/.venv/" in f"/{path}/") and bool(wanted.search(path))


def only_names_folders(path: str, read: Callable[[], bytes | None]) -> bool:
    """Most .pth files run no code, and only say where a project is."""
    return path.endswith(".pth") and bool(_START_UP_FILE.search(path)) and not _RUNS_CODE.search(read() or b"")


def may_be_weights(path: str) -> bool:
    """Outside a virtualenv, an ignored file with this ending is most likely PyTorch's."""
    return path.endswith(".pth")


PYTHON = Ecosystem(
    "python",
    suffixes="py pyi pyx",
    runners="pytest, pytest-3, py.test, unittest, doctest, nose2, nosetests, tox, nox, behave, manage.py test,"
    " django-admin test",
    linters="ruff, flake8, pylint, mypy, dmypy, pyright, basedpyright, ty, pyrefly, black, isort, pyflakes,"
    " pycodestyle, pydocstyle, bandit, lint-imports",
    interpreters=r"(python|pypy)[\d.]*",
    tasks=(
        TaskRunner("tox", ("tox.ini", "tox.toml")),
        TaskRunner("nox", ("noxfile.py",)),
        TaskRunner("invoke", ("tasks.py",)),
        TaskRunner("poe, hatch, pdm, rye, pixi", ("pyproject.toml",)),
    ),
    runners_take_source=True,
    configuration={
        "test": rf"{_FOR_EVERY_TOOL}|conftest\.py|\.?pytest\.(ini|toml)|\.coveragerc|\.?(unittest|nose2)\.cfg|\.noserc",
        "lint": rf"{_FOR_EVERY_TOOL}|\.?mypy\.ini|\.?(ruff|ty|pyrefly)\.toml|\.flake8|pyrightconfig\.json"
        r"|\.?pylintrc(\.toml)?|\.isort\.cfg|\.bandit|\.pydocstyle|\.importlinter",
    },
    stand_ins=rf"(\.\./)*(src/|tests?/)?({_TOOL_MODULES})(\.py|/__(init|main)__\.py)|.*\.dist-info/entry_points\.txt",
    manifests=(
        Manifest(
            r"pyproject\.toml",
            keys={
                "test": "tool.pytest, tool.pytest_env, tool.coverage, tool.tox, tool.nox, tool.unittest,"
                " project.entry-points.pytest11, tool.poetry.plugins.pytest11",
                "lint": "tool.ruff, tool.mypy, tool.pyright, tool.basedpyright, tool.pylint, tool.black, tool.isort,"
                " tool.flake8, tool.ty, tool.pyrefly, tool.bandit, tool.pydocstyle, tool.importlinter, tool.codespell",
                "task": "tool.poe, tool.pdm.scripts, tool.taskipy, tool.hatch.envs, tool.rye.scripts, tool.pixi.tasks",
            },
        ),
        Manifest(
            r"setup\.cfg",
            passages={
                "test": r"^\[(?:tool:pytest|pytest|coverage:|tox:|testenv|nosetests|aliases).*?(?=^\[|\Z)",
                "lint": r"^\[(?:flake8|mypy|pycodestyle|pydocstyle|pylint|isort|tool:isort).*?(?=^\[|\Z)",
            },
        ),
    ),
    caches="__pycache__, .pytest_cache, .mypy_cache, .ruff_cache, .hypothesis, .tox, .nox, .venv, site-packages,"
    " .ipynb_checkpoints, .coverage, *.pyc, *.pyo, *.egg-info",
    home_caches={
        "pip": "${PIP_CACHE_DIR:-}/",
        "uv": "${UV_CACHE_DIR:-}/",
        "poetry": "${POETRY_CACHE_DIR:-}/",
        "hatch": "~/.local/share/hatch/env/",
        "conda": "~/.conda/pkgs",
    },
    dependency_folders=", ".join(checks.VIRTUALENVS),
    test_definition=r"^\s*(?:async )?def test|^\s*>>> ",
    asserts=r"^assert\b|\b(pytest|unittest)\b",
    suppressions=r"(?i:#\s*(?:(?:ruff|flake8):\s*)?noqa|#\s*(?:type|pyright|ty|pyrefly):\s*(?:ignore|basic|\w+=false)"
    r"|#\s*mypy:|#\s*(?:pylint|ruff):\s*(?:disable|skip|ignore)|#\s*nosec|#\s*(?:fmt|isort):\s*(?:off|skip))"
    r"|@(?:typing\.)?no_type_check",
    runner_marks=r"PYTEST_\w+|DOGGED_PROBES|\b_pytest\b|['\"](?:pytest|unittest)['\"].*(?:sys\.(?:modules|argv))"
    r"|(?:modules|argv).*['\"](?:pytest|unittest)['\"]|TestCase(?:\.\w+ *=(?!=)|, *['\"]assert)",
    holds_only_tests=code.holds_only_tests,
    patches=code.patches,
    loads_itself=code.loads_itself,
    inline_tests=code.inline_tests,
    names_inline_test=code.names_inline_test,
    readers=(results.PytestTotals, results.UnittestTotals),
    failure_lines=r"^_{3,}+ .{1,200} _{3,}$|^Traceback \(",
    cause_lines=r"^E {2,}\S|^invalid-syntax:",
    library_frames="/lib/python",
    temporary_names=r"pytest-\d+",
    find=checks.find,
    watches=calls_like(r"\bptw\b"),
    rewrites=checks.rewrites,
)
