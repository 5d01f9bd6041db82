"""Reads JUnit XML as a stream, since a report may hold megabytes of output."""

from collections.abc import Iterable
from xml.parsers import expat

from pi_dogged.domain.test_results.results import Outcome, Results, UnreadableError

_DEEPEST = 100
_STATUSES: dict[str, Outcome] = {"notrun": "skipped", "disabled": "skipped", "skipped": "skipped", "fail": "failed"}


def read_junit(chunks: Iterable[bytes]) -> Results:
    reader, parser = _Reader(), expat.ParserCreate()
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


class _Reader:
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
