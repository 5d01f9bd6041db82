import sys
import tempfile
from pathlib import Path

from benchmarks import (
    aside,
    batches,
    big,
    faults,
    history,
    in_pi,
    journal,
    live_page,
    outages,
    reports,
    results,
    sandbox,
    schedules,
    suite_runs,
    workers,
)
from benchmarks.shortcuts import measure

BENCHMARKS = {
    "startup": in_pi.startup,
    "turnaround": in_pi.turnaround,
    "tools": in_pi.tool_calls,
    "footprint": in_pi.footprint,
    "sandbox": sandbox.sandbox,
    "big": big.big,
    "aside": aside.aside,
    "restore": journal.restore,
    "reading": journal.reading,
    "status": journal.status,
    "import": journal.importing,
    "serve": live_page.serve,
    "excerpts": reports.excerpts,
    "results": results.results,
    "shortcuts": measure.shortcuts,
    "suite-size": measure.suite_size,
    "suite-runs": suite_runs.suite_runs,
    "outages": outages.compare,
    "chaos": faults.chaos,
    "meddling": faults.meddling,
    "schedules": schedules.schedules,
    "batch": batches.jobs,
    "batch-scale": batches.scale,
    "batch-disk": batches.disk,
    "batch-chaos": batches.chaos,
    "workers": workers.throughput,
    "workers-chaos": workers.chaos,
}

if sys.argv[1:2] == ["history"]:
    chosen = [history.benchmark(sys.argv[2:])]
elif unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"No benchmark is named {', '.join(unknown)}. There are: {', '.join(BENCHMARKS)}, history REPOSITORY")
else:
    chosen = [BENCHMARKS[name] for name in sys.argv[1:] or BENCHMARKS]
missed = 0
for benchmark in chosen:
    with tempfile.TemporaryDirectory(prefix="dogged-bench-") as scratch:
        for figure in benchmark(Path(scratch)):
            print(figure, flush=True)
            missed += figure.holds is False
sys.exit(1 if missed else 0)
