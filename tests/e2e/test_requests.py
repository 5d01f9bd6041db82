"""No request is wasted, and none lacks the goal."""

import itertools
import json

from pi_dogged.demo.model import Step, call, fail, say

OUTAGE = fail(503, "service unavailable")
ROUTER = """
export default function (pi) {
  pi.registerVirtualModel({
    provider: "router", id: "auto", name: "Auto",
    route: (request, ctx) => ({
      model: ctx.modelRegistry.find("scripted", request.failed ? "spare" : "main"), thinkingLevel: "off",
    }),
  });
}
"""


def test_a_second_outage_leaves_the_history_as_it_was_answered(make_world):
    world = make_world(say(), OUTAGE, call("bash", command="true"), OUTAGE, OUTAGE, say("back"))
    assert world.pi("-p", "first", "second").stdout == "back\n"
    answered, last = (world.requests[number].body["messages"] for number in (2, -1))
    assert last[: len(answered)] == answered
    assert world.requests[-1].user_texts == ["first", "second", ".", "."]


def test_pis_own_retries_keep_to_a_stated_wait(make_world):
    world = make_world(say(), *[fail(429, "Rate limit reached. Try again in 1s.")] * 3, say("back"), pi_retries=1)
    assert world.pi("-p", "first", "second").stdout == "back\n"
    gaps = [later.received - earlier.received for earlier, later in itertools.pairwise(world.requests[1:])]
    assert [gap >= 1 for gap in gaps] == [True] * 3
    assert [event.wait.holds_retry for event in world.events("wait.started")] == [True, False, True]


def test_a_fallback_comes_before_pis_retries_and_the_thinking_level_comes_back(make_world):
    def until_main_is_back(request):
        return say() if request.model == "main" else call("bash", command=f"sleep 0.2 # {len(world.requests)}")

    limit = fail(429, "Usage limit reached. Resets in 2s.")
    env = {"PI_WATCHDOG_FALLBACK_MODELS": "scripted/spare"}
    world = make_world(say(), limit, until_main_is_back, env=env, pi_retries=3)
    models = json.loads((file := world.home.agent / "models.json").read_text())
    models["providers"]["scripted"]["models"][0]["reasoning"] = True
    file.write_text(json.dumps(models))
    assert world.pi("--thinking", "high", "-p", "/watchdog", "first", "second").returncode == 0
    asked = [(request.model, request.body.get("reasoning_effort")) for request in world.requests]
    assert [*asked[:3], asked[-1]] == [("main", "high"), ("main", "high"), ("spare", None), ("main", "high")]


def test_a_router_hears_of_the_failure_and_the_error_is_the_real_models(make_world):
    world = make_world(say(), fail(429, "Try again in 50 minutes."), call("bash", command="true"), say("back"))
    (world.home.agent / "extensions" / "router.ts").write_text(ROUTER)
    assert world.pi("--model", "router/auto", "-p", "first", "second").stdout == "back\n"
    assert [request.model for request in world.requests] == ["main", "main", "spare", "main"]
    assert [event.model for event in world.events("limit.learned")] == ["scripted/main"]


def test_an_overflow_in_words_that_pi_does_not_know_is_compacted_and_the_goal_stays(make_world):
    overflow = fail(400, "input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000")
    steps = iter([call("bash", command="seq 3000"), call("bash", command="seq 3001"), overflow])
    world = make_world(lambda request: next(steps, say()) if "tools" in request.body else say("a vague summary"))
    world.configure(compaction={"keepRecentTokens": 100})
    assert world.pi("-p", "/gauntlet add the-check true", "/goal mend the lexer").returncode == 0
    assert (len(world.events("agent.compacted")), world.events("wait.started")) == (1, [])
    assert all(text in str(world.requests[-1].user_texts) for text in ("vague", "mend the lexer", "the-check"))


def test_a_compaction_in_mid_turn_is_followed_by_the_goal(make_world):
    big = Step(tools=(("bash", {"command": "seq 3001"}),), tokens=127_000)
    steps = iter([call("bash", command="seq 3000"), big, call("bash", command="true")])
    world = make_world(lambda request: next(steps, say()) if "tools" in request.body else say("a vague summary"))
    world.configure(compaction={"keepRecentTokens": 100})
    assert world.pi("-p", "/gauntlet add the-check true", "/goal mend the lexer").returncode == 0
    later = [str(request.user_texts) for request in world.requests if "vague" in str(request.user_texts)]
    assert [texts.count("mend the lexer") for texts in later] == [1, 1]
