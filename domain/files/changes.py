"""What changed between two states of the files."""

from collections.abc import Mapping
from typing import Literal

import msgspec


class Change(msgspec.Struct, frozen=True):
    path: str
    how: Literal["changed", "deleted", "added"]


def compare(before: Mapping[str, str], after: Mapping[str, str]) -> list[Change]:
    """The differences between two manifests of path → fingerprint, sorted by path."""
    return [
        Change(path, "added" if path not in before else "deleted" if path not in after else "changed")
        for path in sorted(before.keys() | after.keys())
        if before.get(path) != after.get(path)
    ]
