import pytest

from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.shell.tasks import follow, steps

FILES = {
    "Makefile": "PY ?= python\nPY += -B\nall: b\n\t@$(PY) a.py\nb:\n\t-cd web && npm t\nloop:\n\tmake loop\n",
    "web/package.json": '{"scripts": {"pretest": "tsc", "test": "jest"}}',
    "ci/run.sh": 'cd "$(dirname "$0")/../web" # It\'s there.\ncat <<END\nmypy\nEND\nnpm test',
}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("make", ["tsc", "jest", "python -B a.py"]),
        ("make PY=pypy all", ["tsc", "jest", "pypy a.py"]),
        ("make loop", ["make loop"]),
        ("(cd web && npm test) && npm test", ["tsc", "jest", "npm test"]),
        ("bash -c 'ci/run.sh'", ["dirname $0", "cat", "tsc", "jest"]),
        ("if a 2>&1 | b; then A=1 c 'd e' > f; fi", ["a", "b", "c d e"]),
        ("(" * 2000 + "a" + ")" * 2000, ["$unreadable"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_command_is_followed_to_its_steps_in_order(command, expected):
    files = Version(FILES, lambda path: FILES.get(path, ""))
    assert [step.text for step in steps(follow(command, files))] == expected
