import pytest

from pi_dogged.domain.test_results.compare import need_change, report, unproven
from pi_dogged.domain.test_results.matching import among
from pi_dogged.domain.test_results.results import Case, Results, merged


def run(passed="", failed="", skipped="", **more):
    groups = {"passed": passed, "failed": failed, "skipped": skipped}
    return Results([Case(outcome, "t.py", name) for outcome, names in groups.items() for name in names.split()], **more)


def owed(before, *runs, allow_failing=False, exempt=()):
    return unproven(before, runs, allow_failing=allow_failing, exempt=exempt)


def test_each_change_is_named():
    before, now = run("same breaks deleted muted", "mended red"), run("same mended new", "breaks red bad", "muted")
    found = report(now, before)
    assert (found.fixed.first, found.still_failing.first) == (("mended",), ("red",))
    assert (found.broken.first, found.added.first) == (("bad", "breaks"), ("bad", "new"))
    assert found.missing.first == ("deleted", "muted")
    assert owed(before, now, run("deleted muted")).first == ("breaks", "red")
    assert owed(before, now, run("deleted muted"), allow_failing=True).first == ("breaks",)
    assert owed(before).count == 6


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("t[<A@0x7f01>]", "t[<A@0x7fe2>]"),
        ("t[/tmp/a1/x]", "t[/tmp/zz/x]"),
        ("t[2026-01-02T10:00:01.5]", "t[2026-01-03T11:30:00.25]"),
        ("t[1766000000.123456]", "t[1766000009.654321]"),
        ("t[0b9e4c1a-aaaa-4bbb-8ccc-0123456789ab]", "t[ffffffff-1234-4bbb-9ddd-ba9876543210]"),
    ],
)
def test_a_name_may_differ_from_run_to_run(earlier, later):
    found = report(run(later), run(failed=earlier))
    assert (found.fixed.first, found.added.count, found.missing.count) == ((later,), 0, 0)


def test_another_case_stands_in_for_one_that_passed_but_not_for_one_that_failed():
    assert not owed(run("t[xq]"), run("t[pz]"))
    assert owed(run("t[1] t[2]"), run("t[3]")).count == 1
    assert owed(run(failed="t[2-3]"), run("t[2-0]")).first == ("t[2-3]",)


def twins(outcomes):
    named = {"P": "passed", "F": "failed", "S": "skipped"}
    return merged([Results([Case(named[letter], "", "adds") for letter in outcomes])])


@pytest.mark.parametrize(
    ("before", "now", "fixed_broken_added_missing"),
    [
        ("FP", "PP", (1, 0, 0, 0)),
        ("FP", "PF", (1, 1, 0, 0)),
        ("FP", "P", (0, 0, 0, 1)),
        ("PF", "F", (0, 0, 0, 1)),
        ("F", "PP", (1, 0, 1, 0)),
        ("FPF", "PPPF", (1, 0, 1, 0)),
        ("FPFPF", "PPPFPP", (2, 0, 1, 0)),
        ("FSP", "PPSP", (1, 0, 1, 0)),
        ("FPPP", "PPFPP", (1, 1, 1, 0)),
        ("PPF", "FPPP", (1, 1, 1, 0)),
    ],
)
def test_tests_of_one_name_are_told_apart_though_their_numbers_move(before, now, fixed_broken_added_missing):
    found = report(twins(now), twins(before))
    assert (found.fixed.count, found.broken.count, found.added.count, found.missing.count) == fixed_broken_added_missing


def test_a_twins_number_is_not_another_tests_name():
    assert len({case.name for case in merged([run("a a"), Results([Case("failed", "", "a #2")])]).cases}) == 3


def test_tests_that_could_not_be_loaded_have_to_pass():
    before = Results(unloaded=["t.py"])
    assert report(run("a b"), before).fixed.count == 2
    assert owed(before, run(skipped="a")).first == ("t.py",)


def test_totals_are_compared_as_totals():
    before, now = Results(unnamed={"passed": 5, "failed": 2}), Results(unnamed={"passed": 6})
    assert (report(now, before).fixed.count, report(now, before).missing.count, owed(before, now).count) == (1, 1, 1)
    assert owed(run("a"), Results(unnamed={"passed": 9}, cut_short=True)).count == 1


def test_a_place_is_found_in_its_file():
    is_exempt = among(["tests/test_a.py", "src/test/java/x/ATest.java", "pkg/b/b_test.go"])
    assert all(map(is_exempt, ["test_a.py", "tests.test_a.T", "test_a", "x.ATest", "example.com/m/pkg/b"]))
    assert not any(map(is_exempt, ["", "other/test_a.py", "tests.test_ab.T", "x.BTest", "example.com/m/pkg"]))


def test_a_new_test_that_fails_is_told_from_a_broken_one():
    assert report(run(failed="old new"), run("old")).new_failing.first == ("new",)


@pytest.mark.parametrize(
    ("now", "on_old_source", "expected"),
    [
        (run("old red a b c"), run("old c", "red a b"), (("a", "b"), ())),
        (run("old red a"), run("old a", "red"), ((), ())),
        (run("old red"), run(failed="old red"), ((), ("old",))),
        (run("old red a"), run(unloaded=["t.py"]), (("a",), ())),
        (run("old red"), run(unloaded=["t.py"]), ((), ("old",))),
        (run("old red a"), run(cut_short=True), (("a",), ())),
        (run("old red a"), run("old", "red"), None),
        (run("old red a"), run(failed="red", cut_short=True), None),
        (run("old red a"), run(unnamed={"failed": 1}), None),
    ],
)
def test_the_new_and_changed_tests_that_need_the_change(now, on_old_source, expected):
    found = need_change(run("old", "red"), now, on_old_source, ["t.py"])
    assert (found and (found.added.first, found.changed.first)) == expected
