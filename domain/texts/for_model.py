"""What the model is told. Each text's first line sums it up, as the TUI shows only that."""

from pi_dogged.domain.branch import Goal, Result, Trial
from pi_dogged.domain.output.plain import fenced
from pi_dogged.domain.rules.verdict import tampering
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.checks import changed_files, check_lines, result_text
from pi_dogged.domain.texts.units import count, listing

_HOW_IT_WORKS = (
    "Each time you stop, the checks are run, and you get a report of any failure. The goal is met when "
    "all of them exit 0. Fix the cause: do not weaken a check or the tests behind it."
)
_DIGEST_TRIALS = 20


def brief(state: State, goal: Goal, interruption: str | None) -> str:
    if interruption:
        opening = (
            f"Your work was interrupted: {interruption}.\n"
            "The step in progress may be half done, so look before you repeat it. Then carry on."
        )
    else:
        opening = "Resuming the goal." if goal.tokens or goal.trials else ""
    return _paragraphs(opening, _order(state, goal), *_failures(state))


def _order(state: State, goal: Goal) -> str:
    checks = "\n".join(f"- {check.name}: {check.command}" for check in state.branch.checks)
    protect = ", ".join(state.branch.protect)
    protected = protect and f"Do not change, delete or add files that match: {protect}"
    return _paragraphs(f"Goal: {goal.text}", f"Checks:\n{checks}", protected, _HOW_IT_WORKS)


def continuation(state: State) -> str:
    goal = state.live_goal
    return f"Carry on.\n\n{_order(state, goal)}" if goal and state.run.goal_forgotten else "."


def report(state: State, goal: Goal, faults: str) -> str:
    return _paragraphs(
        f"Gauntlet failed (iteration {goal.iteration}/{state.settings.max_iterations}); {faults}",
        f"Goal: {goal.text}",
        _progress(goal),
        _repetition(goal),
        _protected(state),
        *_failures(state),
        f"These are flaky, as they both passed and failed on the same files: {listing(goal.flaky)}."
        if goal.flaky
        else "",
        "Keep working until every check exits 0.",
    )


def fresh_start(state: State, goal: Goal) -> str:
    """Stands in for the conversation so far."""
    tries = "\n".join(_digest_line(trial) for trial in goal.trials[-_DIGEST_TRIALS:])
    return _paragraphs(_order(state, goal), f"Earlier tries, whose changes are in the files:\n{tries}")


def _digest_line(trial: Trial) -> str:
    parts = (
        ("passing", trial.passing),
        ("failing", tuple(trial.failing)),
        ("protected files changed", trial.tampered),
    )
    told = "; ".join(f"{label}: {listing(names)}" for label, names in parts if names)
    cause = f" ({trial.cause})" if trial.cause else ""
    return f"{trial.number}. {told}{cause}" + (" [no change from the try before]" if trial.idle_reports else "")


def run_results(state: State) -> str:
    results = [state.branch.results.get(check.name) for check in state.branch.checks]
    passing = sum(1 for result in results if result and result.passed)
    summary = f"{passing} of {count(len(results), 'check')} passing."
    return _paragraphs("\n".join([summary, *check_lines(state)]), _protected(state), *_failures(state))


def started(state: State, goal: Goal) -> str:
    return _paragraphs("The loop is running.", _order(state, goal))


def _progress(goal: Goal) -> str:
    if len(goal.trials) < 2:
        return ""
    before, now = goal.trials[-2:]
    groups = {
        "fixed": [name for name in before.failing if name in now.passing],
        "newly broken": [name for name in now.failing if name not in before.failing],
        "still failing": [name for name in now.failing if name in before.failing],
    }
    told = "; ".join(f"{label}: {listing(names)}" for label, names in groups.items() if names)
    return told and f"Since the last iteration: {told}."


def _repetition(goal: Goal) -> str:
    *earlier, now = goal.trials
    if now.tree is None or not earlier:
        return ""
    if now.tree in (earlier[-1].tree, earlier[-1].tree_after):
        return "No file has changed since the last iteration."
    same = next((trial for trial in earlier if trial.tree == now.tree), None)
    if not same:
        return ""
    return f"The files are back to a tree that you have tried before, in iteration {same.number}. Try another way."


def _protected(state: State) -> str:
    changes = tampering(state.run.round) if state.run.round else ()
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
    output = fenced(f"$ {result.command}\n{result.excerpt}".rstrip())
    log = f"\nFull log: {result.log}" if result.log else ""
    return f"✗ {result.name} ({result_text(state, result)})\n{output}{log}"


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)
