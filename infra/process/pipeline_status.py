"""Learning how a pipeline's earlier stages exited, without changing how the command runs or exits."""

import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from pi_dogged.domain.shell.commands import has_pipeline

_CLOSED_EARLY = 128 + signal.SIGPIPE  # As after `| head`, which is no failure.


@dataclass(frozen=True)
class PipelineStatus:
    prelude: str = ""  # Shell code to run before the command.
    file: Path | None = None

    def failed_stage(self) -> int | None:
        lines = self.file.read_text().splitlines() if self.file and self.file.exists() else []
        codes = (int(code) for line in lines if line.endswith(" 0") for code in line.split()[:-1])
        return next((code for code in codes if code not in (0, _CLOSED_EARLY)), None)


@contextmanager
def pipeline_status(command: str) -> Iterator[PipelineStatus]:
    if not has_pipeline(command):
        yield PipelineStatus()
        return
    with NamedTemporaryFile(prefix="dogged-pipeline-") as file:
        # bash keeps $? and PIPESTATUS across a trap, and $_ too if that is the trap's last word.
        note = f'{{ [ $# -lt 3 ] || echo "${{*:1:$#-1}}" >>{shlex.quote(file.name)}; }} 2>/dev/null'
        trap = '{ dogged_note_stages "${PIPESTATUS[@]}" "$_"; } 2>/dev/null'
        yield PipelineStatus(f"dogged_note_stages() {{ {note} || :; }}; trap '{trap}' DEBUG EXIT; ", Path(file.name))
