"""A run's result in the formats that CI systems read."""

import html
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree

from pi_dogged.domain.sanitize.plain import fenced
from pi_dogged.domain.sanitize.shown import shown
from pi_dogged.domain.text.checks import mark, result_text
from pi_dogged.domain.text.next_steps import question_lines
from pi_dogged.domain.text.units import shorten
from pi_dogged.runner.outcome import RunOutcome


def make_room_for(path: Path) -> None:
    """An earlier run's report must not stand for this one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise PermissionError(0, "it cannot be written")
    if path.is_symlink() and path.is_file():  # Such as /dev/stdout, which is not ours to remove.
        path.write_bytes(b"")
    elif path.is_file():
        path.unlink()


def write_reports(outcome: RunOutcome, junit_path: Path | None) -> list[str]:
    return write(lambda: junit(outcome), lambda: job_summary(outcome), junit_path)


def write(as_junit: Callable[[], bytes], as_summary: Callable[[], bytes], junit_path: Path | None) -> list[str]:
    """Returns the problems: a report that cannot be written changes no outcome."""
    problems = []
    for path, mode, render in [(junit_path, "wb", as_junit), (os.environ.get("GITHUB_STEP_SUMMARY"), "ab", as_summary)]:
        try:
            if path:
                with Path(path).open(mode) as file:
                    file.write(render())
        except OSError as error:
            problems.append(f"{path} cannot be written: {error.strerror}")
    return problems


def junit(outcome: RunOutcome) -> bytes:
    """A case for each check. One more fails for the goal, if it has a question or the checks alone look like a pass."""
    state, goal = outcome.state, outcome.state.branch.goal
    suite = ElementTree.Element("testsuite", name=xml_text(shorten(goal.text, 200)) if goal else "dogged")
    for check in state.branch.checks:
        result = state.branch.results.get(check.name)
        case = add_case(suite, check.name, result.duration_ms / 1000 if result else 0)
        if result is None:
            ElementTree.SubElement(case, "skipped", message="not run")
        elif not result.passed:
            failure = ElementTree.SubElement(case, "failure", message=xml_text(result_text(state, result)))
            failure.text = xml_text(f"$ {check.shown_command}\n{result.excerpt}")
    if state.question or (outcome.exit_code and suite.find("testcase/failure") is None):
        failure = ElementTree.SubElement(add_case(suite, "goal", 0), "failure", message=xml_text(outcome.headline))
        failure.text = xml_text("\n".join(question_lines(state))) or None
    return document(suite, goal.seconds if goal else 0, outcome.evidence and f"Evidence: {outcome.evidence}")


def document(suite: ElementTree.Element, seconds: float, note: str = "") -> bytes:
    suite.attrib |= {
        "tests": str(len(suite)),
        "failures": str(len(suite.findall("testcase/failure"))),
        "errors": "0",
        "skipped": str(len(suite.findall("testcase/skipped"))),
        "time": f"{seconds:.3f}",
    }
    if note:
        ElementTree.SubElement(suite, "system-out").text = xml_text(note)
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    written: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return written + b"\n"


def job_summary(outcome: RunOutcome) -> bytes:
    """Tables are HTML, inside which Markdown gives no character a meaning."""
    state, goal = outcome.state, outcome.state.branch.goal
    results = [(check, state.branch.results.get(check.name)) for check in state.branch.checks]
    checks = [
        (f"{mark(result)} {check.name}", result_text(state, result), check.shown_command) for check, result in results
    ]
    failures = [
        f"<details><summary>{_html(result.name)}</summary>\n\n{fenced(shown(result.excerpt))}\n\n</details>"
        for _, result in results
        if result and not result.passed and result.excerpt
    ]
    heading = f"## {'✗' if outcome.exit_code else '✓'} dogged: {'failed' if outcome.failure else outcome.status}"
    facts = [*([("Goal", shorten(goal.text, 1000))] if goal else []), *outcome.rows()]
    return "\n\n".join([heading, html_table(facts), html_table(checks), *failures, ""]).encode()


def add_case(suite: ElementTree.Element, name: str, seconds: float) -> ElementTree.Element:
    return ElementTree.SubElement(suite, "testcase", classname="dogged", name=xml_text(name), time=f"{seconds:.3f}")


def xml_text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", shown(text))


def _html(text: str) -> str:
    return html.escape(" ".join(shown(text).split()))


def html_table(rows: Iterable[Sequence[str]]) -> str:
    lines = ("<tr>" + "".join(f"<td>{_html(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    return "\n".join(["<table>", *lines, "</table>"])
