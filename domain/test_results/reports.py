"""Reads the files that a run leaves: JUnit XML, and the log of a probe.

A probe writes either into $DOGGED_PROBES/logs: a log under any name, or XML as NUMBER.RUNNER.xml.
"""

from collections.abc import Iterable
from typing import Literal
from xml.parsers import expat

import msgspec

from pi_dogged.domain.test_results.results import Outcome, Results, UnreadableError

_Line = tuple[Literal["runner", "passed", "failed", "skipped", "unloaded", "end"], str, str]
_DEEPEST = 100
_STATUSES: dict[str, Outcome] = {"notrun": "skipped", "disabled": "skipped", "skipped": "skipped", "fail": "failed"}


def read_probe_log(lines: Iterable[bytes]) -> tuple[str, Results]:
    """Each line is `[kind, place, name]`. The first names the runner, and a run that got to its end has an "end"."""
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


def read_junit(chunks: Iterable[bytes]) -> Results:
    """As a stream, since a report may hold megabytes of output."""
    reader, parser = _JUnitReader(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.EntityDeclHandler = _refuse_entities
    try:
        for number, chunk in enumerate(chunks):
            parser.Parse(chunk if number else chunk.lstrip())
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise UnreadableError(f"it is not well-formed XML ({error})") from error
    return reader.results


def _refuse_entities(*_: object) -> None:
    raise UnreadableError("it declares XML entities")


class _JUnitReader:
    def __init__(self) -> None:
        self.results = Results()
        self._open: list[dict[str, str]] = []
        self._outcome: Outcome | None = None  # None outside a test.
        self._loaded = True

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) > _DEEPEST or not (self._open or tag in ("testsuites", "testsuite")):
            raise UnreadableError("it is not a JUnit report")
        self._open.append(attributes)
        if tag == "testcase":
            self._outcome, self._loaded = _STATUSES.get(attributes.get("status", ""), "passed"), True
        elif tag in ("failure", "error") and self._outcome:
            self._outcome, self._loaded = "failed", attributes.get("message") != "collection failure"
        elif tag in ("failure", "error"):
            self.results.cut_short = True
        elif tag == "skipped" and self._outcome == "passed":
            self._outcome = "skipped"

    def end(self, tag: str) -> None:
        attributes = self._open.pop()
        if tag != "testcase" or not self._outcome:
            return
        name, group = attributes.get("name", ""), attributes.get("classname") or self._open[-1].get("name", "")
        if self._loaded:
            place = attributes.get("file") or self._open[-1].get("file") or group
            self.results.add(self._outcome, place, f"{group}::{name}" if group else name)
        else:
            self.results.unloaded.append(name)
        self._outcome = None
