import pytest

from pi_dogged.domain.files import conflicts

TEXT = (
    "import os\n<<<<<<< night\nfrom calc import add\n||||||| base\nold\n=======\nfrom calc import sub\n>>>>>>> goal\n"
)


def test_each_side_is_a_whole_file():
    assert conflicts.sides(TEXT) == ("import os\nfrom calc import add\n", "import os\nfrom calc import sub\n")
    assert not conflicts.is_resolved("Title\n=======\n", "")


@pytest.mark.parametrize(
    ("resolved", "dropped"),
    [
        ("from calc import sub\n", ["from calc import add"]),
        ("from calc import add\nfrom calc import sub\n", []),
        ("from calc import add, sub\n", []),
        ("", ["from calc import add", "from calc import sub"]),
    ],
)
def test_a_line_of_either_side_must_survive(resolved, dropped):
    assert list(conflicts.dropped_lines(TEXT, resolved)) == dropped
