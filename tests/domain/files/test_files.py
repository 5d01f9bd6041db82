import pytest

from pi_dogged.domain.ecosystems import is_tool_cache
from pi_dogged.domain.files.changes import Change, compare
from pi_dogged.domain.files.globs import gitignore_patterns, glob_problem


@pytest.mark.parametrize(
    "glob", ["tests", "./tests/", ".", "**/*.{js,ts}", "[]a-z]*", r"a\[b", "{{name}}/a", "a..b", "#a"]
)
def test_ordinary_globs_have_no_problem(glob):
    assert glob_problem(glob) is None


@pytest.mark.parametrize(
    ("glob", "problem"),
    [
        (" ", "is empty"),
        ("{a,}", "is empty"),
        ("/etc/passwd", "is absolute"),
        ("~/tests", "is absolute"),
        ("{a,/b}", "is absolute"),
        ("a/../../b", "leaves the project"),
        ("!tests", "is negated"),
        ("a[bc", "never closed"),
        ("a[]", "never closed"),
        ("[z-a]", "backwards range in [z-a]"),
        ("[[:digit:]]", "named class"),
        ("*.{js,ts", "unbalanced braces"),
        ("a\\", "escapes nothing"),
        ("a\0b", "unprintable"),
        ("*a" * 7, "over 6 stars"),
        ("{a,b}" * 100, "over 256 alternatives"),
        ("{," * 333 + "}" * 333, "over 256 alternatives"),
        ("a" * 1001, "over 1,000 characters"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_an_unusable_glob_is_explained(glob, problem):
    assert problem in glob_problem(glob)


@pytest.mark.parametrize(
    ("glob", "patterns"),
    [
        ("tests", ["tests"]),
        ("./tests/", ["/tests/"]),
        ("a//./b", ["/a/b"]),
        ("./", ["/**"]),
        ("{a,b/{c,d}}.py", ["a.py", "/b/c.py", "/b/d.py"]),
        ("{{name}}", ["{{name}}"]),
        ("v{1..3}", ["v{1..3}"]),
        ("${id,slug}.tsx", ["$id.tsx", "$slug.tsx"]),
        ("a{,.min,}.js", ["a.js", "a.min.js"]),
        (r"\{a,b\}", [r"\{a,b\}"]),
    ],
)
def test_a_glob_becomes_plain_gitignore_patterns(glob, patterns):
    assert gitignore_patterns(glob) == patterns


def test_comparison_names_each_difference_in_order():
    assert compare({"same": "1", "c": "1", "b": "1"}, {"same": "1", "c": "2", "a": "1"}) == [
        Change("a", "added"),
        Change("b", "deleted"),
        Change("c", "changed"),
    ]


def test_tool_caches_are_known_by_name():
    names = ["__pycache__", "a.pyc", "node_modules", "a.py", "cache"]
    assert list(filter(is_tool_cache, names)) == ["__pycache__", "a.pyc", "node_modules"]
