"""recorded/ holds what the real runners printed for a project where test a passes, b fails and c is skipped."""

from pathlib import Path

import pytest

from pi_dogged.domain.test_results.junit import read_junit
from pi_dogged.domain.test_results.printed import PrintedResults
from pi_dogged.domain.test_results.reading import chosen, uses_go_output
from pi_dogged.domain.test_results.results import UnreadableError, merged

RECORDED = Path(__file__).with_name("recorded")


def read(output, *, step=4096, go_is_verbose=False):
    printed = PrintedResults(go_is_verbose=go_is_verbose)
    for start in range(0, len(output), step):
        printed.feed(output[start : start + step])
    return printed.finish()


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
    output, verbose = (RECORDED / f"{name}.txt").read_bytes(), name != "go-plain"
    assert summary(merged(read(output, go_is_verbose=verbose))) == expected
    assert summary(merged(read(output.replace(b"\n", b"\x1b[0m\r\n"), step=7, go_is_verbose=verbose))) == expected


@pytest.mark.parametrize("tap", [b"1..2\nok 1 a\n", b"TAP version 13\nok 1 a\n", b"1..1\nok 1 a\nBail out!\n"])
def test_tap_that_breaks_off_is_not_complete(tap):
    assert summary(merged(read(tap))) == ("tests", False, 1, 0, 0)


def test_a_file_that_node_counts_as_a_test_is_no_pass():
    assert merged(read(b"TAP version 13\nok 1 - /project/a.test.js\n1..1\n")).count("passed") == 0
    assert merged(read("✔ a.test.js (40.1ms)\n\u2139 pass 1\n".encode())).count("passed") == 0


def test_other_output_gives_no_results():
    assert read(b"ok\nok 1 thing\nOK\nPASS\n3 passed\n") == []
    with pytest.raises(UnreadableError, match="no test runner"):
        chosen("cargo clippy", 101, read((RECORDED / "cargo-unbuilt.txt").read_bytes()), None)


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
    assert not chosen(command, code, read((RECORDED / "go.txt").read_bytes()), None).complete


def test_go_stays_quiet_where_its_output_is_used():
    assert uses_go_output("test:\n\t$(GO) test ./... \\\n > report.txt")
    assert not uses_go_output("go test ./... 2>&1\nls | wc")
