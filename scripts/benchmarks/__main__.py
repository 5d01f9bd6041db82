import sys
import tempfile
from pathlib import Path

from benchmarks import faults, in_pi, journal, outages, reports

BENCHMARKS = {
    "startup": in_pi.startup,
    "turnaround": in_pi.turnaround,
    "tools": in_pi.tool_calls,
    "footprint": in_pi.footprint,
    "restore": journal.restore,
    "reading": journal.reading,
    "import": journal.importing,
    "excerpts": reports.excerpts,
    "outages": outages.compare,
    "chaos": faults.chaos,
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
