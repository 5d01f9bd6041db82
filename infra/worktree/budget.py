"""How much a search for files may cost before it gives up."""

import time
from dataclasses import dataclass, field

from pi_dogged.infra.worktree.errors import WorkTreeError

MAX_ENTRIES = 200_000
MAX_FILES = 50_000
MAX_MEGABYTES = 500


@dataclass
class Budget:
    seconds: float
    headroom: int = 1
    _started: float = field(default_factory=time.monotonic)
    _entries: int = 0
    _files: int = 0
    _bytes: int = 0

    def visit_entry(self) -> None:
        self._entries += 1
        if self._entries > (limit := MAX_ENTRIES * self.headroom):
            raise WorkTreeError(f"there are over {limit:,} files and folders to search")
        self.check_clock()

    def take_file(self, size: int) -> None:
        self._files += 1
        self._bytes += size
        if self._files > (limit := MAX_FILES * self.headroom):
            raise WorkTreeError(f"over {limit:,} files match")
        if self._bytes > (limit := MAX_MEGABYTES * self.headroom) * 1_000_000:
            raise WorkTreeError(f"the matching files hold over {limit:,} MB")

    def check_clock(self) -> None:
        if time.monotonic() - self._started > self.seconds:
            raise WorkTreeError(f"finding and reading the matching files takes over {self.seconds:g} seconds")
