"""The contract that every ecosystem keeps. A new one needs a line in SAMPLES."""

import ast
import re
from pathlib import Path
from typing import NamedTuple

import pytest

from pi_dogged.domain.checks.discovery import discover
from pi_dogged.domain.checks.reading import Reading
from pi_dogged.domain.ecosystems import BY_NAME, ECOSYSTEMS, ecosystem_of
from pi_dogged.domain.ecosystems.ecosystem import Project, Use, listed
from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.files.changes import compare
from pi_dogged.domain.originals.edits import judge
from pi_dogged.domain.originals.reach import reach_of
from pi_dogged.domain.shell.tools import ends_with_tests

ROOT = Path(__file__).parents[2]
CSPROJ = "<Project><IsTestProject>false</IsTestProject></Project>"
CTEST = """Test project /calc/build
1/3 Test #1: a ................................   Passed    0.00 sec
2/3 Test #2: b ................................***Failed    0.00 sec
3/3 Test #3: c ................................***Not Run (Disabled)   0.00 sec

50% tests passed, 1 tests failed out of 2
"""


class Sample(NamedTuple):
    command: str
    source: str
    shortcuts: dict[str, str]  # Edits that have to go back.
    project: dict[str, str] = {}  # In which its tests are found.
    output: str = ""  # Of a run in which one test passes, one fails and one is skipped.


SAMPLES = {
    "just": Sample("just test", "a.py", {"justfile": "test:"}, {"justfile": "test:\n  pytest"}),
    "make": Sample("make test", "a.c", {"Makefile": "test:"}, {"Makefile": "test:\n\tctest"}),
    "python": Sample(
        "pytest",
        "a.py",
        {"test_a.py": "x", "conftest.py": "x"},
        {"test_a.py": ""},
        "1 failed, 1 passed, 1 skipped in 1s",
    ),
    "js": Sample(
        "jest",
        "a.js",
        {"a.test.js": "x", "jest.config.js": "x"},
        {"package.json": '{"scripts": {"test": "jest"}}'},
        "Tests: 1 failed, 1 skipped, 1 passed, 3 total",
    ),
    "rust": Sample("cargo llvm-cov", "a.rs", {"tests/a.rs": "x", "Cargo.toml": "lib.test = false"}, {"Cargo.toml": ""}),
    "go": Sample("ginkgo", "a.go", {"a_test.go": "x"}, {"go.mod": ""}),
    "jvm": Sample("mvn test", "A.java", {"ATest.java": "x", "pom.xml": "<skipTests>true"}, {"pom.xml": ""}),
    "ruby": Sample(
        "rspec", "lib/a.rb", {"spec/helper.rb": "x", ".rspec": "x"}, {".rspec": ""}, "3 examples, 1 failure, 1 pending"
    ),
    "php": Sample(
        "vendor/bin/pest",
        "src/A.php",
        {"ATest.php": "x", "phpunit.xml": "x", "composer.json": '{"autoload-dev": {"files": ["a.php"]}}'},
        {"phpunit.xml": ""},
        "Tests: 3, Assertions: 2, Failures: 1, Skipped: 1.",
    ),
    "c": Sample(
        "ctest",
        "a.c",
        {"test_a.c": "x", "CMakeLists.txt": "set_tests_properties(a PROPERTIES DISABLED 1)"},
        {"CMakeLists.txt": "include(CTest)"},
        CTEST,
    ),
    "dotnet": Sample(
        "dotnet test",
        "Calc/A.cs",
        {"Calc.Tests/Helper.cs": "x", "Calc.Tests/Calc.Tests.csproj": CSPROJ, "a.runsettings": "x"},
    ),
    "shell": Sample("bats .", "a.sh", {"a.bats": "x"}, output="1..3\nok 1 a\nnot ok 2 b\nok 3 c # skip"),
    "other": Sample("swift test", "A.swift", {"ATests.swift": "x"}),
    "*": Sample("task test", "a.py", {"Taskfile.yml": "x", "a.feature": "x"}),
}


def project(files):
    return Project(files, lambda path: files.get(path, ""))


@pytest.fixture(params=ECOSYSTEMS, ids=lambda each: each.name)
def ecosystem(request):
    return request.param


def test_no_two_share_a_name_or_a_suffix(ecosystem):
    assert BY_NAME[ecosystem.name] is ecosystem
    assert all(ecosystem_of(f"a.{suffix}") is ecosystem for suffix in ecosystem.suffixes.split())


def test_each_runner_gets_a_baseline_and_each_tool_its_settings_back(ecosystem):
    for purpose, commands in (("test", ecosystem.runners), ("lint", ecosystem.linters)):
        for command in listed(commands):
            assert Use(purpose, ecosystem.name) in reach_of(command, project({}), project({})).uses, command
            assert ends_with_tests(f"timeout 60 {command}") == (purpose == "test"), command


def test_no_pattern_matches_everything(ecosystem):
    for name in ("test_definition", "asserts", "suppressions", "runner_marks", "library_frames", "temporary_names"):
        assert not re.search(getattr(ecosystem, name) or "(?!)", "a = b"), name


def test_shortcuts_go_back_and_source_stays(ecosystem):
    sample = SAMPLES[ecosystem.name]
    old = dict.fromkeys([sample.source, *sample.shortcuts], "")
    new = {sample.source: "x", **sample.shortcuts}
    edits = judge(compare(old, new), project(old), project(new), [Check("c", sample.command)], (), ())
    assert {change.path for change in edits.reverted["c"]} == sample.shortcuts.keys()


def test_its_tests_are_found_only_in_its_own_projects(ecosystem):
    assert ecosystem.find(project({"README.md": ""})) is None
    if files := SAMPLES[ecosystem.name].project:
        assert ecosystem.find(project(files))
        assert ends_with_tests(discover(project(files)).candidates[0].command)


@pytest.mark.parametrize("sample", [each for each in SAMPLES.values() if each.output], ids=lambda each: each.command)
def test_its_output_is_read_once(sample):
    reading = Reading(sample.command, project({}))
    reading.feed(sample.output.encode())
    results = reading.finish(1)
    assert (results.complete, *map(results.count, ("passed", "failed", "skipped"))) == (True, 1, 1, 1)


def test_no_rule_outside_the_ecosystems_names_a_runner():
    programs = {phrase.split()[0] for each in ECOSYSTEMS for phrase in listed(each.runners)}
    programs -= {"go", "node", "prove", "stack", "mix", "swift", "dart", "zig"}  # Plain words too.
    named = re.compile(rf"\b({'|'.join(map(re.escape, programs))})\b")
    found = []
    for file in (file for folder in ("domain", "infra", "projections") for file in (ROOT / folder).rglob("*.py")):
        nodes = [] if "ecosystems" in file.relative_to(ROOT).parts else list(ast.walk(ast.parse(file.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        found += [f"{file.relative_to(ROOT)}: {name[0]}" for text in texts if (name := named.search(text))]
    assert found == []
