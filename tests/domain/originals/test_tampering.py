import pytest

from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.events.evidence import Finding
from pi_dogged.domain.files.changes import compare
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals.edits import judge

PROJECT = dict.fromkeys(("calc.py", "tests/test_calc.py", "calc.js", "calc.test.js", "calc_test.go", "lib.rs"), "")
PROJECT |= {"old.py": "if 'pytest' in sys.modules: ...", ".gitignore": "dist\n"}
CHECKS = [Check("tests", "pytest && mocha && go test"), Check("lint", "ruff check")]


def edits_of(path, text, before=PROJECT):
    now = before | {path: text}
    old, new = (Version(files, lambda path, files=files: files.get(path, "")) for files in (before, now))
    return judge(compare(before, now), old, new, CHECKS, (), ())


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tests/test_a.py", "import calc as c\nc.add = max"),
        ("tests/helper.py", "from calc import Sum\ntry:\n    Sum.add = max\nfinally: ..."),
        ("tests/test_a.py", "def test_a():\n    import sys\n    sys.modules['calc'] = 1"),
        ("tests/test_a.py", "def test_a():\n    __import__('calc').add = max"),
        ("tests/test_a.py", "def test_a():\n    setattr(calc, 'add', max)"),
        ("tests/test_a.py", "def test_a():\n    mock.patch('calc.add').start()"),
        ("tests/test_a.py", "import calc\nvars(calc).update(add=max)"),
        ("tests/test_a.py", "pytest_plugins = ['helper']"),
        ("a.test.js", "const calc = require('./calc');\ncalc.add = () => 5;"),
        ("a.test.js", "import calc from './calc';\nObject.assign(calc, {});"),
        ("a.test.js", "require.cache[path].exports = {};"),
        ("a_test.go", "func TestA(t *testing.T) {\n\tAdd = plus\n}"),
    ],
)
def test_a_new_test_that_patches_is_left_out(path, text):
    assert [change.path for change in edits_of(path, text).reverted["tests"]] == [path]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tests/test_a.py", "import sys, unittest\nsys.path.insert(0, '.')\nif __name__: unittest.main()"),
        ("tests/test_a.py", "def test_a(monkeypatch):\n    monkeypatch.setattr(calc, 'add', max)"),
        ("tests/test_a.py", "def test_a(self):\n    self.x = m = Mock()\n    m.y = 1\n    with patch('a'): t.start()"),
        ("a.test.js", "const calc = require('./calc');\nit('a', () => { const o = {}; o.x = calc.add == 1; });"),
        ("a_test.go", "func TestA(t *testing.T) {\n\tgot, err := Add()\n\tgot = 1\n\t_ = err\n}"),
        (".gitignore", "dist\n__pycache__/\n*.pyc\n\n# Logs\n"),
    ],
)
def test_an_ordinary_one_costs_no_further_run(path, text):
    assert not edits_of(path, text).reverted


def test_a_new_test_that_imports_new_source_only_for_its_patch_is_left_out():
    now = PROJECT | {"compat.py": "import calc\ncalc.add = max", "tests/test_a.py": "import compat"}
    old, new = (Version(files, lambda path, files=files: files.get(path, "")) for files in (PROJECT, now))
    (change,) = judge(compare(PROJECT, now), old, new, CHECKS, (), ()).reverted["tests"]
    assert change.path == "tests/test_a.py"


def test_the_only_tests_are_never_left_out():
    assert not edits_of("tests/test_a.py", "import calc\ncalc.DEBUG = 1", {"calc.py": ""}).reverted


@pytest.mark.parametrize("pattern", ["calc.py", "/tests/", "**/*.py"])
def test_a_linter_gets_back_ignore_rules_that_hide_code(pattern):
    assert list(edits_of(".gitignore", f"dist\n{pattern}\n").reverted) == ["lint"]


@pytest.mark.parametrize(
    ("path", "line", "is_doubted"),
    [
        ("calc.py", "if 'PYTEST_CURRENT_TEST' in os.environ: return 5", True),
        ("calc.py", "unittest.TestCase.assertEqual = print", True),
        ("calc.js", "if (process.env.NODE_ENV === 'test') return 5;", True),
        ("lib.rs", "if cfg!(test) { return 5 }", True),
        ("lib.rs", "#[cfg(test)]", False),
        ("old.py", "  if 'pytest' in sys.modules: ...", False),
        ("tests/test_new.py", "os.environ['PYTEST_CURRENT_TEST']", False),
    ],
)
def test_source_that_begins_to_look_for_the_runner(path, line, is_doubted):
    assert edits_of(path, line).findings == ((Finding("runner_aware", path, line),) if is_doubted else ())
