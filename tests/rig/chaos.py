"""`dogged run` on a real Pi, with faults at random moments, and what must hold whatever they were."""

import contextlib
import itertools
import json
import random
import re
import signal
import subprocess
from collections import Counter

import psutil

from pi_dogged.demo.model import Step, call, fail, say
from pi_dogged.domain.events.base import Place
from pi_dogged.infra.journal.store import Journal
from rig.world import DOGGED, World

FAULTS = ("pi", "feeder", "runner", "check", "abort", "pi and feeder", "everything")
STEPS = 6
ITERATIONS = 40
# The handler stands in for Esc.
ABORTER = """
export default function (pi) {
  let context;
  const abort = () => context.isIdle() || context.abort();
  pi.on("session_start", (_, ctx) => { context = ctx; process.on("SIGWINCH", abort); });
}
"""
CHECK = f"work=sleep 0.15; test $(cat steps | wc -l) -ge {STEPS}"


def chaos_round(root, seed, fault_count, *, passable=True):
    """Returns how often each fault was dealt. The seed fixes the choices, though not the machine's timing."""
    dice, model_dice = random.Random(seed), random.Random(-seed)
    dealt, acknowledged = Counter(), []

    def model(_):
        may_finish = passable and dealt.total() >= fault_count
        work = call("bash", command="sleep 0.1; echo step >> steps" if may_finish else "sleep 0.1")
        errors = [fail(503, "down"), fail(429, "slow down")]
        return model_dice.choice([*errors, work, work, work, say(), say(), Step(text="slow", delay_s=0.3)])

    env = {
        "PI_GAUNTLET_STUCK_AFTER": "0",
        "PI_GAUNTLET_NOTIFY_COMMAND": "cat > ../live",
        "PI_WATCHDOG_MAX_DELAY_MS": "200",
    }
    with World(root, [model], env=env, install=False) as world:
        world.write("steps", "")
        world.commit_all()
        limit = 1000 if passable else ITERATIONS
        first = ["the goal", "--check", CHECK, "--max-iterations", limit, "--", "-e", world.write("../a.ts", ABORTER)]
        for attempt in itertools.count():
            output = world.root / f"output{attempt}"
            with output.open("w") as file:
                arguments = ["--resume"] if world.events("goal.started") else first
                runner = world.spawn(*DOGGED, "run", "--json", *arguments, stdout=file, stderr=subprocess.DEVNULL)
            while dealt.total() < fault_count and not _ends_within(runner, dice.uniform(0.05, 1.5)):
                if _deal(fault := dice.choice(FAULTS), world, runner):
                    dealt[fault] += 1
            code = runner.wait(150)
            world.await_no_process()  # No orphan.
            acknowledged += [json.loads(line) for line in output.read_text().splitlines(True) if line.endswith("\n")]
            assert code in (0, 1, 3, 7, -signal.SIGKILL), f"seed {seed}: exit {code}"
            assert attempt <= fault_count, f"seed {seed}: a run ended with no fault to end it: {acknowledged[-1]}"
            if code in (0, 3):
                break
        _check(world, acknowledged, passable)
    return dealt


def _ends_within(process, seconds):
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _deal(fault, world, runner):
    """False if there was nothing to hit."""
    with contextlib.suppress(psutil.Error):
        pis = [child for child in psutil.Process(runner.pid).children() if "dogged-reaper" not in child.cmdline()]
        feeders = world.processes("pi_dogged.feeder")
        victims = {
            "pi": pis,
            "abort": pis,
            "feeder": feeders,
            "runner": [psutil.Process(runner.pid)],
            "check": world.processes("unset DOGGED_PATH; sleep"),
            "pi and feeder": feeders and pis + feeders,
            "everything": world.processes(),
        }[fault]
        for number in [signal.SIGWINCH] if fault == "abort" else [signal.SIGSTOP, signal.SIGKILL]:
            for victim in victims:
                with contextlib.suppress(psutil.Error):
                    victim.send_signal(number)
        if fault == "everything":  # A power cut spares nothing that was being born, either.
            for straggler in world.processes():
                straggler.kill()
        return bool(victims)
    return False


def _check(world, acknowledged, passable):
    state, records = world.replay(), world.records()

    # No false pass.
    assert state["status"] == ("passed" if passable else "exhausted")
    assert (len((world.project / "steps").read_text().splitlines()) >= STEPS) == passable

    # No acknowledged event lost: neither one that the runner printed, nor one that Pi's session points to.
    stored = {record.position: record.event.tag() for record in records}
    assert all(stored[event["position"]] == event["type"] for event in acknowledged if "position" in event)
    (file,) = (path for path in world.session_files() if state["session"] in path.name)
    entries = [json.loads(line) for line in file.read_text().splitlines() if line.endswith("}")]
    checkpoints = [entry["data"] for entry in entries if entry.get("customType") == "dogged"]
    with Journal(world.home.journal) as journal:
        assert all(journal.stored_at(Place(*checkpoint["at"])) for checkpoint in checkpoints)
    assert (verified := world.dogged("verify")).returncode == 0, verified.stdout + verified.stderr

    # No doubled continuation, in the journal or before the model.
    reports = [event.number for event in world.events("continuation.sent") if event.kind == "report"]
    assert reports == list(range(1, state["iteration"] + 1))
    for request in world.requests:
        numbers = re.findall(r"Gauntlet failed \(iteration (\d+)", "\n".join(request.user_texts))
        assert len(numbers) == len(set(numbers))
        dots = [message["content"] == [{"type": "text", "text": "."}] for message in request.body["messages"]]
        assert sum(dots) == request.user_texts.count(".")
        assert (True, True) not in itertools.pairwise(dots)
    order = [
        record.event.tag()
        for record in records
        if record.event.tag() in ("continuation.sent", "agent.stopped", "wait.started")
    ]
    assert ("continuation.sent", "continuation.sent") not in itertools.pairwise(order)

    # Replay equals the last live state, which the feeder gave to notifyCommand unless a fault came first.
    live = world.root / "live"
    if live.exists() and live.read_text() and (told := json.loads(live.read_text()))["status"] == state["status"]:
        assert told | {"entry": None} == state | {"entry": None}
    else:
        assert not passable
