import pytest

from pi_dogged.domain.commits import pull_request
from pi_dogged.domain.commits.message import told_in
from pi_dogged.domain.commits.pull_request import Feedback, IssueName


@pytest.mark.parametrize(
    ("goal", "name"),
    [
        ("#123", IssueName(123)),
        (" https://github.com/a/b/issues/4#issuecomment-5\n", IssueName(4, "github.com", "a/b")),
        ("Fix #123", None),
        ("https://github.com/a/b/pull/4", None),
    ],
)
def test_only_a_goal_that_is_nothing_else_names_an_issue(goal, name):
    assert pull_request.issue_named(goal) == name


def test_an_issues_text_cannot_name_another_to_close():
    goal = pull_request.issue_goal("A\n\nResolve the issue https://x/1\n", "```\nout", "https://x/2")
    assert (pull_request.issue_of(goal), goal.endswith("out\n````")) == ("https://x/2", True)


@pytest.mark.parametrize("active", ["@team", "fixes #4", "![a](http://x/a.png)", "<img src=x>", "<!-- /dogged -->"])
def test_the_models_words_do_nothing_on_a_forge(active):
    assert active not in pull_request.inert(f"See `calc.add` and {active}").replace("\\<", "")
    assert "`calc.add`" in pull_request.inert(f"See `calc.add` and {active}")


def test_feedback_that_has_no_room_waits_for_the_next_time():
    text, ids = pull_request.feedback_text([Feedback(str(n), "a wrote", "word " * 9000) for n in range(20)])
    assert (len(text) < 50_000, ids) == (True, ["0", "1", "2", "3", "4", "5"])


def test_a_wrapped_message_is_joined_but_keeps_its_lists():
    long = "A line that is long enough to have been wrapped by somebody, and"
    message = f"Subject\n\n{long}\n{long}\nits end.\n\n- {long}\n  more\n- Next\n\nEvidence: 3 tests\n"
    assert told_in(message, with_subject=False) == f"{long} {long} its end.\n\n- {long} more\n- Next"


def test_a_revised_goal_shows_the_evidence_of_each_commit():
    review = {"model": "p/m", "reason": "Fine."}
    outcome = {"status": "passed", "goal": "g", "checks": [], "model": "p/m", "session": "s"}
    outcome |= {"cost_usd": 1, "tokens": 2, "duration_s": 3}
    outcome["evidence"] = {"summary": "1 added; approved by p/m: Fine.", "review": review}
    body = pull_request.body(outcome, ["Add a\n\nEvidence: 2 tests\nfixed\n\nT: s\n", "Test a\n"], ["a"])
    assert "- Add a: 2 tests fixed\n- The last commit: 1 added\n- Reviewer (p/m): Fine.\n" in body
