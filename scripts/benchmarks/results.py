"""What it costs to read, compare and store the results of a very large suite."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure

TESTS = 50_000
# Each reads in a process of its own. A shell forks that, since on Linux a child of ours would inherit our peak memory.
_FORKED = ("sh", "-c", '"$@"; exit', "sh")
_READ = """
import resource, sys, time
from pathlib import Path
from pi_dogged.domain.outputs.jobs import ReadTests, RunCheck
from pi_dogged.infra.process.check_runner import run_check
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation
reaper, stored = Reaper(), None
for _ in ("baseline", "compared"):
    job, start = RunCheck(1, 1, "t", sys.argv[1], None, None, ReadTests("g", sys.argv[2] or None, stored)), time.time()
    tests = run_check(
        job, cwd=Path.cwd(), timeout_ms=60_000, log_path=Path("log"), reaper=reaper, cancellation=Cancellation(),
        store=Path("store"),
    ).tests
    stored = tests.stored
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(tests.passed, time.time() - start, peak)
reaper.close()
"""


def results(scratch: Path) -> Iterator[Figure]:
    tests = [(f"tests/test_module_{n // 100}.py", f"test_handles_the_input[case-{n}]") for n in range(TESTS)]
    xml = "".join(f'<testcase classname="{file}" name="{name}" time="0.001"/>\n' for file, name in tests)
    log = "".join(f'["passed","{file}","{file}::{name}"]\n' for file, name in tests)
    tap = "".join(f"ok {n} - {file} {name}\n" for n, (file, name) in enumerate(tests, 1))
    for kind, text, command, junit in (
        ("JUnit XML", f"<testsuite>{xml}</testsuite>", "cp given report.xml", "report.xml"),
        ("a probe's log", f'["runner","","pytest"]\n{log}["end","",""]\n', 'cp given "$DOGGED_PROBES/logs"', ""),
        ("TAP", f"1..{TESTS}\n{tap}", "cat given", ""),
    ):
        (scratch / "given").write_text(text)
        printed = subprocess.check_output([*_FORKED, sys.executable, "-c", _READ, command, junit], cwd=scratch)
        read, seconds, megabytes = map(float, printed.split())
        value = f"{seconds:.2f} s (bar 2), {megabytes:.0f} MB (bar 100)"
        yield Figure(f"{TESTS:,} test results from {kind}", value, read == TESTS and seconds < 2 and megabytes < 100)
