"""`notifyCommand`, at a batch's end."""

from contextlib import closing
from pathlib import Path

from pi_dogged.domain.batch.state import Batch
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import SettingsFiles
from pi_dogged.infra.process.notify_command import run_notify_command
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.projections.batch_outcome import batch_outcome


def notify_of_end(home: Home, batch: Batch) -> str | None:
    """Returns what went wrong. A pause is no ending, as with a goal."""
    command = SettingsFiles(home, batch.run.settings).load().settings.notify_command
    if not command or batch.ended == "paused":
        return None
    folder = Path(batch.source.checkout, batch.source.folder)
    with closing(Reaper()) as reaper:
        problem = run_notify_command(
            command, "batch", batch_outcome(batch), folder if folder.is_dir() else home.root, reaper
        ).problem
    return problem and f"notifyCommand failed: {problem}"
