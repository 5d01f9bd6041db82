"""Reads what a probe wrote from inside pytest, unittest, node:test, jest, vitest or mocha.

Each line is `[kind, place, name]`. The first names the runner, and a run that got to its end closes with "end".
"""

from collections.abc import Iterable
from typing import Literal

import msgspec

from pi_dogged.domain.test_results.results import Results, UnreadableError

_Line = tuple[Literal["runner", "passed", "failed", "skipped", "unloaded", "end"], str, str]


def read_probe_log(lines: Iterable[bytes]) -> tuple[str, Results]:
    runner, results, decoder = "", Results(cut_short=True), msgspec.json.Decoder(_Line)
    places: dict[str, str] = {}  # One copy of each.
    for line in lines:
        try:
            kind, place, name = decoder.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise UnreadableError(f"the runner's results are damaged ({error})") from error
        if kind == "runner":
            runner = name
        elif kind == "end":
            results.cut_short = False
        elif kind == "unloaded":
            results.unloaded.append(place)
        else:
            results.add(kind, places.setdefault(place, place), name)
    return runner, results
