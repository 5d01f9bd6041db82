"""A second Landlock layer, which refuses only to read files.

The library ties listing a folder to reading all below it. With this layer it can allow both everywhere.
"""

import ctypes
import os
import stat
import struct
from collections.abc import Iterable
from contextlib import suppress

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # The same on every architecture.
_PATH_BENEATH = 1
_READ_FILE, _REFER = 1 << 2, 1 << 13


def read_only_in(paths: Iterable[str], *, has_refer: bool) -> None:
    """For this process and all that it starts. It must have given up new privileges already."""
    refer = _REFER if has_refer else 0  # A layer that is silent on moving files refuses it.
    rules = _call(_CREATE_RULESET, struct.pack("Q", _READ_FILE | refer), 8, 0)
    for path in paths:
        with suppress(OSError):  # It is gone, or it is not ours to open.
            opened = os.open(path, getattr(os, "O_PATH", 0))
            try:
                access = _READ_FILE | (refer if stat.S_ISDIR(os.fstat(opened).st_mode) else 0)
                _call(_ADD_RULE, rules, _PATH_BENEATH, struct.pack("=Qi", access, opened), 0)
            finally:
                os.close(opened)
    _call(_RESTRICT_SELF, rules, 0)
    os.close(rules)


def _call(*arguments: int | bytes) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    if (result := ctypes.CDLL(None, use_errno=True).syscall(*words)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)
