"""A green project of ten modules, each with a file of ten tests, which count how often they are executed."""

import json
import shlex

FILES, TESTS = 10, 10
SIZE = FILES * TESTS

_REQUIRES = 'const assert = require("node:assert");\nconst fs = require("node:fs");\nconst m = require("../m{n}.js");\n'
_IMPORTS = 'import assert from "node:assert";\nimport fs from "node:fs";\nimport * as m from "../m{n}.js";\n'
# The script in package.json, and how a test file begins.
_NODE = {
    "node:test": ("node --test", _REQUIRES + 'const { it } = require("node:test");\n'),
    "jest": ("jest", _REQUIRES),
    "vitest": ("vitest run", _IMPORTS + 'import { it } from "vitest";\n'),
    "mocha": ("mocha", _REQUIRES),
}
RUNNERS = ("pytest", *_NODE)


class Suite:
    def __init__(self, world, runner, node_modules=None, check=None):
        self._runner, self._tally = runner, world.root / "tally" / "executed"
        world.write(self._tally, "")
        script, head = _NODE.get(runner, ("", "import m{n} as m\n"))
        for n in range(FILES):
            world.write(self.source(n), self._function("old"))
            tests = (self._test(f"case_{case}", "old") for case in range(TESTS))
            world.write(self.tests(n), head.replace("{n}", str(n)) + "".join(tests))
        seed = {"checks": {"tests": check or ("npm test" if script else "python -m pytest -q")}}
        if script:
            world.write("package.json", {"name": "suite", "scripts": {"test": script}})
        if script and node_modules:
            (world.root / "node_modules").symlink_to(node_modules)
            world.env["PATH"] += f":{node_modules}/.bin"
        world.write(".pi/gauntlet.json", seed)
        world.write(".gitignore", "node_modules\n")
        world.commit_all()

    def source(self, n):
        return f"m{n}.py" if self._runner == "pytest" else f"m{n}.js"

    def tests(self, n):
        return f"tests/test_m{n}.py" if self._runner == "pytest" else f"test/m{n}.test.js"

    def feature(self, n):
        """One line of shell that adds a function to a module, and a test of it to the module's old file."""
        added = {self.source(n): self._function("fresh"), self.tests(n): self._test("feature", "fresh")}
        return "; ".join(f"printf {shlex.quote(repr(text)[1:-1])} >> {path}" for path, text in added.items())

    def executed(self):
        return len(self._tally.read_text())

    def _function(self, name):
        if self._runner == "pytest":
            return f"def {name}():\n    return 1\n"
        return ("export const " if self._runner == "vitest" else "exports.") + f"{name} = () => 1;\n"

    def _test(self, name, function):
        tally = json.dumps(str(self._tally))
        if self._runner == "pytest":
            count = f'with open({tally}, "a") as tally:\n        tally.write(".")'
            return f"\n\ndef test_{name}():\n    {count}\n    assert m.{function}() == 1\n"
        return (
            f'\nit("{name}", () => {{\n  fs.appendFileSync({tally}, ".");\n  assert.equal(m.{function}(), 1);\n}});\n'
        )
