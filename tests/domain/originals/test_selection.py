import pytest

from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals.selection import Selection, is_telling, new_and_changed, with_originals
from pi_dogged.domain.test_results.compare import report
from pi_dogged.domain.test_results.results import Case, Results

A, B, C = "tests/test_a.py", "tests/test_b.py", "tests/test_c.py"
OLD = """\
import m

LIMIT = 3


def test_one():
    m.seen = True
    assert m.f(1)


@pytest.mark.parametrize(
    "n",
    [1, 2],
)
def test_many(n):
    assert m.f(n)
"""
ADDED = OLD + "\n\ndef test_new():\n    assert m.g()\n"
NAMES = [f"{A}::test_one", f"{A}::test_many[1]", f"{B}::test_b", f"{C}::test_c"]


def results(*more, failed=()):
    return Results([Case("failed" if n in failed else "passed", n.partition("::")[0], n) for n in (*NAMES, *more)])


def versions(edits):
    old = {A: OLD, B: "", C: "", "tests/helpers.py": ""}
    return [Version(files, lambda path, files=files: files.get(path, "")) for files in (old, old | edits)]


def test_the_originals_run_in_the_edited_files_and_in_those_that_failed_at_the_start():
    before = results(failed=[f"{C}::test_c"])
    assert with_originals([A], before, results(), *versions({A: ADDED})) == Selection((A, C), (B,))


@pytest.mark.parametrize("select", [with_originals, new_and_changed])
@pytest.mark.parametrize(
    "edits",
    [
        {"tests/helpers.py": "x = 1\n"},
        {"tests/conftest.py": "x = 1\n"},
        {"tests/data/sum.txt": "5"},
        {"pytest.ini": "[pytest]\n"},
        {A: ADDED + "m.f = lambda n: True\n"},
        {A: ADDED + "    m.f = lambda n: True\n"},
        {B: "from tests.test_a import LIMIT\n"},
    ],
)
def test_an_edit_that_other_tests_may_notice_gets_the_whole_suite(select, edits):
    edits = {A: ADDED} | edits
    assert select(edits, results(), results(), *versions(edits)) is None


def test_a_deleted_file_runs_beside_the_smallest_that_is_left():
    now = Results(results(f"{B}::test_more").cases[2:])
    old, _ = versions({})
    assert with_originals([A], results(), now, old, Version([B, C], old.text)) == Selection((A, C), (B,))


@pytest.mark.parametrize(
    ("code", "seen", "expected"),
    [
        (0, Results(results().cases[:2]), True),
        (0, Results(results().cases[:1]), False),
        (1, Results(results(failed=NAMES).cases[:2]), True),
        (2, Results(unloaded=[A]), True),
        (1, Results(results().cases[:2]), False),
    ],
    ids=["passes", "passes with fewer", "fails", "cannot load", "fails for coverage"],
)
def test_when_a_selected_run_stands_for_a_whole_one(code, seen, expected):
    result = Result("t", "", code, tests=report(seen, results()))
    assert is_telling(Selection((A,), (B, C)), results(), result) == expected


PATCHING = """\
import enum
import sys

SEEN = {
    "a": 1,
}
TEXT = '''
any
'''
if sys.version_info < (3, 11):
    enum.StrEnum = enum.Enum
else:
    SEEN.update(b=2)
"""


@pytest.mark.parametrize(
    ("added", "is_selected"),
    [
        ("def test_new():\n    assert SEEN\n", True),
        ("def test_new():\n    SEEN['a'] = 2\n", False),
        ("def test_new():\n    enum.Enum = None\n", False),
        ("if True:\n    enum.StrEnum = enum.Enum\n", False),
    ],
)
def test_what_a_file_did_to_others_at_the_start_costs_no_whole_run(added, is_selected):
    old, new = (versions({A: text})[1] for text in (PATCHING + OLD, PATCHING + added + OLD))
    assert bool(with_originals([A], results(), results(), old, new)) == is_selected


def test_a_runner_that_gives_only_totals_gets_the_whole_suite():
    totals = Results(unnamed={"passed": 4})
    assert with_originals([A], totals, totals, *versions({A: ADDED})) is None


@pytest.mark.parametrize(
    ("text", "new", "spared"),
    [
        (ADDED, "test_new", ("test_many", "test_one")),
        ("import os\n" + ADDED, "test_new", ("test_many", "test_one")),
        (ADDED.replace("m.seen = True", "pass"), "test_new", ("test_many",)),
        (ADDED.replace("[1, 2]", "[1, 3]"), "test_new", ("test_one",)),
        (OLD.replace("m.f(n)", "m.f(n + 1)"), "test_many[2]", ("test_one",)),
        (ADDED.replace("LIMIT = 3", "LIMIT = 4"), "test_new", ()),
        (ADDED.replace("test_new", "test_one_more"), "test_one_more", ("test_many",)),
    ],
)
def test_only_new_and_changed_tests_run_on_the_old_source(text, new, spared):
    chosen = new_and_changed([A], results(), results(f"{A}::{new}"), *versions({A: text}))
    assert (chosen.files, chosen.spared_files, chosen.spared_titles) == ((A,), (B, C), spared)
