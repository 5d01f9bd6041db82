import json
import time

import pytest

from pi_dogged.demo.model import Step, call, fail, hang, say
from rig.waiting import wait_until

OUTAGE = fail(503, "service unavailable")
AN_HOUR = fail(429, "Rate limit reached. Try again in 50 minutes.")
# It has its say on a stop after ours: it holds Pi there until a file exists, then agrees to continue or not.
LATER_EXTENSION = """
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
export default function (pi) {
  pi.on("agent_before_settle", async (event) => {
    if (!event.continue) return;
    while (!existsSync(%s)) await sleep(10);
    return { continue: %s };
  });
}
"""


def waiting_pi(make_world, error=AN_HOUR, *rest, **options):
    """A Pi that has had one reply, and now waits out `error`."""
    world = make_world(say(), error, *(rest or [say("back")]), **options)
    pi = world.rpc()
    pi.ask("first")
    pi.send("prompt", message="second")
    wait_until(lambda: any(record.get("statusText") for record in pi.of("setStatus")), "the status line")
    return world, pi


def await_second_settle(pi):
    wait_until(lambda: len(pi.of("agent_settled")) == 2, "Pi to settle")


@pytest.mark.parametrize("pi_retries", [0, 2])
def test_print_mode_outlasts_an_outage_and_the_model_sees_one_dot(make_world, pi_retries):
    world = make_world(say(), *[OUTAGE] * 6, say("back"), pi_retries=pi_retries)
    done = world.pi("-p", "first", "second")
    assert (done.returncode, done.stdout) == (0, "back\n")
    assert world.requests[-1].user_texts == ["first", "second", "."]
    waits = 6 // (pi_retries + 1)
    assert len(world.events("continuation.sent")) == done.stderr.count("Waiting") == waits


def test_json_mode_continues_after_every_kind_of_error_without_a_session_file(make_world):
    errors = [fail(401, "invalid api key"), fail(402, "no credit"), fail(400, "bad request"), fail(429, "slow down")]
    world = make_world(call("bash", command="true"), *errors, say("back"))
    done = world.pi("--mode", "json", "--no-session", "go")
    assert done.returncode == 0
    assert all(json.loads(line) for line in done.stdout.splitlines())
    assert [e.wait.kind for e in world.events("wait.started")] == ["auth", "billing", "invalid_request", "rate_limit"]
    assert len(world.requests) == 6


def test_an_error_before_any_reply_is_left_to_pi(make_world):
    world = make_world(OUTAGE)
    done = world.pi("-p", "hello")
    assert (done.returncode, len(world.requests)) == (1, 1)
    assert done.stderr.strip().startswith("503")


def test_a_reply_that_mentions_an_error_is_no_error(make_world):
    world = make_world(say("429 rate limit, try again in 5s"))
    done = world.pi("-p", "hello", "again")
    assert (done.returncode, done.stderr, len(world.requests)) == (0, "", 2)


def test_an_abort_is_not_continued(make_world):
    world = make_world(say(), hang())
    pi = world.rpc()
    pi.ask("first")
    pi.send("prompt", message="second")
    world.await_requests(2)
    pi.send("abort")
    pi.close()
    assert (len(world.requests), world.events("wait.started")) == (2, [])


def test_a_stated_wait_is_read_from_the_header_and_kept(make_world):
    world = make_world(say(), fail(429, "slow down", {"retry-after": "2", "set-cookie": "private"}), say())
    assert world.pi("-p", "first", "second").returncode == 0
    if world.pi_version() < (1, 6, 1):
        assert world.events("wait.started")[0].wait.source == "backoff"  # It shows extensions no error's headers.
        return
    assert world.requests[2].received - world.requests[1].received >= 2
    assert world.events("wait.started")[0].wait.source == "stated"
    assert world.events("agent.turn_ended")[1].headers == {"retry-after": "2"}


def test_the_toggle_is_saved_beside_other_keys_and_reaches_a_running_pi(make_world):
    world = make_world(say(), OUTAGE)
    world.home.watchdog_settings.write_text('{\n  // mine\n  "maxDelayMs": 5000,\n}')
    running = world.rpc()
    running.ask("first")
    assert "off" in world.pi("-p", "/watchdog off").stderr
    assert world.home.watchdog_settings.read_text() == '{\n  "enabled": false,\n  // mine\n  "maxDelayMs": 5000,\n}'
    running.ask("second")
    assert len(world.requests) == 2
    assert running.command("/watchdog") == "Watchdog is off."
    assert [event.enabled for event in world.events("watchdog.toggled")] == [False]


def test_a_wait_shows_its_cause_and_can_be_skipped(make_world):
    world, pi = waiting_pi(make_world)
    assert "rate_limit, attempt 1 in 50m" in pi.of("setStatus")[0]["statusText"]
    assert "429 Rate limit reached" in pi.command("/watchdog")
    pi.command("/watchdog now")
    await_second_settle(pi)
    assert world.requests[-1].user_texts == ["first", "second", "."]
    assert "statusText" not in pi.of("setStatus")[-1]


@pytest.mark.parametrize("how", ["steer", "followUp"])
def test_a_typed_message_ends_a_wait_and_no_dot_is_sent(make_world, how):
    world, pi = waiting_pi(make_world)
    pi.send("prompt", message="never mind", streamingBehavior=how)
    await_second_settle(pi)
    assert [request.user_texts for request in world.requests[2:]] == [["first", "second", "never mind"]]
    assert world.events("continuation.sent") == []


def test_an_abort_ends_a_wait_and_leaves_no_dot(make_world):
    world, pi = waiting_pi(make_world)
    pi.send("abort")
    pi.ask("third")
    assert [request.user_texts for request in world.requests[2:]] == [["first", "second", "third"]]


def test_turning_it_off_in_another_process_ends_a_wait(make_world):
    world, pi = waiting_pi(make_world)
    world.pi("-p", "/watchdog off")
    await_second_settle(pi)
    assert len(world.requests) == 2


def test_quitting_in_a_wait_sends_nothing_more(make_world):
    world, pi = waiting_pi(make_world)
    assert pi.close() == 0
    assert len(world.requests) == 2
    assert world.processes() == []


def test_new_credentials_end_a_wait_for_auth(make_world):
    world, pi = waiting_pi(make_world, fail(401, "invalid api key"), env={"PI_WATCHDOG_BASE_DELAY_MS": "600000"})
    world.home.credentials.write_text("{ }")
    await_second_settle(pi)
    assert [event.cause for event in world.events("wait.ended")] == ["credentials"]


def test_giving_up_says_why(make_world):
    world = make_world(say(), OUTAGE, env={"PI_WATCHDOG_GIVE_UP_AFTER_MS": "300"})
    done = world.pi("-p", "first", "second")
    assert done.returncode == 1
    assert "gave up after 300ms" in done.stderr


@pytest.mark.parametrize("cause", ["giving up", "another extension's veto"])
def test_print_mode_fails_when_a_wait_ends_before_pi_has_gone_on(make_world, cause):
    gives_up = cause == "giving up"
    world = make_world(say(), AN_HOUR, env={"PI_WATCHDOG_GIVE_UP_AFTER_MS": "1"} if gives_up else {})
    gate = world.root / "gate"
    later = LATER_EXTENSION % (json.dumps(str(gate)), json.dumps(gives_up))
    (world.home.agent / "extensions" / "zz-later.ts").write_text(later)
    pi = world.spawn("pi", "-p", "first", "second")
    if gives_up:
        wait_until(lambda: "gave up" in pi.stderr.readline(), "the watchdog to give up")
    gate.touch()
    assert pi.wait(timeout=30) == 1
    assert (len(world.events("wait.started")), len(world.events("agent.started"))) == (1, 2)


def test_print_mode_keeps_pis_exit_code_for_a_signal_in_a_wait(make_world):
    world = make_world(say(), AN_HOUR)
    pi = world.spawn("pi", "-p", "first", "second")
    world.await_event("agent.started", 3)
    pi.terminate()
    assert pi.wait(timeout=30) == 143


def test_a_fallback_takes_over_and_hands_back_without_touching_the_default(make_world):
    def until_main_is_back(request):
        return say() if request.model == "main" else Step(tools=(("bash", {"command": "true"}),), delay_s=0.1)

    limit = fail(429, "Usage limit reached. Resets in 2s.")
    world = make_world(say(), limit, until_main_is_back, env={"PI_WATCHDOG_FALLBACK_MODELS": "no/such,scripted/spare"})
    saved = (world.home.agent / "settings.json").read_text()
    # The command waits for the feeder, whose start could otherwise outlast the limit.
    assert world.pi("-p", "/watchdog", "first", "second").returncode == 0
    assert [(e.previous, e.model) for e in world.events("model.switched")] == [
        ("scripted/main", "scripted/spare"),
        ("scripted/spare", "scripted/main"),
    ]
    assert (world.requests[2].model, world.requests[-1].model) == ("spare", "main")
    assert (world.home.agent / "settings.json").read_text() == saved


def test_an_overflow_that_stands_moves_to_a_larger_window(make_world):
    def too_long_for_small_windows(request):
        return (
            say("fits") if request.model == "large" else fail(400, "prompt is too long: 213462 tokens > 200000 maximum")
        )

    world = make_world(
        say(), too_long_for_small_windows, env={"PI_WATCHDOG_FALLBACK_MODELS": "scripted/spare,scripted/large"}
    )
    assert world.pi("-p", "first", "second").stdout == "fits\n"
    assert "spare" not in [request.model for request in world.requests]


def test_a_limit_that_one_pi_learned_is_read_by_another(make_world):
    world, _ = waiting_pi(make_world, AN_HOUR, say(), fail(429, "Too many requests"))
    other = world.rpc()
    other.ask("first")
    other.send("prompt", message="second")
    world.await_event("wait.started", 2)
    first, second = (event.wait for event in world.events("wait.started"))
    assert (first.source, second.source) == ("stated", "shared")
    assert first.until > time.time() + 2900
    assert 5 < second.until - first.until < 32


def test_a_limit_that_proved_lifted_is_no_longer_shared(make_world):
    world, first = waiting_pi(make_world, AN_HOUR, say(), say(), fail(429, "Too many requests"), say("back"))
    first.command("/watchdog now")
    await_second_settle(first)
    assert world.pi("-p", "first", "second").stdout == "back\n"


def test_cancelling_pis_own_retry_is_an_abort(make_world):
    world = make_world(say(), OUTAGE)
    world.configure(retry={"enabled": True, "baseDelayMs": 60_000})
    pi = world.rpc()
    pi.ask("first")
    pi.send("prompt", message="second")
    wait_until(lambda: pi.of("auto_retry_start"), "Pi's retry")
    pi.send("abort_retry")
    await_second_settle(pi)
    assert len(world.requests) == 2


def test_a_compaction_that_failed_is_tried_again(make_world):
    def model(request):
        if "tools" not in request.body:
            return next(summaries, say("the summary"))
        return next(work, say("fits") if "the summary" in str(request.user_texts) else fail(400, "prompt is too long"))

    work, summaries = iter([call("bash", command="seq 3000")] * 2), iter([OUTAGE] * 2)
    world = make_world(model)
    world.configure(compaction={"keepRecentTokens": 100})
    assert world.pi("-p", "go").stdout == "fits\n"
    assert world.events("agent.compaction_failed")
    assert len(world.events("agent.compacted")) == 1


def test_half_an_emoji_and_a_key_in_an_error_reach_the_journal_harmless(make_world):
    key = "sk-ant-api03-" + "Zq7" * 12
    world = make_world(say(), fail(401, f"bad key {key} \ud83d"), say())
    assert world.pi("-p", "my secret prompt", "second \U0001f600").returncode == 0
    stored = b"".join(path.read_bytes() for path in world.home.root.glob("journal*"))
    assert b"bad key [masked]" in stored
    assert key.encode() not in stored
    assert b"secret prompt" not in stored
    assert world.home.root.stat().st_mode & 0o777 == 0o700
