"""The work that a state calls for. The feeder runs exactly these jobs, and cancels any other.

So a cancelled gauntlet kills its checks, and a replaced feeder takes up whatever was unfinished.
"""

from msgspec import Struct

from pi_dogged.domain.state import Round, State


class Pin(Struct, frozen=True):
    store: str
    globs: tuple[str, ...]
    with_baseline: bool


class Inspect(Struct, frozen=True):
    round: int
    judged: bool
    closing: bool
    store: str
    snapshot: bool
    pins: tuple[tuple[str, str], ...]
    inputs: tuple[tuple[str, tuple[str, ...]], ...] = ()
    tests: str | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.snapshot or self.pins or self.inputs or self.tests)


class RunCheck(Struct, frozen=True):
    round: int
    attempt: int
    name: str
    command: str
    timeout_ms: int | None  # The check's own. The setting is read at the start, so a change restarts nothing.
    inputs: str | None


class Restore(Struct, frozen=True):
    store: str
    tree: str
    label: str


Job = Pin | Inspect | RunCheck | Restore


def jobs(state: State) -> list[Job]:
    goal, found = state.branch.goal, list[Job]()
    if goal and state.run.restoring:
        found.append(Restore(goal.id, state.run.restoring.tree, state.run.restoring.label))
    elif goal and (state.unpinned or (state.live_goal and not goal.baseline)):
        found.append(Pin(goal.id, state.unpinned, with_baseline=not goal.baseline))
    if current := state.active_round:
        found += _checks(state, current) or _inspection(state, current)
    return found


def _checks(state: State, current: Round) -> list[Job]:
    digests = current.before.inputs if current.before else {}
    return [
        RunCheck(current.number, current.attempts[c.name], c.name, c.command, c.timeout_ms, digests.get(c.name))
        for c in state.branch.checks
        if c.name in current.running
    ]


def _inspection(state: State, current: Round) -> list[Job]:
    if current.judged and state.unpinned:
        return []
    goal, closing = state.open_goal, current.before is not None
    baseline = goal.baseline if goal else None
    passing = closing and current.judged and all(result.passed for result in current.results.values())
    return [
        Inspect(
            current.number,
            current.judged,
            closing,
            store=goal.id if goal else state.session,
            snapshot=(not baseline or baseline.tree is not None) and (current.judged or not closing),
            pins=tuple(goal.pins.items()) if goal else (),
            inputs=() if closing else tuple((c.name, c.inputs) for c in state.branch.checks if c.inputs),
            tests=baseline.tests if baseline and passing else None,
        )
    ]
