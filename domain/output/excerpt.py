"""Decides what goes in an excerpt. Each step spends the room that the ones before it left."""

from collections.abc import Mapping
from itertools import chain

from pi_dogged.domain.output import clues
from pi_dogged.domain.output.clues import Rank
from pi_dogged.domain.output.findings import Finding, Findings
from pi_dogged.domain.output.page import EXCERPT_BYTES, Page

_LEADING_FINDINGS = 3
_MOST_FINDINGS = 30
_ERROR_BYTES = 400
_SUMMARY_BYTES = 450
_TALLY_REACH = 400


def excerpt(lines: Mapping[int, str], line_count: int) -> str:
    """`lines` are those known of the output's `line_count`, in order, by number."""
    if len(lines) == line_count:
        whole = "\n".join(lines.values()).rstrip()
        if len(whole.encode()) <= EXCERPT_BYTES:
            return whole

    page = Page(lines, line_count)
    findings = Findings(lines)
    ranked = findings.ranked()
    leading = ranked[:_LEADING_FINDINGS]
    written = [number for number, text in lines.items() if text.strip()]

    page.add([finding.line for finding in leading[:1]], width=_ERROR_BYTES)
    page.add(_summary(lines, written), allowance=_SUMMARY_BYTES)
    for finding in leading:
        page.add(_headline(finding), width=_ERROR_BYTES)
        page.add(findings.context(finding)[:2], allowance=250)
    for finding in leading[:1]:
        page.add(findings.context(finding), allowance=450)
    # A lone line of a lower rank may be the real trouble, and must not be crowded out by false alarms.
    for level in (Rank.FAILURE, Rank.MENTION):
        for finding in [each for each in ranked if each.rank is level and not each.is_chatter][:1]:
            page.add([finding.line, *findings.context(finding)[:2]], allowance=300)
    for finding in ranked[:_MOST_FINDINGS]:
        if finding.rank is Rank.CAUSE:
            page.add(_headline(finding))
    for finding in leading:
        page.add(findings.context(finding), allowance=300)
    page.add([finding.line for finding in ranked[:_MOST_FINDINGS]], allowance=400)

    # With no cause in sight it may be anywhere, and the two ends are the likeliest places.
    has_cause = any(finding.rank is Rank.CAUSE for finding in leading)
    ends = chain.from_iterable(zip(reversed(written), written, strict=True))
    page.add(ends, allowance=200 if has_cause else EXCERPT_BYTES)
    return page.text


def _headline(finding: Finding) -> list[int]:
    return [finding.line] if finding.heading is None else [finding.line, finding.heading]


def _summary(lines: Mapping[int, str], written: list[int]) -> list[int]:
    """The last line, the last counts of results, which may come well before it, and a little more."""
    closing = written[: -_TALLY_REACH - 1 : -1]
    tallies = [number for number in closing if clues.is_tally(lines[number])]
    last_tallies = [number for number in tallies if tallies[0] - number <= 4]
    return [*closing[:1], *last_tallies, *closing[1:3]]
