import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_dogged.domain.files.hunks import hunks

BODY = "".join(f"        step({n})\n" for n in range(8))
MIDDLE = f"{BODY}        each(x)\n            OLD\n{BODY}        last\n"
METHODS = {
    "python": ("class A:\n", f"    def wanted(\n        self,\n    ):\n{MIDDLE}", ""),
    "braces": ("export class A {\n", f"    wanted() {{\n{MIDDLE}    }}\n", "}"),
    "allman": ("namespace N\n{\n", f"    void wanted()\n    {{\n{MIDDLE}    }}\n", "}"),
    "ruby": ("module M\n", f"    def wanted\n{MIDDLE}    end\n", "end"),
}


@pytest.mark.parametrize("language", METHODS)
@pytest.mark.parametrize("replacement", ["        NEW", None])
def test_a_change_comes_with_its_whole_function_and_no_other(language, replacement):
    other = f"    other()\n{BODY}"
    old = other.join(METHODS[language]).split("\n")
    new = [replacement if "OLD" in line else line for line in old if replacement or "OLD" not in line]
    whole, narrow = ("\n".join(hunks(old, new, whole_functions=wide)) for wide in (True, False))
    assert [part in whole for part in ("wanted", "last", "other")] == [True, True, False]
    assert "wanted" not in narrow


LINES = st.lists(st.sampled_from(["def f():", "    a", "    b", "        c", "", "}", "class A:"]), max_size=40)


@given(LINES, LINES, st.booleans())
def test_the_hunks_turn_the_old_lines_into_the_new(old, new, wide):
    built, at = [], 0
    for line in hunks(old, new, whole_functions=wide):
        if line.startswith("@@"):
            start, count = map(int, line.split()[1][1:].split(","))
            built, at = built + old[at : start - bool(count)], start - bool(count)
            continue
        assert line[0] == "+" or old[at] == line[1:]
        built, at = built + [line[1:]] * (line[0] != "-"), at + (line[0] != "+")
    assert built + old[at:] == new
