"""recorded/ holds what the real runners printed for a project where test a passes, b fails and c is skipped."""

from pathlib import Path

import pytest

from pi_dogged.domain.checks.reading import Reading
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.test_results.reports import read_junit
from pi_dogged.domain.test_results.results import UnreadableError, merged

RECORDED = Path(__file__).with_name("recorded")


def reading(command, files=None):
    return Reading(command, Version(files or {}, lambda path: (files or {}).get(path, "")))


def read(output, command="./test", code=1, junit=(), *, step=4096):
    run = reading(command)
    for start in range(0, len(output), step):
        run.feed(output[start : start + step])
    return run.finish(code, junit=junit)


def summary(results):
    failed = [case.name for case in results.cases if case.outcome == "failed"]
    return results.detail, results.complete, *map(results.count, ("passed", "failed", "skipped")), *failed


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "cargo": ("tests", True, 2, 1, 1, "calc::tests::b"),
        "cargo-stopped": ("tests", False, 1, 1, 1, "calc::tests::b"),
        "cargo-quiet": ("totals", True, 2, 1, 1),
        "cargo-exit": ("tests", False, 2, 0, 0),
        "cargo-unbuilt": ("error", False, 0, 0, 0),
        "go": ("tests", True, 2, 1, 1, "example.com/calc::TestB"),
        "go-json": ("tests", True, 2, 1, 1, "example.com/calc::TestB"),
        "go-plain": ("totals", True, 1, 1, 0),
        "go-unbuilt": ("tests", False, 1, 0, 0),
        "go-exit": ("tests", False, 1, 0, 0),
        "jest": ("totals", True, 1, 1, 1),
        "vitest": ("totals", True, 1, 1, 1),
        "mocha": ("totals", True, 1, 1, 1),
        "mocha-tap": ("tests", True, 1, 1, 1, "add b"),
        "tape": ("tests", True, 1, 1, 1, "b"),
    }.items(),
)
def test_real_output_is_read_however_it_arrives(name, expected):
    output, command = (RECORDED / f"{name}.txt").read_bytes(), "go test | cat" if name == "go-plain" else "go test"
    assert summary(read(output, command)) == expected
    assert summary(read(output.replace(b"\n", b"\x1b[0m\r\n"), command, step=7)) == expected


BUN = """bun test v1.5.0 (9749a871a)

a.test.ts:
(pass) a [0.16ms]
(fail) add > b [0.46ms]
(skip) c

1 tests failed:
(fail) add > b [0.46ms]

 1 pass
 1 skip
 1 fail
Ran 3 tests across 1 file. [44.00ms]
"""
BUN_UNLOADED = BUN.replace("\n1 tests", "b.test.ts:\n# Unhandled error between tests\n1 tests").replace(
    "1 fail", "2 fail"
)
NEXTEST = """    Starting 2 tests across 1 binary
        PASS [   0.004s] (1/2) calc a
        FAIL [   0.295s] (2/2) calc b
     Summary [   0.309s] 2 tests run: 1 passed, 1 failed, 0 skipped
        FAIL [   0.295s] (2/2) calc b
"""


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (BUN, ("tests", True, 1, 1, 1, "a.test.ts::add > b")),
        (BUN.replace("(pass)", "✓").replace("(fail)", "✗"), ("tests", True, 1, 1, 1, "a.test.ts::add > b")),
        (BUN.replace("(pass) a [0.16ms]\n", ""), ("totals", True, 1, 1, 1, "a.test.ts::add > b")),
        (BUN_UNLOADED, ("tests", False, 1, 1, 1, "a.test.ts::add > b")),
        (BUN + "Bailed out after 1 failure", ("tests", False, 1, 1, 1, "a.test.ts::add > b")),
        (BUN.partition("(fail)")[0], ("tests", False, 1, 0, 0)),
        (NEXTEST, ("tests", True, 1, 1, 0, "calc::b")),
        (NEXTEST.replace("        PASS [   0.004s] (1/2) calc a\n", ""), ("totals", True, 1, 1, 0, "calc::b")),
        (NEXTEST.replace("2 tests run", "2/3 tests run"), ("tests", False, 1, 1, 0, "calc::b")),
        (NEXTEST * 2, ("tests", True, 2, 2, 0, "calc::b", "calc::b #2")),
    ],
)
def test_bun_and_nextest_are_read_whatever_they_leave_out(output, expected):
    assert summary(read(output.encode())) == expected


def test_a_maven_run_that_skips_a_module_is_not_complete():
    reports = [read_junit([b'<testsuite><testcase name="a"><failure/></testcase></testsuite>'])]
    output = b"[INFO] Reactor Summary:\n[INFO] a .......... FAILURE [  1.1 s]\n[INFO] b .......... SKIPPED\n"
    assert not read(output, "mvn test", 1, reports).complete
    assert read(output.replace(b"SKIPPED", b"SUCCESS [  1.1 s]"), "mvn test", 1, reports).complete


@pytest.mark.parametrize("tap", [b"1..2\nok 1 a\n", b"TAP version 13\nok 1 a\n", b"1..1\nok 1 a\nBail out!\n"])
def test_tap_that_breaks_off_is_not_complete(tap):
    assert summary(read(tap)) == ("tests", False, 1, 0, 0)


def test_a_file_that_node_counts_as_a_test_is_no_pass():
    assert read(b"TAP version 13\nok 1 - /project/a.test.js\n1..1\n").count("passed") == 0
    assert read("✔ a.test.js (40.1ms)\n\u2139 pass 1\n".encode()).count("passed") == 0


def test_other_output_gives_no_results():
    with pytest.raises(UnreadableError, match="no test runner"):
        read(b"ok\nok 1 thing\nOK\nPASS\n3 passed\n[INFO] step SKIPPED\n(pass) a\n")
    with pytest.raises(UnreadableError, match="no test runner"):
        read((RECORDED / "cargo-unbuilt.txt").read_bytes(), "cargo clippy", 101)


def test_junit_names_are_masked_and_told_apart():
    xml = b"""\xef\xbb\xbf<testsuites><testsuite name="s">\r\n<testcase name="a"/><testcase name="a"><error/></testcase>
        <testcase classname="C" name="b sk-ant-abcdefgh12345678"><failure/></testcase>
        <testcase name="c"><skipped/></testcase><testcase name="d"><flakyFailure/></testcase>
        </testsuite></testsuites>"""
    assert summary(merged([read_junit([xml])])) == ("tests", True, 2, 2, 1, "s::a #2", "C::b [masked]")


@pytest.mark.parametrize("xml", [b"", b"<html/>", b"<testsuite>", b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>'])
def test_broken_junit_is_refused(xml):
    with pytest.raises(UnreadableError):
        read_junit([xml])


@pytest.mark.parametrize(("command", "code"), [("go test -failfast", 1), ("go test", 137), ("go test", None)])
def test_a_run_that_was_killed_or_told_to_stop_early_is_not_complete(command, code):
    assert not read((RECORDED / "go.txt").read_bytes(), command, code).complete


def test_go_stays_quiet_where_its_output_is_used():
    assert not reading("make test", {"Makefile": "GO = go\ntest:\n\t$(GO) test ./... \\\n > out.txt"}).prelude.strip()
    assert not reading("make test | tee log", {"Makefile": "test:\n\tgo test"}).prelude.strip()
    assert "-test.v" in reading("go test ./... 2>&1\nls | wc").prelude
