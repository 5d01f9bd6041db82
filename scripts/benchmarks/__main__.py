import sys
import tempfile
from pathlib import Path

from benchmarks import (
    aside,
    batches,
    big,
    faults,
    in_pi,
    journal,
    live_page,
    outages,
    reports,
    results,
    sandbox,
    schedules,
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

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"No benchmark is named {', '.join(unknown)}. There are: {', '.join(BENCHMARKS)}")
missed = 0
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory(prefix="dogged-bench-") as scratch:
        for figure in BENCHMARKS[name](Path(scratch)):
            print(figure, flush=True)
            missed += figure.holds is False
sys.exit(1 if missed else 0)
