"""A run's result in the formats that CI systems read."""

import html
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree

from pi_dogged.domain.output.plain import fenced, plain
from pi_dogged.domain.texts.checks import mark, result_text
from pi_dogged.domain.texts.units import shorten
from pi_dogged.runner.recap import Recap


def make_room_for(path: Path) -> None:
    """An earlier run's report must not stand for this one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise PermissionError(0, "it cannot be written")
    if path.is_symlink() and path.is_file():  # Such as /dev/stdout, which is not ours to remove.
        path.write_bytes(b"")
    elif path.is_file():
        path.unlink()


def write_reports(recap: Recap, junit_path: Path | None) -> list[str]:
    """Returns the problems: a report that cannot be written changes no outcome."""
    problems = []
    for path, mode, render in [(junit_path, "wb", junit), (os.environ.get("GITHUB_STEP_SUMMARY"), "ab", job_summary)]:
        try:
            if path:
                with Path(path).open(mode) as file:
                    file.write(render(recap))
        except OSError as error:
            problems.append(f"{path} cannot be written: {error.strerror}")
    return problems


def junit(recap: Recap) -> bytes:
    """A case for each check. One more fails for the goal, if the checks alone would look like a pass."""
    state, goal = recap.state, recap.state.branch.goal
    suite = ElementTree.Element("testsuite", name=_xml(shorten(goal.text, 200)) if goal else "dogged")
    for check in state.branch.checks:
        result = state.branch.results.get(check.name)
        case = _case(suite, check.name, result.duration_ms / 1000 if result else 0)
        if result is None:
            ElementTree.SubElement(case, "skipped", message="not run")
        elif not result.passed:
            failure = ElementTree.SubElement(case, "failure", message=_xml(result_text(state, result)))
            failure.text = _xml(f"$ {check.command}\n{result.excerpt}")
    if recap.exit_code and suite.find("testcase/failure") is None:
        ElementTree.SubElement(_case(suite, "goal", 0), "failure", message=_xml(recap.verdict))
    suite.attrib |= {
        "tests": str(len(suite)),
        "failures": str(len(suite.findall("testcase/failure"))),
        "errors": "0",
        "skipped": str(len(suite.findall("testcase/skipped"))),
        "time": f"{goal.seconds if goal else 0:.3f}",
    }
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def job_summary(recap: Recap) -> bytes:
    """Tables are HTML, inside which Markdown gives no character a meaning."""
    state, goal = recap.state, recap.state.branch.goal
    results = [(check, state.branch.results.get(check.name)) for check in state.branch.checks]
    checks = [(f"{mark(result)} {check.name}", result_text(state, result), check.command) for check, result in results]
    failures = [
        f"<details><summary>{_html(result.name)}</summary>\n\n{fenced(plain(result.excerpt))}\n\n</details>"
        for _, result in results
        if result and not result.passed and result.excerpt
    ]
    heading = f"## {'✗' if recap.exit_code else '✓'} dogged: {'failed' if recap.failure else state.status}"
    facts = [*([("Goal", shorten(goal.text, 1000))] if goal else []), *recap.rows()]
    return "\n\n".join([heading, _table(facts), _table(checks), *failures, ""]).encode()


def _case(suite: ElementTree.Element, name: str, seconds: float) -> ElementTree.Element:
    return ElementTree.SubElement(suite, "testcase", classname="dogged", name=_xml(name), time=f"{seconds:.3f}")


def _xml(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", plain(text))


def _html(text: str) -> str:
    return html.escape(" ".join(plain(text).split()))


def _table(rows: Iterable[Sequence[str]]) -> str:
    lines = ("<tr>" + "".join(f"<td>{_html(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    return "\n".join(["<table>", *lines, "</table>"])
