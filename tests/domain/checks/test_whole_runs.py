"""A failing test may keep more from running than the runner says."""

import json

import pytest

from pi_dogged.domain.checks.reading import Reading
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.test_results.results import Case, Results

TWO_TARGETS = "unit:\n\tpytest\nlint:\n\truff check\n"
ONLY_JEST = '{"scripts": {"test": "jest"}}'


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


def failing_run(command, files):
    reading = Reading(command, Version(files, lambda path: files.get(path, "")), junit="*.xml")
    return reading.finish(1, junit=[Results([Case("failed", "", "a")])])


@pytest.mark.parametrize(
    ("files", "command", "expected"),
    [
        (package(test="eslint . && jest"), "npm test", False),
        (package(test="jest && eslint ."), "npm test", True),
        (package(test="jest", posttest="eslint ."), "npm test", True),
        (package(test="npm run test:all", **{"test:all": "jest a && jest b"}), "npm test", True),
        (package(test="npm test"), "npm test", False),
        ({"Makefile": "test: lint\n\tpytest \\\n\t  -q\n\t# That's all\n"}, "make test", False),
        ({"Makefile": "test: test-a test-b\ntest-%:\n\tpytest $*\n"}, "make test", True),
        ({"Makefile": "PYTEST ?= pytest\ntest:\n\t$(PYTEST)\n\truff check\n"}, "make test", True),
        ({"Makefile": "PYTEST ?= pytest\ntest:\n\truff check\n\t$(PYTEST)\n"}, "make test", False),
        ({"Makefile": "test:\n\t$(FROM_OUTSIDE) -q\n\truff check\n"}, "make test", True),
        ({"Makefile": "test: $(SUITES)\n\truff check\n"}, "make test", True),
        ({"Makefile": "test:\n\tpytest\nifdef CI\n\truff check\nendif\n"}, "make test", True),
        ({"Makefile": "include a.mk\ntest: unit lint\n", "a.mk": TWO_TARGETS}, "make test", True),
        ({"Makefile": "test:\n\t$(MAKE) -C a unit lint\n", "a/Makefile": TWO_TARGETS}, "make test", True),
        ({"Makefile": "test:\n\tpytest | tee log\n\t@echo done\n"}, "make test", False),
        ({"run_tests.sh": "set -e\npytest\nruff check"}, "sh run_tests.sh", True),
        ({"run_tests.sh": 'cd "$(dirname "$0")"\npytest "$@"'}, "sh run_tests.sh", False),
        ({"Makefile": "include $(TOP)/a.mk\nlint:\n\truff check\n"}, "make test lint", True),
        ({"Makefile": "define RUN\npytest\nruff check\nendef\ntest:\n\t$(RUN)\n"}, "make test", True),
        ({"justfile": "test: && lint\n  pytest\nlint:\n  mypy\n"}, "just test", True),
        ({"composer.json": '{"scripts": {"test": ["phpunit", "@a"], "a": "psalm"}}'}, "composer test", True),
        ({"Taskfile.yml": "test:\n  cmds: [pytest, ruff check]"}, "task test", True),
        (package(test="run-s unit lint", unit="jest", lint="eslint"), "npm test", True),
        (package(test="jest && eslint") | {"web/package.json": ONLY_JEST}, "cd web && npm test", False),
        ({"a/package.json": ONLY_JEST, "b/package.json": ONLY_JEST}, "pnpm -r test", False),
        ({"a/package.json": ONLY_JEST.replace("jest", "jest && eslint")}, "pnpm -r test", True),
        ({"justfile": "test:\n  pytest\n  mypy\n"}, "just test", True),
    ],
)
def test_steps_after_a_tasks_tests_are_noticed(files, command, expected):
    assert failing_run(command, files).skipped_steps == expected


@pytest.mark.parametrize(
    ("files", "command", "expected"),
    [
        (package(test="pnpm -r test"), "pnpm test", True),
        (package(test="pnpm -r --no-bail test"), "pnpm test", False),
        (package(test="pnpm -r build && vitest run"), "pnpm test", False),
        ({}, "pnpm --filter './packages/*' test", True),
        ({}, "pnpm --filter web test", False),
        (package(test="yarn workspaces run test"), "yarn test", True),
        ({"justfile": "test:\n  pnpm turbo run test\n"}, "just test", True),
        ({"settings.gradle.kts": 'include("a")'}, "./gradlew cleanTest test", True),
        ({"settings.gradle.kts": 'include("a")'}, "./gradlew cleanTest test --continue", False),
        ({"settings.gradle": "// include 'a'"}, "gradle cleanTest test", False),
    ],
)
def test_a_task_that_gives_up_at_the_first_failing_package_is_noticed(files, command, expected):
    assert failing_run(command, files).cut_short == expected
