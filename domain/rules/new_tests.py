"""A new test proves a change only if it fails without it. So the model's tests are run on the old source."""

from collections.abc import Sequence

from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.events.evidence import Edits, Names, NeedChange
from pi_dogged.domain.state.gathering import Gathering
from pi_dogged.domain.state.model import State


def due_checks(state: State, edits: Edits) -> tuple[str, ...]:
    return _naming_their_tests(state) if edits.test_edits == "beside_source" else ()


def known_without_a_run(state: State, edits: Edits) -> NeedChange | None:
    """None of them needs the change if there are none, or if there is no change but to tests."""
    has_more = any(result.tests and result.tests.added for result in state.branch.results.values())
    is_known = edits.test_edits == "alone" or (edits.test_edits == "none" and not has_more)
    return NeedChange() if is_known and state.evidence and state.evidence.originals else None


def is_proven(gathered: Gathering, result: Result) -> bool:
    """Whether a run on the old source is known to work in our copy and to read it, which spares a run to prove that."""
    proven = {each.name for each in gathered.originals.results} if gathered.originals else set()
    return result.name in proven or bool(not result.passed and result.tests and result.tests.passed)


def total(state: State, found: Sequence[NeedChange | None]) -> NeedChange | None:
    """Of the checks that were run. That no test needs the change is known only if every check can tell."""
    known = [each for each in found if each]
    whole = NeedChange(Names.joined(each.added for each in known), Names.joined(each.changed for each in known))
    with_tests = [r for r in state.branch.results.values() if r.tests and r.tests.detail != "none"]
    return whole if whole.count or len(known) == len(with_tests) else None


def _naming_their_tests(state: State) -> tuple[str, ...]:
    baseline, results = state.evidence.baseline if state.evidence else {}, state.branch.results
    return tuple(
        name
        for name, before in baseline.items()
        if before.stored and name in results and (tests := results[name].tests) and tests.detail == "tests"
    )
