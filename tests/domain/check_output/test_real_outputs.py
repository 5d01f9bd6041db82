"""The stored outputs of real tools. `generate.py` and `many_failures.py` in `scripts/excerpts` make them."""

import importlib
import re
from pathlib import Path

import pytest

from pi_dogged.domain.sanitize.plain import plain

SCRIPTS = Path(__file__).parents[3] / "scripts/excerpts"


@pytest.fixture
def scorer(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    return importlib.import_module("score")


@pytest.fixture
def many_failures(scorer):
    return {case.command: case for case in scorer.load_cases(importlib.import_module("cases").MANY_FAILURES)}


# How each format opens a diagnostic.
OPENINGS = {
    "ruff check --select F .": r"F\d{3} ",
    "ruff check --select F --output-format concise .": r"shop/",
    "ruff check --select F --output-format grouped .": r" +\d+:\d+ ",
    "mypy shop": r"\S+ error: ",
    "mypy --pretty shop": r"\S+ error: ",
    "pytest": r"_+ test_",
    "pytest -q --tb=short": r"_+ test_",
    "tsc": r"src/",
    "tsc --pretty": r"src/",
    "eslint src": r" +\d+:\d+ ",
    "cargo build --offline": r"error\[",
    "cargo build --offline --message-format short": r"src/",
    "gcc -c *.c": r"\S+ In function",
}


@pytest.mark.parametrize("command", OPENINGS)
def test_of_54_diagnostics_the_first_are_whole_and_the_rest_are_counted(scorer, many_failures, command):
    output = "\n".join(line.rstrip() for line in plain(many_failures[command].output).split("\n"))
    starts = [found.start() for found in re.finditer(f"(?m)^{OPENINGS[command]}", output)]
    excerpt = "\n".join(line.rstrip() for line in scorer.excerpt_of(many_failures[command]).split("\n"))
    (rest,) = re.findall(r"cut, with (\d+) more", excerpt)
    shown = 54 - int(rest)

    assert len(starts) == 54
    assert shown >= 4
    assert output[starts[0] : starts[shown]].rstrip() + "\n[… " in excerpt


def test_a_count_is_a_lower_bound_when_the_middle_of_a_flood_was_not_kept(digest):
    errors = "".join(f"shop.c:{line}:1: error: no basket\n  pay();\n" for line in range(1, 50_001))

    excerpt = digest(errors + "50000 errors generated.\n").excerpt

    assert excerpt.startswith(errors[:1500])
    assert re.search(r"with at least [\d,]+ more errors …\]\n50000 errors generated.$", excerpt)


def test_a_long_failure_keeps_its_title_cause_and_place_and_leaves_room_for_the_next(digest):
    source = "".join(f"        step_{number}()\n" for number in range(200))
    output = "".join(
        f"____ test_{name} ____\n{source}E   KeyError: '{name}'\n\n{name}.py:9: KeyError\n" for name in "ab"
    )

    excerpt = digest(output).excerpt

    assert all(f"test_{name} " in excerpt and f"'{name}'\n\n{name}.py:9" in excerpt for name in "ab")


def test_failed_tests_are_shown_after_a_long_list_of_lint_errors(digest, many_failures):
    excerpt = digest(many_failures["mypy shop"].output + many_failures["pytest"].output).excerpt

    assert "shop/part2.py:2: error" in excerpt
    assert "E       assert 3 == 4\n\ntest_part0.py:6" in excerpt


def test_what_passing_tests_printed_is_not_counted_as_failures(digest, many_failures):
    passes = "=== PASSES ===\n" + "____ test_fine ____\nError: retrying\n" * 9

    assert "with 49 more failures" in digest(many_failures["pytest"].output + passes).excerpt


def test_the_cause_is_in_every_excerpt(scorer):
    score = scorer.scores()["all"]

    assert score.cases == 81
    assert score.excerpt_hits == score.cases


def test_stored_outputs_name_no_real_machine_paths(scorer, many_failures):
    for case in [*scorer.load_cases(), *many_failures.values()]:
        assert not re.search(r"/root\b|/work/|/tmp/(?!ccAAAAAA)", case.output), (case.tool, case.name)
