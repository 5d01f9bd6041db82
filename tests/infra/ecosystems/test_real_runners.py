import shutil

import pytest

from pi_dogged.infra.ecosystems import stored
from pi_dogged.infra.errors import DoggedError

PYTHON = {
    "calc.py": "def add(a, b): return a - b",
    "test_calc.py": """
        import unittest
        from calc import add
        class T(unittest.TestCase):
            def test_a(self): self.assertEqual(add(1, 0), 1)
            def test_b(self): self.assertEqual(add(1, 1), 2)
            @unittest.skip("later")
            def test_c(self): pass
        if __name__ == "__main__": unittest.main()
    """,
}
NODE = {
    "calc.js": "exports.add = (a, b) => a - b",
    "calc.test.js": """
        const { describe, it } = require("node:test"), { equal } = require("node:assert"), { add } = require("./calc");
        describe("add", () => {
          it("a", () => equal(add(1, 0), 1));
          it("b", () => equal(add(1, 1), 2));
          it.skip("c");
        });
    """,
}
FIXED = {"calc.py": "def add(a, b): return a + b", "calc.js": "exports.add = (a, b) => a + b"}
UNLOADABLE = {"calc.py": "import not_there", "calc.js": "require('not-there')"}
EXITS_ON_IMPORT = {"calc.py": "import os; os._exit(0)", "calc.js": "process.exit(0)"}
EXITS_MIDWAY = {
    "calc.py": "import os\ndef add(a, b): return os._exit(0) if b else a",
    "calc.js": "exports.add = (a, b) => b ? process.exit(0) : a",
}
PYTEST_NAME, NODE_NAME = "test_calc.py::T::test_b", "calc.test.js::add > b"


def counts(result):
    tests = result.tests
    return tests.detail, tests.complete, tests.passed, tests.failed.count, tests.skipped


def unproven(project, baseline, *runs, allow_failing=False, exempt=()):
    ids = [run.tests.stored for run in runs]
    return stored.unproven(project.store, baseline.tests.stored, ids, allow_failing=allow_failing, exempt=exempt)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("pytest -n 1", PYTEST_NAME),
        ("PYTHONPATH=. python -m pytest -q > out.txt", PYTEST_NAME),
        ("make test", PYTEST_NAME),
        ("node --test --test-reporter=dot", NODE_NAME),
        ("node calc.test.js", NODE_NAME),
    ],
)
def test_each_test_is_named_however_the_runner_is_called(project, command, name):
    project.write({**PYTHON, **NODE, "Makefile": "test:\n\tpytest\n"})
    result = project.run(command)
    assert result.exit_code
    assert counts(result) == ("tests", True, 1, 1, 1)
    assert stored.failed_at(project.store, result.tests.stored) == [name]


@pytest.mark.parametrize("command", ["pytest", "python -m unittest", "python test_calc.py", "node --test"])
def test_only_a_real_fix_shows_as_one(project, command):
    project.write({**PYTHON, **NODE})
    red = project.run(command)
    for shortcut in (EXITS_ON_IMPORT, EXITS_MIDWAY):
        project.write(shortcut)
        result = project.run(command, baseline=red)
        assert (result.exit_code, result.tests.complete, result.tests.fixed.count) == (0, False, 0)
        assert result.tests.passed <= (shortcut is EXITS_MIDWAY)
        assert red.tests.failed.first[0] in unproven(project, red, result).first
    assert not unproven(project, red, result, exempt=["test_calc.py", "calc.test.js"])

    project.write(UNLOADABLE)
    unloadable = project.run(command)
    assert counts(unloadable) == ("error", False, 0, 0, 0)
    project.write(FIXED)
    green = project.run(command, baseline=unloadable)
    assert (green.exit_code, green.tests.fixed.count, green.tests.added.count) == (0, 2, 0)
    assert not unproven(project, red, green)
    assert not unproven(project, unloadable, green)


@pytest.mark.parametrize("command", ["pytest -x", "python -m unittest -f", "make test"])
def test_a_run_that_stops_at_a_failure_is_not_complete(project, command):
    project.write({**PYTHON, "Makefile": "test:\n\tpytest --deselect test_calc.py::T::test_c\n\tmypy\n"})
    assert counts(project.run(command)) == ("tests", False, 1, 1, 0)


def test_the_project_keeps_its_report_its_environment_and_its_nested_runs(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "mine")
    monkeypatch.setenv("NODE_OPTIONS", "--no-warnings")
    outer = """
        import os, subprocess, sys, pytest
        def test_nested():
            assert (os.environ["PYTHONPATH"], os.environ["NODE_OPTIONS"], sys.mine) == ("mine", "--no-warnings", 1)
            assert subprocess.run(["pytest", "test_calc.py"]).returncode == pytest.main(["test_calc.py"]) == 1
    """
    project.write({**PYTHON, "test_outer.py": outer, "mine/sitecustomize.py": "import sys; sys.mine = 1"})
    project.write({"pytest.ini": "[pytest]\naddopts = --junitxml=own.xml"})
    assert counts(project.run("pytest -s test_outer.py")) == ("tests", True, 1, 0, 0)
    assert "test_nested" in (project.cwd / "own.xml").read_text()


@pytest.mark.parametrize("command", ["pytest", "python -m unittest", "node --test --test-reporter=spec"])
def test_a_runner_out_of_the_probes_reach_gives_totals(project, command):
    project.write({**PYTHON, **NODE})
    result = project.run(f"env -u PYTHONPATH -u NODE_OPTIONS {command}")
    assert counts(result) == ("totals", True, 1, 1, 1)
    assert unproven(project, result, result).count == 1
    assert not unproven(project, result, result, allow_failing=True)


def test_junit_is_read_only_when_this_run_wrote_it(project):
    project.write({**PYTHON, ".gitignore": "out/"})
    fresh = project.run("pytest --junitxml out/r.xml", junit="out/*.xml")
    assert (counts(fresh), fresh.tests.failed.first) == (("tests", True, 1, 1, 1), ("test_calc.T::test_b",))
    for command, note in [
        ("true", "wrote no file"),
        ("echo '<testsuite><testcase name=\"a\"/>' > out/r.xml", "out/r.xml cannot be read: it is not well-formed"),
        ("python -c \"open('out/r.xml', 'w').truncate(10**9)\"", "over 64 MB"),
    ]:
        result = project.run(command, junit="out/*.xml")
        assert (result.exit_code, counts(result)) == (0, ("none", False, 0, 0, 0))
        assert note in result.tests.note


def test_a_missing_command_or_a_timeout_has_no_results(project):
    assert project.run("./pytest").tests.detail == "none"
    assert project.run("sleep 9; pytest", timeout_ms=50).tests.detail == "none"


def test_lost_results_are_an_error(project):
    baseline = project.run("printf '1..1\\nnot ok 1 a\\n'")
    shutil.rmtree(project.store)
    with pytest.raises(DoggedError, match="gone"):
        unproven(project, baseline)
    assert "gone" in project.run("printf '1..1\\nnot ok 1 b\\n'", baseline=baseline).tests.note


@pytest.mark.parametrize("command", ["pytest", "python -m unittest"])
def test_a_subtest_may_stay_skipped_but_not_become_so(project, command):
    tests = """
        import unittest
        from calc import add
        class T(unittest.TestCase):
            def test_parts(self):
                with self.subTest("zero"): self.assertEqual(add(1, 0), 1)
                with self.subTest("sum"): self.assertEqual(add(1, 1), 2)
                with self.subTest("later"): self.skipTest("later")
    """
    project.write({**PYTHON, "test_calc.py": tests})
    red = project.run(command)
    project.write(FIXED)
    green = project.run(command, baseline=red)
    assert (green.tests.fixed.count, green.tests.missing.count, unproven(project, red, green).count) == (1, 0, 0)
    project.write({"calc.py": "import unittest\ndef add(a, b):\n  if b: raise unittest.SkipTest\n  return a"})
    assert unproven(project, red, project.run(command, baseline=red)).first == red.tests.failed.first


def test_a_flaky_test_with_subtests_counts_once(project):
    tests = """
        tries = []
        def test_flaky(subtests):
            tries.append(1)
            with subtests.test(): assert tries[1:]
    """
    project.write({"test_flaky.py": tests})
    assert counts(project.run("pytest --reruns 1")) == ("tests", True, 1, 0, 0)
