import pytest

from pi_dogged.domain.batch.goal_list import GoalListError, read_goal_list

PLAN = """# Tonight
Text for every goal.

## Accept trailing commas
In arrays and objects, not in calls.
check: commas=pytest tests/*_commas.py pkg/__init__.py -k '*a*'

## Document the `grammar`, briefly

```
## No goal
check: no=check
```
<!--
## Nor this
-->
after: accept trailing commas
"""


def reading(text):
    goals = read_goal_list(text).goals
    return [(goal.title, [(check.name, check.command) for check in goal.checks], goal.after) for goal in goals]


def test_headings_are_goals_and_checks_are_read_raw():
    assert reading(PLAN) == [
        ("Accept trailing commas", [("commas", "pytest tests/*_commas.py pkg/__init__.py -k '*a*'")], ()),
        ("Document the `grammar`, briefly", [], (0,)),
    ]
    plan = read_goal_list(PLAN)
    assert (plan.title, plan.shared_text) == ("Tonight", "Text for every goal.")
    assert plan.goals[0].text == "Accept trailing commas\n\nIn arrays and objects, not in calls."
    assert "check: no=check" in plan.goals[1].text
    assert "Nor this" not in plan.goals[1].text


@pytest.mark.parametrize("ending", ["\r\n", "\r", "  \n", "\n\n"])
def test_line_ends_and_blank_lines_change_nothing(ending):
    assert reading(PLAN.replace("\n", ending)) == reading(PLAN)


@pytest.mark.parametrize("marker", ["##", "##\N{NO-BREAK SPACE}"])
def test_a_heading_with_no_proper_space_is_a_goal_too(marker):
    assert reading(PLAN.replace("## Accept", f"{marker}Accept")) == reading(PLAN)


def test_with_no_headings_the_unticked_list_items_are_goals():
    text = """---
tags: night
---
For all.
check: lint=ruff check .

- [x] Done before
- [ ] First, with a comma
  - a detail
  - check: `one=test -e one`
* Second
  **after:** First, with a comma, Done before
1. Third
   Check: that it reads well.
   After: second
"""
    lint = ("lint", "ruff check .")
    assert reading(text) == [
        ("First, with a comma", [lint, ("one", "test -e one")], ()),
        ("Second", [lint], (0,)),
        ("Third", [lint], (1,)),
    ]
    plan = read_goal_list(text)
    assert plan.shared_text == "For all."
    assert "a detail" in plan.goals[0].text
    assert "Check: that it reads well." in plan.goals[2].text


@pytest.mark.parametrize(
    "body",
    [
        "check: a=make a\n---",
        "Some words.\ncheck: a=make a\n---",
        "    check: a=make a",
        "\n\tcheck: a=make a\n",
        "`check: a=make a`",
        "1. check: a=make a",
        "- [ ] check: a=make a",
        "Checks: a=make a",
        "check : a=make a",
        "check: a=make a <!-- why -->",
        "check: a=make \\\n  a",
        "check: a=make a \\",
        "<details>\ncheck: a=make a\n</details>",
        "check: a=make a\n\n    steps:\n    check: sample=yaml",
        "check: a=make a\nchecks: should stay quick\nAfter: the page loads at once",
    ],
)
def test_no_check_or_goal_is_lost_to_the_way_that_it_is_written(body):
    assert reading(f"## Goal a\n{body}\n## Goal b\n    after: Goal a\n") == [
        ("Goal a", [("a", "make a")], ()),
        ("Goal b", [], (0,)),
    ]


def test_underlined_headings_are_goals_where_there_are_no_others():
    assert reading("Goal a\n---\n\nGoal b\n---\n") == [("Goal a", [], ()), ("Goal b", [], ())]


def test_a_goal_that_is_struck_out_counts_as_done():
    assert reading("- ~~Goal a~~\n- Goal b\n  after: Goal a\n") == [("Goal b", [], ())]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("## A a\nafter: B b\n## B b\nafter: A a\n", r"line \d: these goals form a cycle"),
        ("## A a\nafter: A a\n", "line 1: these goals form a cycle"),
        ("## A a\n\nafter: C\n", 'line 3: no goal is titled "C"'),
        ("## Fix the lexer\n## B b\nAfter: Fix teh lexer\n", 'line 3: .* The nearest is "Fix the lexer"'),
        ("## A a\n## B b\n## C c\nAfter: A a and B b\n", "line 4: .* with commas"),
        ("- A a\n- B b\n\nafter: A a\n", "line 4: this after: belongs to no goal"),
        ("- A a\n- check: t=true\n", "line 2: this check: would be a goal"),
        ("## A a\n```sh\nmake\n## B b\n", "line 2: this code block is never closed, so it hides line 4"),
        ("## A a\n<!-- later\ncheck: t=true\n", "line 2: this comment is never closed, so it hides line 3"),
        ("## A a\n## a  A\n", 'line 2: the title "a A" is also on line 1'),
        ("## A a\ncheck: pytest -q\n", "line 2: check: takes NAME=COMMAND"),
        ("## A a\ncheck: CI=true npm test\n", "line 2: .*check: tests=CI=true npm test"),
        ("## A a\ncheck: t=a\ncheck: t=b\n", "line 3: .* given twice"),
        ("##\n", "line 1: this goal has no title"),
        ("## Help\n", "line 1: .*name of a command"),
        ("Only prose.", "no goals"),
        ("- [x] Done\n", "every goal is ticked"),
        ("".join(f"- Goal {n}\n" for n in range(1001)), "1,001 goals"),
    ],
    ids=lambda value: value[:20],
)
def test_a_flawed_list_is_refused_with_its_line(text, problem):
    with pytest.raises(GoalListError, match=problem):
        read_goal_list(text)
