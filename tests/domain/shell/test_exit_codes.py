import subprocess

import pytest

from pi_dogged.domain.shell.exit_codes import with_honest_pipelines

FUNCTIONS = "bad() { echo out; echo err >&2; return 3; }; pytest() { seq 100000 && return $1; }; "


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("bad | tail -20", 3),
        ("bad 2>&1 | tee log | /bin/cat", 3),
        ("bad |& tail # the end", 3),
        ("echo é && bad 2>&1 | tail -1 && echo on", 3),
        ("true && bad | tail > log 2>/dev/null", 3),
        ("bad 2>&1 | tail 2>&1 | cat", 3),
        ("bad 2>&1 | tee log >/dev/null; cat log | grep -q out && bad | cat", 3),
        ("(cd . && bad | tail)", 3),
        ("{ bad | cat; } | tail", 3),
        ("bad |\n  tail", 3),
        ("set -eu; bad | tail; true", 3),
        ("for n in 1; do bad | tail || exit 9; done", 9),
        ("if bad | tail; then exit 8; fi", 0),
        ("sh <<EOF | tail\nexit 4\nEOF", 4),
        ("sh <<EOF 2>&1 | tail | cat\nexit 4\nEOF", 4),
        ("echo y | bad | tail", 3),
        ("bad | grep -v noise", 3),
        ("bad | grep none | tail", 3),
        ("echo a | grep none | tail", 0),
        ("pytest 5 | head -1", 5),
        ("pytest 0 | head -1 > log", 0),
        ("yes | head -1", 0),
        ("true | tee /no/such/file", 1),
        ("! bad | tail", 0),
        ("bad | tail || true", 0),
        ("bad | tail; true", 0),
        ("bad | grep -q out", 0),
        ("bad | tee log | grep -q out", 0),
        ("bad | awk '/out/ {exit 0}'", 0),
        ("bad | grep -q out || true 2>&1 | tail", 0),
        ("x=$(bad | tail) && echo 'bad | tail'", 0),
        ("bad | tail; exit ${PIPESTATUS[1]}", 0),
    ],
)
def test_a_stage_that_only_passes_text_along_hides_no_failure(command, code, tmp_path):
    def run(line):
        return subprocess.run(["bash", "-c", FUNCTIONS + line], capture_output=True, cwd=tmp_path, timeout=20)

    done, plain = run(with_honest_pipelines(command)), run(command)
    assert (done.returncode, done.stderr) == (code, plain.stderr)
    assert done.stdout == plain.stdout.removesuffix(b"on\n")
