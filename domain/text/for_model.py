"""What the model is told. Each text's first line sums it up, as the TUI shows only that."""

from pi_dogged.domain.events.branch import Goal, Message, Result, Verdict
from pi_dogged.domain.sanitize.plain import fenced
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.checks import changed_files, check_lines, exit_text, mark, result_text
from pi_dogged.domain.text.evidence_line import names, tests_text, totals_of
from pi_dogged.domain.text.units import count, listing, paragraphs

_THE_CHECKS = "Each time you stop, the checks are run, and you get a report of any failure."
_REVIEWED = (
    "Passing them is not enough: a reviewer then compares your change with the goal itself, part by part, and sends "
    "back work that is missing or faked."
)
_UNREVIEWED = "They all have to exit 0, but that alone does not meet the goal."
_HOW_TO_WORK = """\
- Do all of the goal, even if the checks pass already. A plan is not the work.
- Where that fits, add a test that fails without your change.
- Fix the cause: do not weaken a check or the tests behind it.
- Leave no scratch files, such as scripts that reproduce a bug or backup copies.
- The user is away, and does not read your replies. Decide small things yourself. If only the user can decide, call \
the gauntlet tool with the action "ask" and a question. That ends the work until they answer.
- If the goal and the tests conflict, or it cannot be done, call that tool with the action "stop" and a reason."""
_NEXT = (
    "Keep working until the goal is met and every check exits 0. If only the user can decide something, call the "
    'gauntlet tool with the action "ask" and a question. The user\'s own words come first: if they have asked for '
    'something else, do that, and end this loop by calling the gauntlet tool with the action "stop" and a reason.'
)
ASKED = "The user will be shown your question, and the loop has ended until they answer. Do nothing more now."
_CUT_SHORT = {
    "length": "Your last reply was cut off at the limit on its length, and the rest was lost. "
    "Think and write less at a time, and split a large edit into several small ones.",
    "repeats": "You kept repeating the same tool calls with the same results, and were interrupted. Try another way.",
}
WITHHELD = "[pi-dogged did not make the tool calls of this reply: they repeat earlier ones.]"
_DIGEST_VERDICTS = 20


def brief(state: State, goal: Goal, interruption: str | None) -> str:
    if interruption:
        opening = (
            f"Your work was interrupted: {interruption}.\n"
            "The step in progress may be half done, so look before you repeat it. Then carry on."
        )
    else:
        opening = "Resuming the goal." if goal.tokens or goal.verdicts else ""
    return paragraphs(opening, _assignment(state, goal), *_failures(state))


def _assignment(state: State, goal: Goal) -> str:
    checks = "\n".join(f"- {check.name}: {check.shown_command}" for check in state.branch.checks)
    protect = ", ".join(state.branch.protect)
    protected = protect and f"Do not change, delete or add files that match: {protect}"
    editable = ", ".join(state.branch.editable)
    protected = paragraphs(protected, editable and f"The user wants these tests changed as the goal needs: {editable}")
    judging = _REVIEWED if goal.evidence and state.review_mode == "always" else _UNREVIEWED
    return paragraphs(f"Goal: {goal.text}", f"Checks:\n{checks}", protected, f"{_THE_CHECKS} {judging}", _HOW_TO_WORK)


def message(said: Message) -> str:
    sender = "The user says" if said.verified else "A message for you, sent with `dogged say`"
    return paragraphs(f"{sender}: {said.text}", said.answers and f"That answers your question: {said.answers}")


def repeats_hint(tool: str, times: int) -> str:
    return (
        f"You are repeating yourself: the same {tool} call has given the same result {times} times.\n"
        "Try something else. If you are waiting for something, sleep for more than 10 seconds between looks. "
        "If you go on like this, you will be interrupted and the checks will be run."
    )


def reminder(state: State, goal: Goal) -> str:
    return paragraphs("The conversation was compacted. The goal still stands.", _assignment(state, goal))


def report(state: State, goal: Goal, faults: str) -> str:
    return paragraphs(
        f"Gauntlet failed (iteration {goal.iteration}/{state.settings.max_iterations}); {faults}",
        f"Goal: {goal.text}",
        _CUT_SHORT.get(goal.verdicts[-1].cut_short or "", ""),
        _progress(goal),
        _tests(state),
        _rejection(goal),
        _commit(state),
        _repetition(goal),
        _protected(state),
        *_failures(state),
        f"These are flaky, as they both passed and failed on the same files: {listing(goal.flaky)}."
        if goal.flaky
        else "",
        _NEXT,
    )


def fresh_start(state: State, goal: Goal) -> str:
    """Stands in for the conversation so far."""
    tries = "\n".join(_digest_line(verdict) for verdict in goal.verdicts[-_DIGEST_VERDICTS:])
    said = (message(each) for each in goal.messages if each.delivered)
    return paragraphs(_assignment(state, goal), *said, f"Earlier tries, whose changes are in the files:\n{tries}")


def _digest_line(verdict: Verdict) -> str:
    parts = (
        ("passing", verdict.passing),
        ("failing", tuple(verdict.failing)),
        ("protected files changed", verdict.tampered),
        ("rejected", ("the checks passed, but the goal was not met",) if verdict.rejected else ()),
    )
    told = "; ".join(f"{label}: {listing(names)}" for label, names in parts if names)
    cause = f" ({verdict.cause})" if verdict.cause else ""
    return f"{verdict.number}. {told}{cause}" + (" [no change from the try before]" if verdict.idle_reports else "")


def run_results(state: State) -> str:
    results = [state.branch.results.get(check.name) for check in state.branch.checks]
    passing = sum(1 for result in results if result and result.passed)
    summary = f"{passing} of {count(len(results), 'check')} passing."
    return paragraphs("\n".join([summary, *check_lines(state)]), _protected(state), *_failures(state))


def started(state: State, goal: Goal) -> str:
    return paragraphs("The loop is running.", _assignment(state, goal), baseline(state))


def _progress(goal: Goal) -> str:
    if len(goal.verdicts) < 2:
        return ""
    before, now = goal.verdicts[-2:]
    groups = {
        "fixed": [name for name in before.failing if name in now.passing],
        "newly broken": [name for name in now.failing if name not in before.failing],
        "still failing": [name for name in now.failing if name in before.failing],
    }
    told = "; ".join(f"{label}: {listing(names)}" for label, names in groups.items() if names)
    return told and f"Since the last iteration: {told}."


def baseline(state: State) -> str:
    results = list(state.baseline_run.results.values()) if state.baseline_run else []
    if not results:
        return ""
    failing = [result for result in results if not result.passed]
    lines = [f"{mark(r)} {r.name}: {tests_text(r.tests) or exit_text(r)}" for r in results]
    lines += (f"Failing in {r.name}: {names(r.tests.failed, 20)}" for r in failing if r.tests and r.tests.failed)
    allowed = [c.name for c in state.branch.checks if c.allow_failing or state.settings.allow_failing]
    return paragraphs(
        f"Before you begin, {count(len(failing), 'check')} failing."
        if failing
        else "Before you begin, the tests pass. So they do not show whether the goal is met.",
        "\n".join(lines),
        "Tests that fail now may go on failing, unless the goal is about them. No other may fail."
        if allowed and failing
        else "",
        *(_failure(state, result) for result in failing),
    )


def _tests(state: State) -> str:
    totals = totals_of(state.branch.results.values()) if state.evidence and state.evidence.baseline else None
    if not totals:
        return ""
    groups = {
        "fixed": totals.fixed,
        "broken": totals.broken.without(totals.new_failing),
        "new, and failing": totals.new_failing,
        "missing": totals.missing,
        "still failing": totals.still_failing,
    }
    lines = "".join(f"\n- {label}: {names(found)}" for label, found in groups.items() if found)
    return lines and f"Tests, against the start of the goal:{lines}"


def _rejection(goal: Goal) -> str:
    assessment = goal.evidence and goal.evidence.assessment
    if not assessment or not (rejection := assessment.rejection):
        return ""
    return paragraphs(
        "Every check passes, but the goal does not."
        + (f" A reviewer read the change, and refused it:\n{rejection.reason}" if rejection.review else ""),
        "\n".join(f"- {doubt.detail}" for doubt in assessment.doubts if not doubt.is_ours),
        "Do what is missing, and put back what the goal does not call for. The same files get the same answer.",
    )


def _commit(state: State) -> str:
    faults = state.gauntlet.commit.faults if state.gauntlet and state.gauntlet.commit else ()
    opening = "The checks pass here. But your files become a commit on the user's branch, and that is not fit to push:"
    return paragraphs(opening, *faults) if faults else ""


def _repetition(goal: Goal) -> str:
    *earlier, now = goal.verdicts
    if not earlier or now.other_files is None or not (now.tree or now.other_files):
        return ""
    if now.tree in (earlier[-1].tree, earlier[-1].tree_after) and earlier[-1].has_other_files(now.other_files):
        return "No file has changed since the last iteration. Ignored files are not compared."
    same = next((each for each in earlier if (each.tree, each.other_files) == (now.tree, now.other_files)), None)
    if not same:
        return ""
    return f"The files are back to a tree that you have tried before, in iteration {same.number}. Try another way."


def _protected(state: State) -> str:
    changes = state.gauntlet.tampered if state.gauntlet else ()
    if not changes:
        return ""
    return (
        f"✗ Protected files differ from when the goal started: {changed_files(changes)}.\n"
        "The goal cannot pass until they are back as they were."
    )


def _failures(state: State) -> list[str]:
    results = (state.branch.results.get(check.name) for check in state.branch.checks)
    return [_failure(state, result) for result in results if result and not result.passed]


def _failure(state: State, result: Result) -> str:
    output = fenced(f"$ {result.shown_command}\n{result.excerpt}".rstrip())
    log = f"\nFull log: {result.log}" if result.log else ""
    return f"✗ {result.name} ({result_text(state, result)})\n{output}{log}"
