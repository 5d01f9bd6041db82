"""Whether a project's seed may be loaded, and whether the user has vouched for its commands."""

from msgspec import Struct


class Trust(Struct, frozen=True):
    granted: bool = False  # Pi's own answer.
    by_flag: bool = False
    needed_by_pi: bool = False  # The project holds something of Pi's own that it would have asked about.
    remembered: bool = False

    @property
    def vouched(self) -> bool:
        """Pi grants trust unasked to a project that holds nothing of its own."""
        return self.by_flag or self.needed_by_pi or self.remembered
