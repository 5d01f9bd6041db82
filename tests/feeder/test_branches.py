"""For random trees of commands, stops and navigation: live state = replay = a naive model of the path."""

import tempfile
from functools import reduce
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from pi_dogged.domain.events import facts as f
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.lookups import goals_before
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections.goals import earlier_goals, goals
from pi_dogged.projections.outcome import outcome
from rig.fake_pi import MAX_ITERATIONS, FakePi


def naive(state, step):
    """(checks, goal, status, iteration) after one more step of the path."""
    checks, goal, status, iteration = state
    match step:
        case "gauntlet", "add", name, code:
            checks = checks | {name: code}
        case "gauntlet", "rm", name:
            checks = {other: code for other, code in checks.items() if other != name}
            status = "blocked" if status == "running" and not checks else status
        case "goal", "stop":
            status = "stopped" if status in ("running", "paused") else status
        case ("goal", "pause") | ("restored",) | ("escape",):
            status = "paused" if status == "running" else status
        case "goal", "resume":
            status = "running" if checks and status in ("paused", "stopped", "blocked") else status
        case "goal", text if checks:
            goal, status, iteration = text, "running", 0
        case ("reply",) if status == "running" and set(checks.values()) == {"0"}:
            status = "passed"
        case ("reply",) if status == "running":
            status, iteration = ("exhausted", iteration) if iteration == MAX_ITERATIONS else (status, iteration + 1)
    return checks, goal, status, iteration


def essentials(state):
    goal = state.branch.goal
    checks = {check.name: check.command for check in state.branch.checks}
    return checks, goal and goal.text, state.status, goal.iteration if goal else 0


NAMES = st.sampled_from("ab")
STEPS = st.one_of(
    st.tuples(st.just("gauntlet"), st.just("add"), NAMES, st.sampled_from("011")),
    st.tuples(st.just("gauntlet"), st.just("rm"), NAMES),
    st.tuples(st.just("goal"), st.sampled_from(["one", "two", "stop", "pause", "resume", "resume"])),
    st.sampled_from([("reply",), ("reply",), ("reply",), ("escape",), ("feeder dies",)]),
    st.tuples(st.sampled_from(["tree", "fork", "crash", "other machine"]), st.integers(0, 100)),
)


@settings(max_examples=25)
@given(st.lists(STEPS, min_size=10, max_size=40))
def test_live_state_and_replay_follow_the_path(steps):
    with tempfile.TemporaryDirectory() as root:
        pi, path, visited, in_journal = FakePi(Path(root)), (), [(None, ())], {}
        for step in [("gauntlet", "add", "a", "1"), ("goal", "one"), *steps]:
            match step:
                case ("gauntlet" | "goal" as command, *words):
                    pi.type(command, " ".join(words))
                case ("reply",):
                    pi.reply()
                case ("escape",):
                    pi.send(f.AgentAborted())
                    pi.settle(aborted=True)
                case ("feeder dies",):
                    pi.lose_next_line = True
                case how, choice:
                    if how in ("tree", "fork"):
                        pi.leaf, path = visited[choice % len(visited)]
                    if how == "fork":
                        pi.session = f"s{next(pi.numbers)}"
                    if how == "other machine":
                        pi.journal, in_journal = Journal(Path(root, f"{next(pi.numbers)}.sqlite3")), {}
                    pi.enter("tree") if how == "tree" and not pi.busy else pi.open()
                    step = ("restored",)
            path += (step,)
            expected = reduce(naive, path, ({}, None, "idle", 0))
            assert essentials(pi.feeder.state) == expected
            assert pi.journal.state_at(pi.journal.head(pi.stream)) == pi.feeder.state
            state = pi.feeder.state
            if (goal := state.branch.goal) and goal.follows_another:
                from_records = earlier_goals(goals(pi.journal.session_records(pi.session)), goal)
                assert outcome(state, goals_before(pi.journal, state)) == outcome(state, from_records)
            if pi.leaf not in dict(visited):
                visited.append((pi.leaf, path))
                in_journal[pi.session, pi.leaf] = expected

        with Index(pi.journal) as index:
            assert essentials(index.state(index.session(pi.session))) == expected
            for (session, entry), at_entry in in_journal.items():
                assert essentials(pi.journal.state_at(index.places(session, entry)[entry])) == at_entry
