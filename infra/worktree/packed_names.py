"""Lists of file names as git prints them, each name ending in a NUL.

As a set, 100,000 names take 12 MB and a third as long as git's walk. So only what differs is unpacked.
"""

import os
from collections.abc import Iterable

_SHORT_BYTES = 4096


def pack(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\0" for name in names))


def unpack(packed: bytes) -> set[str]:
    return set(os.fsdecode(packed).split("\0")[:-1])


def differences(old: bytes, new: bytes) -> tuple[set[str], set[str]]:
    """The names that only `old` has, and those that only `new` has. It is quick if both are in the same order."""
    in_old, in_new, pending = set[str](), set[str](), [(old, new)]
    while pending:
        old, new = pending.pop()
        if old == new:
            continue
        if cuts := _at_a_shared_name(old, new):
            pending += [(old[: cuts[0]], new[: cuts[1]]), (old[cuts[0] :], new[cuts[1] :])]
        else:
            in_old |= unpack(old)
            in_new |= unpack(new)
    return in_old - in_new, in_new - in_old


def _at_a_shared_name(old: bytes, new: bytes) -> tuple[int, int] | None:
    """Where the middle name of a long `old` begins in each."""
    before = old.find(b"\0", len(old) // 2)
    after = old.find(b"\0", before + 1)
    if len(old) < _SHORT_BYTES or after < 0 or (found := new.find(old[before : after + 1])) < 0:
        return None
    return before + 1, found + 1
