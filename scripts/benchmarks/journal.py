"""How the journal's readers scale."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import msgspec

from benchmarks.figures import Figure, ratio, timed
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.inputs.seed import Trust
from pi_dogged.domain.pi_session.live_entries import LiveEntry, loaded
from pi_dogged.domain.pi_session.state_entry import state_entry
from pi_dogged.feeder import wire
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.lookups import journaled_branch
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import SNAPSHOT_EVERY, StreamWriter
from pi_dogged.infra.steering.mailbox import Mailbox
from rig.sim import Sim
from rig.world import DOGGED

SESSION_EVENTS = 1000
COMMIT_EVERY = 250


def restore(root: Path) -> Iterator[Figure]:
    sizes = [_session_of(root / str(events), events) for events in (100_000, 1000)]
    what = "Restoring 100,000 events, against 1,000"
    yield ratio(f"{what}: a new feeder", *(partial(_load_in_feeder, *size) for size in sizes), bar=5, rounds=15)
    yield ratio(f"{what}: the fold alone", *(partial(_load_here, *size) for size in sizes), bar=5, rounds=15)


def reading(root: Path) -> Iterator[Figure]:
    night = _night(SESSION_EVENTS)
    homes = [root / "large", root / "small"]
    for home, events in zip(homes, (1_000_000, 10_000), strict=True):
        with Journal(_home(home).journal) as journal:
            for number in range(events // SESSION_EVENTS):
                _write(journal, f"session-{number:04}", night)
    first = timed(lambda: _dogged(homes[0], "sessions"))
    yield Figure("Rebuilding the index of 1,000,000 events", f"{first:.0f} s, once")
    for name, *session in (["sessions"], ["sessions --json"], ["replay", "session-0005"]):
        runs = (partial(timed, partial(_dogged, home, *name.split(), *session)) for home in homes)
        yield ratio(f"`{name}` in 1,000,000 events, against 10,000", *runs, bar=2, rounds=9)


def status(root: Path) -> Iterator[Figure]:
    """Each live loop has a real mailbox, and is halfway between two snapshots."""
    home, loops, night = _home(root), 50, _night(20_000 - SNAPSHOT_EVERY // 2)
    assert night.state.live_goal
    with Journal(home.journal) as journal:
        for number in range(loops):
            _write(journal, f"session-{number}", night)
            Mailbox(home, f"session-{number}").listen(lambda: None)
    assert len(subprocess.check_output([*DOGGED, "status", "--json"], env={"HOME": str(root)}).splitlines()) == loops
    for command in ("status", "status --json"):
        seconds = median(timed(partial(_dogged, root, *command.split())) for _ in range(9))
        what = f"`{command}`, {loops} live loops in a million events"
        yield Figure(what, f"{seconds:.2f} s (bar 0.5)", seconds < 0.5)


def importing(root: Path) -> Iterator[Figure]:
    """Per thousand entries, with the command's start-up time taken off."""
    files = {entries: _session_file(root / f"{entries}.jsonl", entries) for entries in (100_000, 10_000)}
    homes = dict.fromkeys(files, root)
    numbers = iter(range(1000))

    def import_anew(entries: int) -> float:
        homes[entries] = root / f"home{next(numbers)}"
        return timed(lambda: _dogged(homes[entries], "import", str(files[entries])))

    def audit(entries: int) -> float:
        return timed(lambda: _dogged(homes[entries], "audit", "--json"))

    for name, measure in (("import", import_anew), ("audit", audit)):
        start_up = min(timed(partial(_dogged, root, name, "--help")) for _ in range(5))

        def per_thousand(entries: int, measure: Callable[[int], float] = measure, start_up: float = start_up) -> float:
            return (measure(entries) - start_up) / entries * 1000

        what = f"`{name}` per 1,000 entries at 100,000, against 10,000"
        yield ratio(what, *(partial(per_thousand, entries) for entries in files), bar=1.2, rounds=3)


def _night(events: int) -> Sim:
    """Goals of ten iterations, each of twenty turns with a tool call, and an outage."""
    sim = Sim(stuck_after=0)
    sim.output = "a line of a failing test's output\n" * 55
    while len(sim.records) < events:
        if not sim.state.live_goal:
            sim.start_goal(tests=1, lint=0)
            sim.fail()
            sim.sit_out_wait()
        for _ in range(20):
            sim.turn(stop_reason="toolUse", tool_calls=1, tokens=1000)
        sim.pass_time(60)
        sim.reply()
    del sim.records[events:]
    return sim


def _write(journal: Journal, session: str, sim: Sim) -> tuple[LiveEntry, ...]:
    writer, state_entries = StreamWriter(journal, f"{session}/1"), []
    for record in sim.records:
        entries = (f"{record.version:08x}",) if isinstance(record.event, f.TurnEnded) else ()
        writer.write(record.event, record.time, entries)
        if record.event.tag() in ("continuation.sent", "goal.ended"):
            entry = state_entry(writer.state.branch, writer.place, writer.state.branch if state_entries else None)
            state_entries.append(LiveEntry("", "custom", 0, "dogged", msgspec.json.decode(msgspec.json.encode(entry))))
        if record.version % COMMIT_EVERY == 0:
            writer.commit()
    writer.commit()
    return tuple(state_entries)


def _session_of(root: Path, events: int) -> tuple[Path, tuple[LiveEntry, ...]]:
    with Journal(_home(root).journal) as journal:
        return root, _write(journal, "session", _night(events))


def _load_here(root: Path, state_entries: tuple[LiveEntry, ...]) -> float:
    """The mean over the last few entries, since each lies at its own distance from a snapshot."""
    with Journal(_home(root).journal) as journal:
        paths = [state_entries[: len(state_entries) - back] for back in range(10)]
        entering = f.BranchEntered("resume")
        return timed(lambda: [loaded(entering, path, journaled_branch(journal, path)) for path in paths]) / len(paths)


def _load_in_feeder(root: Path, state_entries: tuple[LiveEntry, ...]) -> float:
    with Journal(_home(root).journal) as journal:
        stream = f"session/{journal.last_position()}"
    bodies = (f.SessionOpened(), wire.Entering("resume", None, "p/m", state_entries, Trust()))
    hello = wire.Hello(stream, 0, tuple(wire.Message(seq, 0, body) for seq, body in enumerate(bodies, 1)))
    command = [sys.executable, "-m", "pi_dogged.feeder"]
    options = {"input": msgspec.json.encode(hello) + b"\n", "env": {"HOME": str(root)}, "capture_output": True}
    seconds = timed(lambda: subprocess.run(command, check=True, **options))
    with Journal(_home(root).journal) as journal:
        assert journal.state_at(journal.head(stream)).branch.goal
    return seconds


def _session_file(path: Path, entries: int) -> Path:
    usage = {"totalTokens": 1000, "cost": {"total": 0.01}}
    text = [{"type": "text", "text": "some words " * 30}]
    messages = [
        {"role": "user", "content": text},
        {"role": "assistant", "content": text, "provider": "p", "model": "m", "stopReason": "toolUse", "usage": usage},
        {"role": "toolResult", "toolName": "bash", "content": text, "isError": False},
        {"role": "assistant", "content": text, "provider": "p", "model": "m", "stopReason": "stop", "usage": usage},
    ]
    stamp = {"timestamp": "2026-06-01T12:00:00.000Z"}
    with path.open("w") as file:
        print(json.dumps({"type": "session", "version": 3, "id": path.stem, "cwd": "/project"} | stamp), file=file)
        for number in range(entries):
            links = {"id": f"{number:08x}", "parentId": f"{number - 1:08x}" if number else None}
            print(json.dumps({"type": "message", "message": messages[number % 4]} | links | stamp), file=file)
    return path


def _home(root: Path) -> Home:
    return Home.of({"HOME": str(root)})


def _dogged(root: Path, *arguments: str) -> None:
    subprocess.run([*DOGGED, *arguments], env={"HOME": str(root)}, stdout=subprocess.DEVNULL, check=True)
