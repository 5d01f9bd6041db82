"""A batch's result in the formats that CI systems read."""

from pathlib import Path
from xml.etree import ElementTree

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import fenced
from pi_dogged.domain.text.units import dollars
from pi_dogged.projections.batch_outcome import evidence_of, question_lines, questions
from pi_dogged.projections.batch_table import rows, totals
from pi_dogged.runner import ci


def write_reports(batch: Batch, junit_path: Path | None) -> list[str]:
    return ci.write(lambda: _junit(batch), lambda: _job_summary(batch), junit_path)


def _junit(batch: Batch) -> bytes:
    suite = ElementTree.Element("testsuite", name=ci.xml_text(mask(batch.submitted.goals.title) or batch.id))
    for row in rows(batch):
        goal = row.goal
        case = ci.add_case(suite, mask(goal.planned.title), sum(each.seconds for each in goal.usage.values()))
        if row.status == "passed":
            ElementTree.SubElement(case, "system-out").text = ci.xml_text(
                f"{row.detail}\nEvidence: {evidence_of(goal)}"
            )
            continue
        kind = "skipped" if row.status == "skipped" else "failure"
        problem = ElementTree.SubElement(case, kind, message=ci.xml_text(f"{row.status}: {row.detail}"))
        told = [*question_lines(batch, goal), goal.last_run.digest if goal.last_run else ""]
        problem.text = ci.xml_text("\n".join(told)) or None
    return ci.document(suite, batch.seconds)


def _job_summary(batch: Batch) -> bytes:
    heading = f"## {'✓' if batch.ended == 'passed' else '✗'} dogged: {totals(batch, batch.time)}"
    cells = ((mask(row.goal.planned.title), row.status, dollars(row.goal.cost), row.detail) for row in rows(batch))
    asked = "\n".join(questions(batch))
    return "\n\n".join([heading, ci.html_table(cells), *([fenced(asked)] if asked else []), ""]).encode()
