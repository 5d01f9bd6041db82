"""What each loop of a batch has spent, where every feeder on this machine can read it at the end of a turn.

The batch's journal learns of spend a moment later, and by then a fast model has had several more turns.
"""

import threading
from contextlib import suppress

from pi_dogged.infra.config.home import Home, file_name

_OTHER_MACHINES = "other-machines"


class Ledger:
    def __init__(self, home: Home, batch: str) -> None:
        self._folder = home.batches / file_name(batch) / "spend"

    def note(self, loop: str, cost: float) -> None:
        with suppress(OSError):  # The batch's own count then ends it, a little later.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._folder / f".{file_name(loop)}.{threading.get_ident()}"
            draft.write_text(repr(cost))
            draft.replace(self._folder / file_name(loop))

    def note_others(self, costs: dict[str, float]) -> None:
        """`costs` has every loop that the batch knows of."""
        here = {path.name for path in self._folder.glob("[!.]*")}
        self.note(_OTHER_MACHINES, sum(cost for loop, cost in costs.items() if file_name(loop) not in here))

    def total(self, but: str) -> float:
        total = 0.0
        for path in self._folder.glob("[!.]*"):
            with suppress(OSError, ValueError):
                total += 0 if path.name == file_name(but) else float(path.read_text())
        return round(total, 9)
