"""Events that an earlier release stored in another shape, converted as they are read."""

from collections.abc import Callable
from typing import Any

Stored = dict[str, Any]

_FINDING_LISTS = {
    "inline_tests": "inline_test_changed",
    "suppressions": "suppression",
    "runner_aware": "runner_aware",
    "dependencies": "dependency_edited",
}


def _edits_found(event: Stored) -> Stored:
    """Each kind of finding had a list of its own, of "path: text"."""
    edits = event.get("edits", {})
    for field, kind in _FINDING_LISTS.items():
        for path, _, text in (place.partition(": ") for place in edits.pop(field, ())):
            edits.setdefault("findings", []).append({"kind": kind, "path": path, "text": text})
    return event


# By tag. Each leaves an event of today's shape as it is.
UPGRADES: dict[str, Callable[[Stored], Stored]] = {"edits.found": _edits_found}
