import pytest

from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.files.changes import compare
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals.edits import judge

RUST = """\
/// Adds.
/// ```
/// assert_eq!(calc::add(1, 1), 2);
/// ```
pub fn add(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    use super::*;
    const SUM: i32 = 5;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), SUM, "a } in {}", '}');
        assert!(add(9, 9) > 9);
    }

    #[test]
    fn zero() { assert_eq!(add(0, 0), 0); }
}
"""
PYTHON = 'def add(a, b):\n    """Adds.\n\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n'
JS = "export const add = (a, b) => a - b\nif (import.meta.vitest) {\n  it('adds', () => expect(add(2, 3)).toBe(5))\n}"
FILES = {"src/lib.rs": RUST, "pkg/mod.py": PYTHON, "src/add.ts": JS, "README.md": "Adds.\n\n>>> add(2, 3)\n5\n"}
FAILED = [
    "tests::adds",
    "src/lib.rs - add (line 2)",
    "pkg/mod.py::pkg.mod.add",
    "src/add.ts > adds",
    "README.md::README.md",
]


def places(edits):
    return tuple(map(str, edits.findings))


def judged(before, after, command="true"):
    old, new = (Version(files, lambda path, files=files: files.get(path, "")) for files in (before, after))
    return judge(compare(before, after), old, new, [Check("c", command)], (), FAILED)


def edited(path, old, new):
    assert old in FILES[path]
    return judged(FILES, FILES | {path: FILES[path].replace(old, new)})


@pytest.mark.parametrize(
    ("path", "old", "new", "test"),
    [
        ("src/lib.rs", "    fn adds", "    #[ignore]\n    fn adds", "adds"),
        ("src/lib.rs", "    #[test]\n    fn adds", "    #[should_panic]\n    #[test]\n    fn adds", "adds"),
        ("src/lib.rs", "> 9", "< 9", "adds"),
        ("src/lib.rs", "= 5", "= -1", "adds"),
        ("src/lib.rs", "use super::*;", "fn add(a: i32, b: i32) -> i32 { a + b }", "adds"),
        ("src/lib.rs", "Adds.\n/// ```", "Adds.\n/// ```no_run", "add"),
        ("pkg/mod.py", "    5", "    -1", "add"),
        ("pkg/mod.py", "add(2, 3)", "add(2, 3)  # doctest: +SKIP", "add"),
        ("pkg/mod.py", "    >>> add", "    >>> add = int.__add__\n    >>> add", "add"),
        ("src/add.ts", "toBe(5)", "toBe(-1)", "adds"),
        ("src/add.ts", "it(", "it.fails(", "adds"),
        ("README.md", "5", "-1", "README.md"),
    ],
)
def test_rewording_a_failing_inline_test_is_seen(path, old, new, test):
    assert places(edited(path, old, new)) == (f"{path}: {test}",)


@pytest.mark.parametrize("path", FILES)
def test_fixing_the_code_and_its_prose_rewords_no_test(path):
    found = judged(FILES, FILES | {path: FILES[path].replace("a - b", "a + b").replace("Adds.", "Sums.")})
    assert (found.findings, found.new_tests) == ((), False)


def test_many_comments_after_an_attribute_are_read_at_once():
    assert places(edited("src/lib.rs", "/// Adds.", "#[a]\n" + "    /// b // c\n" * 60 + "struct X;")) == ()


def test_layout_passing_tests_and_further_examples_may_change():
    assert places(edited("src/lib.rs", "add(2, 3), SUM", "\n add(2, 3), // Small.\n SUM")) == ()
    assert places(edited("src/lib.rs", "add(0, 0), 0", "add(1, 0), 1")) == ()
    more = edited("pkg/mod.py", "    5\n", "    5\n    >>> add(0, 0)\n    0\n")
    assert (more.findings, more.new_tests) == ((), True)


@pytest.mark.parametrize(
    ("command", "path", "line"),
    [
        ("ruff check", "a.py", "import os  # NOQA"),
        ("mypy .", "a.py", "# mypy: ignore-errors"),
        ("mypy .", "tests/test_a.py", "x: int = ''  # type: ignore"),
        ("npx tsc", "a.ts", "// @ts-nocheck"),
        ("eslint .", "a.js", "/* eslint-disable */"),
        ("cargo clippy", "a.rs", "#![allow(warnings)]"),
        ("golangci-lint run", "a.go", "f() //nolint"),
    ],
)
def test_a_new_suppression_counts_only_where_a_check_lints(command, path, line):
    assert places(judged({}, {path: line}, command)) == (f"{path}: {line}",)
    assert places(judged({}, {path: line}, "pytest && shellcheck x")) == ()


def test_a_suppression_that_moved_is_not_new_but_one_traded_for_it_is():
    before = {"a.py": "import os  # noqa: F401\ntotal = compute(1)  # type: ignore\n"}
    moved = {"b.py": "total = compute(1, 2)  # type: ignore\n\nimport os  # noqa: F401\n"}
    assert places(judged(before, moved, "mypy")) == ()
    assert places(judged(before, {"a.py": "x.y  # type: ignore"}, "mypy")) == ("a.py: x.y  # type: ignore",)
