"""Decides what goes in an excerpt. Each step spends the room that the ones before it left."""

from collections.abc import Mapping
from itertools import chain

from pi_dogged.domain.check_output import clues
from pi_dogged.domain.check_output.clues import Rank
from pi_dogged.domain.check_output.diagnostics import Diagnostic, Diagnostics, ErrorLine, ErrorLines
from pi_dogged.domain.check_output.draft import ERROR_BYTES, EXCERPT_BYTES, Draft

_LEADING_ERRORS = 3
_MOST_ERRORS = 30
_DIAGNOSTIC_BYTES = 800
_SHORTENED_BYTES = 500
_SUMMARY_BYTES = 450
_TALLY_REACH = 400


def excerpt(lines: Mapping[int, str], line_count: int) -> str:
    """`lines` are those known of the output's `line_count`, in order, by number."""
    if len(lines) == line_count:
        whole = "\n".join(lines.values()).rstrip()
        if len(whole.encode()) <= EXCERPT_BYTES:
            return whole

    errors = ErrorLines(lines)
    diagnostics = Diagnostics(lines, errors)
    if len(listed := list(diagnostics)) > 1:
        return _first_diagnostics(lines, line_count, errors, diagnostics, listed)
    return _telling_lines(lines, line_count, errors)


def _first_diagnostics(
    lines: Mapping[int, str], line_count: int, errors: ErrorLines, diagnostics: Diagnostics, listed: list[Diagnostic]
) -> str:
    """The summary, as many whole diagnostics as fit, and a count of the rest."""
    noun = "failure" if any(each.is_test for each in listed) else "error"
    draft = Draft(lines, line_count, [each.opening for each in listed], noun)
    in_diagnostics = {number for each in listed for number in each.lines}
    written = [number for number, text in lines.items() if text.strip() and number not in in_diagnostics]
    closing = [number for number in written if number > listed[-1].lines[-1] or clues.is_tally(lines[number])]
    draft.add(_summary(lines, closing, last_lines=1), allowance=_SUMMARY_BYTES)

    # A script may run a linter and then the tests, or crash after both, so the top error may be anywhere.
    top = errors.ranked()[0]
    if top.line not in in_diagnostics:
        draft.add([*_headline(top), *errors.context(top.line)[:2]], width=ERROR_BYTES, allowance=_SHORTENED_BYTES)
    failed_a_test = top.heading is not None and clues.is_test_title(lines[top.heading])
    for diagnostic in sorted(listed, key=lambda each: not (failed_a_test and top.line in each.lines)):
        whole = diagnostics.whole(diagnostic)
        if sum(len(lines[number].encode()) + 1 for number in whole) <= _DIAGNOSTIC_BYTES:
            if not draft.add_whole(whole):
                break
        else:
            essentials = diagnostics.essentials(diagnostic)
            if not draft.add_whole(essentials[:4]):
                break
            draft.add(essentials, allowance=_SHORTENED_BYTES // 2)
    return draft.text


def _telling_lines(lines: Mapping[int, str], line_count: int, errors: ErrorLines) -> str:
    """For output that is no list of diagnostics: the lines that say most, with what explains them."""
    draft = Draft(lines, line_count)
    ranked = errors.ranked()
    leading = ranked[:_LEADING_ERRORS]
    written = [number for number, text in lines.items() if text.strip()]

    draft.add([error.line for error in leading[:1]], width=ERROR_BYTES)
    draft.add(_summary(lines, written, last_lines=3), allowance=_SUMMARY_BYTES)
    for error in leading:
        draft.add(_headline(error), width=ERROR_BYTES)
        draft.add(errors.context(error.line)[:2], allowance=250)
    for error in leading[:1]:
        draft.add(errors.context(error.line), allowance=450)
    # A lone line of a lower rank may be the real trouble, and must not be crowded out by false alarms.
    for level in (Rank.FAILURE, Rank.MENTION):
        for error in [each for each in ranked if each.rank is level and not each.is_noise][:1]:
            draft.add([error.line, *errors.context(error.line)[:2]], allowance=300)
    for error in ranked[:_MOST_ERRORS]:
        if error.rank is Rank.CAUSE:
            draft.add(_headline(error))
    for error in leading:
        draft.add(errors.context(error.line), allowance=300)
    draft.add([error.line for error in ranked[:_MOST_ERRORS]], allowance=400)

    # With no cause in sight it may be anywhere, and the two ends are the likeliest places.
    has_cause = any(error.rank is Rank.CAUSE for error in leading)
    ends = chain.from_iterable(zip(reversed(written), written, strict=True))
    draft.add(ends, allowance=200 if has_cause else EXCERPT_BYTES)
    return draft.text


def _headline(error: ErrorLine) -> list[int]:
    return [error.line] if error.heading is None else [error.line, error.heading]


def _summary(lines: Mapping[int, str], written: list[int], *, last_lines: int) -> list[int]:
    """The last line, the last counts of results, which may come well before it, and a little more."""
    closing = written[: -_TALLY_REACH - 1 : -1]
    tallies = [number for number in closing if clues.is_tally(lines[number])]
    last_tallies = [number for number in tallies if tallies[0] - number <= 4]
    return [*closing[:1], *last_tallies, *closing[1:last_lines]]
