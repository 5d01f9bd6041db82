import pytest

from pi_dogged.domain.commits.message import message

CAVEAT = "## Summary\nSums now round **half up**. I left the currency table alone."


def written(title="Fix the rounding of sums", own=(), last_words="Done.", history=("Add a", "Add b")):
    details = {"own": own, "last_words": last_words, "evidence": "3 tests", "session": "s", "history": history}
    return message(title, f"{title}\nIt is off by a cent.", **details)


@pytest.mark.parametrize(
    ("history", "subject"),
    [
        (["Add a", "add b", "Add c"], "Fix the rounding of sums"),
        (["add a", "add b"], "fix the rounding of sums"),
        (["feat(cart): add a", "chore: bump b", "Merge c"], "fix: fix the rounding of sums"),
    ],
)
def test_the_subject_is_in_the_repositorys_style(history, subject):
    assert written("Please fix the rounding of sums.", history=history).partition("\n")[0] == subject


def test_the_models_own_message_and_its_caveats_are_kept():
    assert written(own=["wip", "Round half up\n\nBankers' rounding lost a cent."], last_words=CAVEAT) == (
        "Round half up\n\nBankers' rounding lost a cent.\n\n"
        "Sums now round half up. I left the currency table alone.\n\n"
        "Evidence: 3 tests\n\nDogged-Session: s\n"
    )


def test_a_model_that_said_nothing_leaves_the_goal_to_tell():
    assert "\n\nIt is off by a cent.\n\n" in written()


def test_no_key_or_control_code_and_no_long_subject():
    key = "sk-ant-api03-" + "q8Zr2LmX9vTb4KcW" * 4
    text = written("Word " * 30, last_words=f"I tried it with the key \x1b[32m{key} and it works.")
    assert (key in text, "\x1b" in text, max(map(len, text.splitlines())) <= 72) == (False, False, True)
