"""What follows `restore`, in Pi and on the command line alike."""

import re

from msgspec import Struct

USAGE = "Usage: /goal restore [N | undo | redo] [--goal N] [--dry-run] [--yes]"

_PART = re.compile(
    r"\s*(?:--goal[ =]\s*(?P<goal>\d{1,9})|(?P<dry_run>--dry-run)|(?P<yes>--yes|-y)"
    r"|(?:--(?=undo|redo))?(?P<which>\d{1,9}|best|undo|redo))(?!\S)"
)


class RestoreRequest(Struct, frozen=True):
    which: str = "best"  # Or a checkpoint's number, "undo" or "redo".
    goal: int | None = None  # Among the session's, counted from 1. None: the present one.
    dry_run: bool = False
    yes: bool = False

    @property
    def text(self) -> str:
        """What `parse` reads back."""
        options = {f"--goal {self.goal}": self.goal is not None, "--dry-run": self.dry_run, "--yes": self.yes}
        return " ".join([self.which, *(option for option, is_given in options.items() if is_given)])


def parse(text: str) -> RestoreRequest | None:
    parts = [(name, value) for part in _PART.finditer(text) for name, value in part.groupdict().items() if value]
    given = dict(parts)
    if _PART.sub("", text).strip() or len(given) < len(parts):
        return None
    which, goal = given.get("which", "best"), int(given["goal"]) if "goal" in given else None
    if which in ("undo", "redo") and goal is not None:
        return None
    return RestoreRequest(which, goal, "dry_run" in given, "yes" in given)


def looks_like_options(text: str) -> bool:
    """Such as "2 --dryrun", which is a slip and no goal."""
    return all(re.fullmatch(r"-\S+|\d+|best|undo|redo", word) for word in text.split())
