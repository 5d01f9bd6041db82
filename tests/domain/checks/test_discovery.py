import json

import pytest

from pi_dogged.domain.checks.discovery import Candidate, discover, reason_to_leave_out
from pi_dogged.domain.checks.reading import Reading
from pi_dogged.domain.ecosystems.ecosystem import Project
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.inputs.seed import read_seed
from pi_dogged.domain.shell.tools import ends_with_tests

EXTRA = '[project]\nname = "a"\n[project.optional-dependencies]\ntest = ["pytest"]\n'
PLACEHOLDER = 'echo "Error: no test specified" && exit 1'


def project(files):
    return Project(files, lambda path: files.get(path, "").replace("\r", ""), has_program={"uv", "poetry"}.__contains__)


def found(files):
    return discover(project(files))


def commands(files):
    return {candidate.name: candidate.command for candidate in found(files).candidates}


def package(*others, **scripts):
    return {"package.json": json.dumps({"scripts": scripts, "dependencies": {"a": "1"}}), **dict.fromkeys(others, "")}


@pytest.mark.parametrize(
    ("files", "tests", "setup"),
    [
        (
            {"pyproject.toml": EXTRA, "uv.lock": "", "test_a.py": ""},
            "uv run --extra test python -m pytest",
            "uv sync --extra test",
        ),
        ({"poetry.lock": "", "pytest.ini": ""}, "poetry run python -m pytest", "poetry install"),
        (
            {"pyproject.toml": EXTRA, ".venv/bin/python": "", "tests/test_a.py": ""},
            ".venv/bin/python -m pytest",
            "python3 -m venv .venv && .venv/bin/python -m pip install -e '.[test]'",
        ),
        ({"tests/test_a.py": ""}, "python3 -m unittest discover -s tests", None),
        (package("package-lock.json", test="jest -w 2 --watchAll=false"), "npm test", "npm ci"),
        (package("pnpm-lock.yaml", test="vitest"), "CI=true pnpm test", "pnpm install"),
        (package("yarn.lock", test="mocha -w", **{"test:ci": "mocha"}), "yarn run test:ci", "yarn install"),
        (package("bun.lock", test="jest"), "bun run test", "bun install"),
        (package(test="jest --watchAll"), "npx --no-install jest", "npm install"),
        (package(test="node --test --watch"), "node --test", "npm install"),
        (package("bun.lock", "src/a.test.ts"), "bun test", "bun install"),
        ({"settings.gradle": "include 'a', 'b'"}, "gradle cleanTest test --continue", None),
        ({"justfile": "test only='-k a:b':\n    pytest {{only}}\n"}, "just test", None),
        ({"justfile": "alias test := unit\nunit:\n    pytest\n"}, "just test", None),
        ({"Cargo.toml": "[workspace]"}, "cargo test --workspace --no-fail-fast", None),
        ({"Gemfile": "", "spec/a_spec.rb": ""}, "bundle exec rspec", "bundle install"),
        ({"phpunit.xml.dist": ""}, "phpunit", None),
        ({"composer.json": '{"scripts": {"test": "phpunit"}}'}, "composer run test", "composer install"),
        ({"go.mod": ""}, "go test ./...", None),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw -B test", None),
        ({"build.gradle.kts": ""}, "gradle cleanTest test", None),
        ({"Makefile": ".PHONY: test\r\ntest: build\r\n\t@echo hi\r\n\tgo test\r\n", "go.mod": ""}, "make test", None),
        ({"justfile": "test *args:\n    pytest {{args}}\n"}, "just test", None),
    ],
)
def test_each_toolchain_gives_its_test_command(files, tests, setup):
    assert (commands(files)["tests"], found(files).setup) == (tests, setup)
    assert ends_with_tests(tests)
    assert bool(Reading(tests, project(files)).junit) == ("mvn" in tests or "gradle" in tests)


@pytest.mark.parametrize(
    ("files", "note"),
    [
        (package(test=PLACEHOLDER), "placeholder"),
        (package(test="nodemon --exec mocha"), "watches"),
        (package(test="npm run test:watch"), "watches"),
        (package(lint="eslint --fix ."), "rewrites"),
        (package(lint="npm run tidy", tidy="prettier -w ."), "rewrites"),
        ({"Makefile": "FIX = --fix\nlint:\n\tfoo $(FIX)\n"}, "rewrites"),
        ({"Makefile": "lint: format\n\tflake8\nformat:\n\tblack .\n"}, "rewrites"),
        (package(**{"check:updates": "ncu"}), "no known linter"),
        ({"Makefile": "test:\n\tcargo watch -x test\n"}, "watches"),
        (package("bun.lock", "src/a.ts"), ""),
        ({"package.json": "{"}, "package.json cannot be read"),
        ({"pyproject.toml": "["}, "pyproject.toml cannot be read"),
        ({"Makefile": "test := 1\n", "justfile": "test name:\n  pytest\n", "README.md": ""}, ""),
    ],
)
def test_what_cannot_be_a_check_is_left_out(files, note):
    assert commands(files) == {}
    assert note in " ".join(found(files).notes)


@pytest.mark.parametrize(
    ("manifest", "setup"),
    [
        (
            '[dependency-groups]\ntest = ["pytest>=8"]\nlint = ["ruff"]\ndocs = ["a"]',
            "uv sync --group test --group lint",
        ),
        ('[dependency-groups]\nold = ["pytest<8"]\nnew = ["pytest"]', "uv sync --group old"),
        ('[dependency-groups]\ntest = ["pytest"]\ndev = [{include-group = "test"}]', "uv sync"),
        ('[dependency-groups]\ndev = ["pytest"]\n[tool.uv]\ndefault-groups = []', "uv sync --group dev"),
        ('[dependency-groups]\ntest = ["pytest"]\n[tool.uv]\ndefault-groups = "all"', "uv sync"),
        (EXTRA + 'types = ["mypy"]', "uv sync --extra test --extra types"),
        ('[tool.poetry.group.test]\ndependencies.pytest = "*"', "poetry install"),
        ('[tool.poetry.group.test]\noptional = true\ndependencies.pytest = "*"', "poetry install --with test"),
        ('[dependency-groups]\nci = ["pytest"]\n[tool.poetry.group.ci]\noptional = true', "poetry install --with ci"),
        ('[tool.poetry.extras]\ntest = ["pytest"]', "poetry install --extras test"),
    ],
)
def test_setup_asks_for_the_groups_that_hold_the_tools(manifest, setup):
    assert found({"pyproject.toml": manifest, f"{setup.split()[0]}.lock": ""}).setup == setup


def test_a_runner_that_is_not_installed_is_no_failing_test():
    def reason(output):
        return reason_to_leave_out(Candidate("t", "tests", "c"), Result("t", "c", 1, excerpt=output), "poetry install")

    assert "Try `poetry install` first" in reason("/envs/calc/bin/python: No module named pytest")
    assert "cannot be run" in reason("make: cc: No such file or directory\nmake: *** [Makefile:2: test] Error 127")
    assert reason("ModuleNotFoundError: No module named 'calc'") is None


def test_each_language_gets_checks_of_its_own():
    python = {"pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff.lint]\n[tool.mypy]\n\nfiles = 'a'\n"}
    assert commands(python | package(test="jest", typecheck="tsc")) == {
        "tests-python": "python3 -m pytest",
        "tests-node": "npm test",
        "lint": "python3 -m ruff check --no-fix .",
        "types-python": "python3 -m mypy",
        "types-node": "npm run typecheck",
    }


def test_a_seed_may_say_what_a_fresh_checkout_needs():
    seed = read_seed("seed", {"setup": "npm ci", "copy": [".env"]}, vouched=True)
    assert (seed.setup, seed.copy, seed.problems) == ("npm ci", (".env",), ())
    for bad in ({"setup": 1}, {"setup": ""}, {"copy": ["../x"]}, {"copy": ".env"}):
        assert read_seed("seed", bad, vouched=True).broken


def test_checks_are_found_under_the_names_that_ci_calls():
    scripts = {
        "check": "npm run check:type && npm run check:lint && npm run check:format && npm run check:css",
        "check:format": "prettier --check .",
        "check:lint": "eslint .",
        "check:css": "stylelint .",
        "check:type": "npm run check:type:js",
        "check:type:js": "tsc -p tsconfig.js.json",
        "fix:lint": "eslint --fix .",
    }
    assert commands(package(**scripts)) == {
        "lint": "npm run check:lint",
        "format": "npm run check:format",
        "types": "npm run check:type",
        "check-css": "npm run check:css",
    }
    assert found(package(**scripts)).not_found == ("tests",)


def test_a_plain_check_is_used_if_it_does_something_new():
    assert commands(package(test="jest", check="./ci")) == {"tests": "npm test", "check": "npm run check"}
    assert found({"Makefile": "check:\n\t./suite\n"}).candidates == (Candidate("check", "tests", "make check"),)
    assert found(package(test="jest")).not_found == ("lint",)


@pytest.mark.parametrize(("setting", "flags"), [("fix", "--no-fix"), ("fix-only", "--no-fix --no-fix-only")])
def test_a_linter_that_is_set_to_fix_is_told_not_to(setting, flags):
    files = {"pyproject.toml": f"[tool.ruff]\n{setting} = true", "Makefile": "lint:\n\truff check .\n"}
    assert commands(files) == {"lint": f"python3 -m ruff check {flags} ."}
