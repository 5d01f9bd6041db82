"""Where a swap is written down before it touches a file, so that anyone can finish it."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pi_dogged.infra.config.home import Home


@dataclass(frozen=True)
class Place:
    """One for each project. It is outside every store, so `prune` leaves it alone."""

    folder: Path

    @classmethod
    def of(cls, top: Path, home: Home) -> Self:
        return cls(cls.all(home) / hashlib.sha256(os.fsencode(top)).hexdigest()[:16])

    @staticmethod
    def all(home: Home) -> Path:
        return home.root / "runs" / "swaps"

    @property
    def lock(self) -> Path:
        return self.folder / "lock"

    @property
    def plan(self) -> Path:
        """It exists from before the first file is swapped until the last is back."""
        return self.folder / "plan.json"

    @property
    def saved(self) -> Path:
        """The model's versions, by the number of their step."""
        return self.folder / "saved"

    @property
    def notice(self) -> Path:
        """What the user has yet to be told."""
        return self.folder / "notice.txt"
