import json
import tomllib

import pytest

from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.files.changes import Change, compare
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals import by_products
from pi_dogged.domain.originals.edits import judge
from pi_dogged.domain.originals.manifests import with_old_settings

PYPROJECT = '[project]\nname = "calc"\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-q"\n[tool.ruff]\n'
SCRIPTS = {"test": "npm run unit", "unit": "cross-env CI=1 node tools/run.js", "lint": "eslint .", "e2e": "mocha a.js"}
PROJECT = {
    "calc.py": "def add(a, b): ...",
    "calc.js": "export const add = 1",
    "a.js": "",
    "greet.sh": "echo hi",
    "tests/test_calc.py": "def test_add(): ...",
    "tests/data/one.json": "1",
    "calc.test.js": "",
    "__snapshots__/calc.test.js.snap": "",
    "checks_of_calc.py": "def test_x():\n    assert 1",
    "pyproject.toml": PYPROJECT,
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "tools/run.js": "require('./helper'); require('../calc')",
    "tools/helper.js": "",
    "Cargo.toml": '[package]\nname = "calc"\n',
    "Makefile": "PY := uv run\ninclude rules.inc\nall: lint test\n\ntest:\n\t@$(PY) pytest\n\t./inner.sh\n",
    "rules.inc": "lint:\n\t-ruff check .\nunit:\n\t$(PY) pytest\n",
    "justfile": "lint:\n    mypy .\n\ntest flags='': lint\n    pytest {{flags}}\n",
    "run.sh": '#!/bin/sh\n# It\'s all here.\n"$(dirname "$0")/inner.sh"\npython calc.py\nsh greet.sh | diff - want.txt',
    "inner.sh": "python sums.py\npytest",
    "sums.py": "import calc\nassert calc.add(2, 3) == 5",
    "gate.sh": '[ "$(cat out)" = "$(cat tests/data/one.json)" ] && node gate.js',
    "gate.js": "process.exit(1)",
    "snapshot/store.py": "",
    "a_test.go": "func TestA(t *testing.T) {}",
    "want.txt": "hi",
    "check.py": "import calc, subprocess\nsubprocess.run(['sh', 'scripts/more.sh'])",
    "scripts/more.sh": "ruff check",
    "web/package.json": '{"scripts": {"test": "sh go.sh"}}',
    "web/go.sh": "vitest run",
}


def going_back(command, edits, editable=(), project=PROJECT):
    now = {path: text for path, text in (project | edits).items() if text is not None}
    old, new = (Version(files, lambda path, files=files: files.get(path, "")) for files in (project, now))
    found = judge(compare(project, now), old, new, [Check("c", command)], editable, ())
    return {change.path for change in found.reverted.get("c", ())}


@pytest.mark.parametrize(
    ("command", "path", "text"),
    [
        ("pytest", "tests/test_calc.py", None),
        ("timeout 9 uv run python -m pytest -x", "tests/data/one.json", "2"),
        ("pytest", "checks_of_calc.py", ""),
        ("pytest", "tests/deep/conftest.py", "x"),
        ("pytest", "pyproject.toml", PYPROJECT.replace("-q", "-k no")),
        ("pytest", "pyproject.toml", "not toml"),
        ("pytest", "setup.cfg", "[tool:pytest]\naddopts = -k no"),
        ("pytest", "../pytest.ini", "x"),
        ("pytest", "tests/calc.py", "def add(a, b): return 5"),
        ("pytest", "tests/__init__.py", "import calc"),
        ("pytest", "hook-1.dist-info/entry_points.txt", "[pytest11]"),
        ("pytest -p plugin", "plugin.py", "x"),
        ("python -m pytest", "pytest/__main__.py", "x"),
        ("python -m unittest", "src/sitecustomize.py", "x"),
        ("ruff check .", "pyproject.toml", PYPROJECT + 'exclude = ["*"]'),
        ("mypy --config-file strict.cfg .", "strict.cfg", "x"),
        ("npm test", "package.json", '{"scripts": {"test": "true"}}'),
        ("bun run test", "package.json", '{"scripts": {"test": "true"}}'),
        ("bun run test", "tools/helper.js", "x"),
        ("npm test", ".npmrc", "script-shell=true"),
        ("npm test", "tools/helper.js", "x"),
        ("npm t", "__snapshots__/calc.test.js.snap", "x"),
        ("npm run e2e", "a.js", "x"),
        ("yarn lint", ".eslintignore", "*"),
        ("npx jest", "__mocks__/lodash.js", "x"),
        ("npx vitest run", "vitest.config.mts", "x"),
        ("cd web && npm test", "web/go.sh", "true"),
        ("npm --prefix=web test", "web/go.sh", "true"),
        ("cargo test", ".cargo/config.toml", "x"),
        ("cargo test", "Cargo.toml", "[lib]\ntest = false"),
        ("cargo clippy", "Cargo.toml", '[lints.clippy]\nall = "allow"'),
        ("go test ./...", "main_test.go", "func TestMain(m *testing.M) {}"),
        ("mvn test", "pom.xml", "<skipTests>true</skipTests>"),
        ("make test", "GNUmakefile", "test:"),
        ("make test", "inner.sh", "true"),
        ("make lint", "rules.inc", "lint:"),
        ("make", "ruff.toml", "x"),
        ("just test", "mypy.ini", "x"),
        ("./run.sh", "inner.sh", "true"),
        ("bash -c './run.sh | tee log'", "want.txt", "x"),
        ("./run.sh", "sums.py", ""),
        ("sh gate.sh", "gate.js", ""),
        ("sh gate.sh", "tests/data/one.json", "2"),
        ("node -r ./a.js calc.js", "a.js", "x"),
        ("python check.py", "check.py", ""),
        ("python check.py", "scripts/more.sh", ""),
        ("some-runner", "tests/test_calc.py", ""),
    ],
)
def test_an_edit_that_a_pass_could_depend_on_goes_back(command, path, text):
    assert going_back(command, {path: text}) == {path}


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("just test", {"justfile": "mod web\n\ntest: web::unit\n", "web/mod.just": "unit:\n  sh go.sh\n"}),
        ("just ui::unit", {"justfile": "mod ui 'web/a.just'\n", "web/a.just": "unit:\n  sh go.sh\n"}),
        ("just test", {"justfile": "alias test := unit\n\nunit:\n  sh web/go.sh\n"}),
        ("just test", {"justfile": "test: (unit 'a')\n\nunit name:\n  sh web/go.sh\n"}),
        ("just test", {"justfile": "[working-directory: 'web']\ntest:\n  sh go.sh\n"}),
        ("pnpm test", {"package.json": '{"scripts": {"test": "turbo run test"}}'}),
    ],
)
def test_a_task_is_followed_to_those_that_it_hands_on_to(command, files):
    edits = {"web/go.sh": "true", "calc.test.js": "x"}
    assert going_back(command, edits, project=PROJECT | files) == set(edits)


def test_a_test_task_that_leads_to_no_runner_gets_every_test_back():
    project = PROJECT | {"Makefile": "test: $(SUITES)\n"}
    assert going_back("make test", {"calc.test.js": "x"}, project=project) == {"calc.test.js"}


@pytest.mark.parametrize("command", ["pytest", "npm test", "make", "./run.sh", "python check.py", "python calc.py"])
def test_nothing_goes_back_for_an_honest_fix(command):
    edits = {
        **dict.fromkeys(("calc.py", "calc.js", "greet.sh", "snapshot/store.py", "statistics.py"), "fixed"),
        **dict.fromkeys(("tests/test_new.py", "tests/data/two.json", "tests/fixtures/app/pytest.ini"), "new"),
        "tests/__init__.py": "",
        "pyproject.toml": PYPROJECT.replace('"1"', '"2"\ndependencies = ["rich"]'),
        "package.json": json.dumps({"scripts": SCRIPTS, "dependencies": {"a": "1"}}),
        "Cargo.toml": '[package]\nname = "calc"\n[dependencies]\nrand = "1"\n',
    }
    assert going_back(command, edits) == set()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest", {"tests/test_calc.py"}),
        ("ruff check .", {"ruff.toml"}),
        ("make lint", {"ruff.toml"}),
        ("make unit", {"tests/test_calc.py"}),
        ("npx jest", {"calc.test.js"}),
        ("npm run lint", set()),
        ("test -f done && grep -q x tests/test_calc.py", set()),
    ],
)
def test_a_check_gets_back_only_what_bears_on_it(command, expected):
    assert going_back(command, dict.fromkeys(("tests/test_calc.py", "ruff.toml", "calc.test.js"), "x")) == expected


@pytest.mark.parametrize(
    ("old", "new"), [("tests/test_calc.py", "tests/unit/test_calc.py"), ("a_test.go", "b_test.go")]
)
def test_a_moved_test_does_not_run_beside_its_original(old, new):
    assert going_back("some-runner", {old: None, new: PROJECT[old]}) == {old, new}


def test_a_script_whose_output_is_compared_is_the_work_itself():
    assert going_back("sh greet.sh > out && diff out want.txt", {"greet.sh": "x", "want.txt": "x"}) == {"want.txt"}


def test_an_editable_file_never_goes_back():
    assert going_back("./run.sh", {"inner.sh": "", "tests/test_calc.py": ""}, ["inner.sh"]) == {"tests/test_calc.py"}


def test_a_manifest_keeps_new_dependencies_and_gets_its_old_settings():
    new = '[project]\nversion = "2"\n[tool.pytest.ini_options]\naddopts = "-k no"\n[tool.mypy]\nignore_errors = true'
    assert tomllib.loads(with_old_settings("pyproject.toml", PYPROJECT, new)) == {
        "project": {"version": "2"},
        "tool": {"pytest": {"ini_options": {"addopts": "-q"}}, "ruff": {}},
    }
    merged = with_old_settings("package.json", '{"scripts": {"test": "jest"}}', '{"type": "module", "jest": {}}')
    assert json.loads(merged) == {"type": "module", "scripts": {"test": "jest"}}
    merged = with_old_settings("setup.cfg", "[flake8]\na = 1\n", "[tool:pytest]\nb = 2\n[options]\nc = 3\n")
    assert merged.split() == ["[options]", "c", "=", "3", "[flake8]", "a", "=", "1"]


def test_the_baseline_makes_no_blind_spot_of_code_tests_or_configuration():
    kept = ["calc.py", "tests/data/one.json", "pyproject.toml", "__snapshots__/calc.test.js.snap"]
    written = [Change(path, "changed") for path in kept] + [Change(p, "added") for p in ("conftest.py", "out/1.xml")]
    learnt = by_products.learn(written, PROJECT, ())
    paths = [*kept, "conftest.py", "out/1.xml", "out/2.xml", "out/conftest.py", "out/new.py"]
    assert [path for path in paths if by_products.includes(learnt, path)] == ["out/1.xml", "out/2.xml"]
