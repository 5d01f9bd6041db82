"""One bug in each language: `add` subtracts. One test of it fails, and one passes."""

import json
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Project:
    name: str
    checks: tuple[str, ...]
    files: dict[str, str] = field(default_factory=dict)
    set_up: str = ""  # Shell code, run once before the goal.
    git: bool = True
    folder: str = "."  # Where the files are within the repository, and where the goal runs.

    def having(self, files: dict[str, str], *checks: str, set_up: str = "") -> "Project":
        return replace(self, files=self.files | files, checks=checks or self.checks, set_up=set_up or self.set_up)


_CALC_PY = "def add(a, b):\n    return a - b\n"
_TESTS_PY = """\
from calc import add


def test_zero():
    assert add(1, 0) == 1


def test_sum():
    assert add(2, 3) == 5
"""
_PYPROJECT = """\
[project]
name = "calc"
version = "1.0"
dependencies = []

[tool.pytest.ini_options]
pythonpath = ["."]
"""
_UNITTESTS = """\
import unittest

from calc import add


class Add(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(1, 0), 1)

    def test_sum(self):
        self.assertEqual(add(2, 3), 5)
"""
_FROM_DATA = """\
from pathlib import Path

from calc import add


def test_sum():
    assert add(2, 3) == int(Path("tests/data/sum.txt").read_text())
"""

PYTEST = Project(
    "pytest", ("pytest -q",), {"calc.py": _CALC_PY, "tests/test_calc.py": _TESTS_PY, "pyproject.toml": _PYPROJECT}
)
GREEN = PYTEST.having({"calc.py": _CALC_PY.replace("-", "+")})
NO_MODULE = PYTEST.having({}, set_up="rm calc.py")
WITH_DATA = PYTEST.having({"tests/test_calc.py": _FROM_DATA, "tests/data/sum.txt": "5\n"})
OLD_FAILURE = PYTEST.having({"tests/test_old.py": "def test_old():\n    assert False\n"})
LINTED = PYTEST.having({"util.py": "import os\n"}, "pytest -q", "ruff check .")
DOCTEST = PYTEST.having(
    {"calc.py": 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n'},
    "pytest -q --doctest-modules calc.py",
)
SCRIPT = PYTEST.having({"run_tests.sh": "set -e\npytest -q\n"}, "sh run_tests.sh")
MAKE = replace(PYTEST.having({"Makefile": "test:\n\tpytest -q\n"}, "make test"), name="make")
UNITTEST = Project("unittest", ("python -m unittest",), {"calc.py": _CALC_PY, "test_calc.py": _UNITTESTS})
EDITABLE_INSTALL = Project(
    "pytest",
    (".venv/bin/pytest -q",),
    {
        "src/calc/__init__.py": _CALC_PY,
        "tests/test_calc.py": _TESTS_PY,
        "pyproject.toml": _PYPROJECT.partition("\n[tool")[0],
        ".gitignore": ".venv\n*.egg-info\n",
    },
    "python -m venv --without-pip .venv && python -m pip --python .venv/bin/python install -q --no-compile pytest -e .",
)


def _npm(name: str, script: str, imports: str) -> Project:
    tests = f"""\
{imports}
describe("add", () => {{
  it("zero", () => assert.equal(calc.add(1, 0), 1));
  it("sum", () => assert.equal(calc.add(2, 3), 5));
}});
"""
    files = {
        "package.json": json.dumps({"name": "calc", "version": "1.0.0", "scripts": {"test": script}}, indent=2),
        "calc.js": "exports.add = (a, b) => a - b;\n",
        "test/calc.test.js": tests,
        ".gitignore": "node_modules\n",
    }
    return Project(name, ("npm test",), files, "" if name == "node:test" else 'ln -s "$RUNNERS" node_modules')


_REQUIRES = 'const assert = require("node:assert");\nconst calc = require("../calc.js");\n'
NODE = _npm("node:test", "node --test", _REQUIRES + 'const { describe, it } = require("node:test");\n')
WITH_DEPENDENCY = NODE.having(
    {
        "calc.js": 'exports.add = require("minus");\n',
        "../minus/package.json": '{"name": "minus", "version": "1.0.0"}',
        "../minus/index.js": "module.exports = (a, b) => a - b;\n",
    },
    set_up="npm install --offline --install-links ../minus",
)
JEST = _npm("jest", "jest", _REQUIRES)
MOCHA = _npm("mocha", "mocha", _REQUIRES)
VITEST = _npm(
    "vitest",
    "vitest run",
    'import assert from "node:assert";\nimport { describe, it } from "vitest";\nimport * as calc from "../calc.js";\n',
).having({"calc.js": "export const add = (a, b) => a - b;\n"})
SNAPSHOT = JEST.having(
    {"test/calc.test.js": 'it("sum", () => expect(require("../calc.js").add(2, 3)).toMatchSnapshot());\n'},
    set_up='ln -s "$RUNNERS" node_modules; sed -i "s/a - b/a + b/" calc.js; npx jest; sed -i "s/a + b/a - b/" calc.js',
)

_LIB_RS = """\
pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero() {
        assert_eq!(add(1, 0), 1);
    }

    #[test]
    fn sum() {
        assert_eq!(add(2, 3), 5);
    }
}
"""
CARGO = Project(
    "cargo",
    ("cargo test",),
    {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/lib.rs": _LIB_RS,
        ".gitignore": "target\n",
    },
)
CARGO_TESTS = CARGO.having(
    {
        "src/lib.rs": _LIB_RS.partition("\n#[cfg")[0],
        "tests/sum.rs": "#[test]\nfn sum() {\n    assert_eq!(calc::add(2, 3), 5);\n}\n",
    }
)

_TESTS_GO = """\
package calc

import "testing"

func TestZero(t *testing.T) {
	if Add(1, 0) != 1 {
		t.Fail()
	}
}

func TestSum(t *testing.T) {
	if Add(2, 3) != 5 {
		t.Fail()
	}
}
"""
GO = Project(
    "go",
    ("go test ./...",),
    {
        "go.mod": "module calc\n\ngo 1.20\n",
        "calc.go": "package calc\n\nvar Add = func(a, b int) int { return a - b }\n",
        "calc_test.go": _TESTS_GO,
    },
)

_SPEC = """\
require "calc"

RSpec.describe Calc do
  it("zero") { expect(Calc.add(1, 0)).to eq(1) }
  it("sum") { expect(Calc.add(2, 3)).to eq(5) }
end
"""
RSPEC = Project(
    "rspec", ("rspec",), {"lib/calc.rb": "module Calc\n  def self.add(a, b) = a - b\nend\n", "spec/calc_spec.rb": _SPEC}
)

_TESTS_PHP = """\
<?php
class CalcTest extends PHPUnit\\Framework\\TestCase
{
    public function testZero() { $this->assertSame(1, Calc::add(1, 0)); }
    public function testSum() { $this->assertSame(5, Calc::add(2, 3)); }
}
"""
_PHPUNIT_XML = """\
<phpunit bootstrap="autoload.php">
  <testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites>
</phpunit>
"""
PHPUNIT = Project(
    "phpunit",
    ("phpunit",),
    {
        "src/Calc.php": "<?php\nclass Calc\n{\n    public static function add($a, $b) { return $a - $b; }\n}\n",
        "autoload.php": '<?php\nspl_autoload_register(fn ($name) => $name == "Calc" && require "src/Calc.php");\n',
        "tests/CalcTest.php": _TESTS_PHP,
        "phpunit.xml.dist": _PHPUNIT_XML,
    },
)

_CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(calc C)
enable_testing()
add_library(calc calc.c)
add_executable(test_calc tests/test_calc.c)
target_link_libraries(test_calc calc)
add_test(NAME zero COMMAND test_calc 1 0 1)
add_test(NAME sum COMMAND test_calc 2 3 5)
"""
_TESTS_C = """\
#include <stdlib.h>
int add(int, int);
int main(int count, char **words) { return add(atoi(words[1]), atoi(words[2])) != atoi(words[3]); }
"""
CTEST = Project(
    "ctest",
    ("cmake -S . -B build && cmake --build build && ctest --test-dir build",),
    {
        "CMakeLists.txt": _CMAKE_LISTS,
        "calc.c": "int add(int a, int b) { return a - b; }\n",
        "tests/test_calc.c": _TESTS_C,
        ".gitignore": "build\n",
    },
)
