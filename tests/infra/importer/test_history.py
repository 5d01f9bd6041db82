"""What sound files leave in the journal."""

import pytest

from rig.session_text import SECRET, SessionText

KEY = "sk-ant-api03-" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7" * 2


def gave_up_then_passed():
    text = SessionText().user().gauntlet(active=True).reply().gauntlet(active=True, code=1)
    text.gauntlet(active=True, iteration=1, code=1).reply().gauntlet(active=True, iteration=1, code=1)
    text.gauntlet(active=False, iteration=2, code=1, id="gave-up")
    return text.reply(parentId="s1e2").gauntlet(active=True, code=0).gauntlet(active=False, code=0)


def test_each_kind_of_entry_becomes_its_fact(dogged, file):
    text = SessionText().add("model_change", provider="acme", modelId="m").user().reply("toolUse").tool()
    text.reply("aborted", tokens=0).add("compaction", summary=SECRET, usage={"input": 3, "output": 4})
    text.add("usage", usage={"totalTokens": 20}).add("from_the_future", words=SECRET)

    told = dogged.one("import", text.save(file))

    assert [told[key] for key in ("session", "entries", "error_stops", "aborts", "skipped")] == ["s1", 8, 0, 1, 0]
    events = [event for event in dogged.json("audit") if event["entries"]]
    assert [event["type"].removeprefix("agent.") for event in events] == [
        "model_changed", "prompted", "turn_ended", "tool_finished",
        "turn_ended", "compacted", "usage_noted", "entries_noted",
    ]  # fmt: skip
    assert (events[3]["tool"], events[3]["failed"], events[3]["duration_ms"]) == ("bash", True, 7)
    assert dogged.tokens() == 127


def test_neither_conversation_nor_keys_reach_the_journal(dogged, file, tmp_path):
    text = SessionText().user().tool().reply("error", error=f"401 bad key {KEY}").add("custom_message", content=SECRET)
    dogged("import", text.save(file))

    stored = b"".join(path.read_bytes() for path in (tmp_path / "dogged").glob("journal*"))
    assert b"401 bad key" in stored
    assert SECRET.encode() not in stored
    assert KEY.encode() not in stored


def test_time_is_lost_until_the_retry_but_not_until_the_user_returns(dogged, file):
    text = SessionText().user().reply("error", error="429 rate limit").reply()
    dogged("import", text.reply("error", error="Overloaded").user().reply().save(file))

    assert dogged.one("totals")["errors"] == [
        {"provider": "acme", "kind": "rate_limit", "errors": 1, "lost_s": 10},
        {"provider": "acme", "kind": "transient", "errors": 1, "lost_s": 4},
    ]


def test_each_branch_has_its_own_state_and_all_count_in_spend(dogged, file):
    dogged("import", gave_up_then_passed().save(file))

    abandoned, current = dogged.one("replay", "--at", "gave-up"), dogged.one("replay")
    assert (abandoned["status"], abandoned["iteration"], abandoned["checks"][0]["exit_code"]) == ("exhausted", 2, 1)
    assert (current["status"], current["iteration"], current["tokens"]) == ("passed", 0, 100)
    assert dogged.tokens() == 300


def test_pi_gauntlets_entries_read_as_a_story(dogged, file):
    dogged("import", gave_up_then_passed().save(file))

    assert dogged.story()[3:] == [
        "✗ t: exit 1",
        "Sent the model back to work (iteration 1); failing: t",
        "✗ t: exit 1",
        "Goal exhausted: pi-gauntlet gave up.",
        "Moved in the tree to s1e2",
        "✓ t: exit 0",
        "Goal passed: under pi-gauntlet.",
    ]


@pytest.mark.parametrize("version", [1, 3])
def test_a_file_adds_only_what_is_new(dogged, file, version):
    text = SessionText(version=version).user().reply()
    dogged("import", text.save(file))
    events = dogged.json("audit")

    assert dogged.one("import", file)["added"] == 0
    assert dogged.json("audit") == events
    told = dogged.one("import", text.user().reply().save(file))
    assert (told["entries"], told["added"], dogged.tokens()) == (4, 2, 200)


def test_a_file_imported_entry_by_entry_ends_as_if_imported_whole(dogged, file):
    lines = gave_up_then_passed().lines()
    statuses = []
    for length in range(1, len(lines) + 1):
        file.write_bytes(b"".join(lines[:length]))
        dogged("import", file)
        statuses.append(dogged.one("sessions")["status"])

    assert statuses == ["idle"] * 2 + ["paused"] * 6 + ["exhausted", "paused", "paused", "passed"]
    assert (dogged.one("replay")["tokens"], dogged.tokens()) == (100, 300)
    assert len(dogged.json("audit", "--type", "check.finished")) == 3


def test_new_entries_with_earlier_times_still_move_the_session_on(dogged, file):
    text = SessionText().user().reply()
    dogged("import", text.save(file))
    dogged("import", text.user(timestamp="2025-01-01T00:00:00Z", id="last").save(file))

    assert dogged.one("replay")["entry"] == "last"


def test_a_branch_may_start_many_batches_back(dogged, file):
    text = SessionText().gauntlet(active=True).reply()
    for _ in range(1100):
        text.reply(tokens=1)
    dogged("import", text.reply(parentId="s1e2").save(file))

    assert (dogged.one("replay")["tokens"], dogged.tokens()) == (200, 1300)


def test_pis_rewriting_of_a_version_1_file_doubles_nothing(dogged, file):
    dogged("import", SessionText(version=1).user().reply().reply().save(file))

    assert dogged.one("import", SessionText().user().reply().reply().user().reply().save(file))["added"] == 2
    assert dogged.one("import", file)["added"] == 0
    assert dogged.tokens() == 300
    assert dogged.one("replay", "--at", "s1e2")["model"] == "acme/m"
    assert dogged("replay").stdout.splitlines()[-1].split()[2:4] == ["s1e5", "5"]


def test_a_copy_from_before_the_rewriting_adds_nothing(dogged, file):
    dogged("import", SessionText().user().reply().reply().save(file))

    assert dogged.one("import", SessionText(version=1).user().reply().save(file))["added"] == 0
    assert dogged.one("replay")["entry"] == "s1e3"


@pytest.mark.parametrize("order", ["abc", "bac", "bca", "cba"])
def test_forks_count_shared_history_once_in_any_order(dogged, tmp_path, order):
    parent = SessionText("pa").gauntlet(active=True).reply(tokens=1).reply(tokens=10)
    files = {"a": parent.save(tmp_path / "a.jsonl")}
    files["b"] = parent.fork("fb", files["a"], upto=2).reply(tokens=100).save(tmp_path / "b.jsonl")
    files["c"] = parent.fork("fc", r"C:\pi\2026-01-01T00-00-00-000Z_pa.jsonl").save(tmp_path / "c.jsonl")
    for name in order * 2:
        dogged("import", files[name])

    assert dogged.tokens() == 111
    assert [dogged.one("replay", session)["tokens"] for session in ("pa", "fb", "fc")] == [11, 101, 11]
    assert [dogged.one("replay", session, "--at", "pae2")["tokens"] for session in ("pa", "fb", "fc")] == [1, 1, 1]


def test_unrelated_sessions_may_use_the_same_ids(dogged, tmp_path):
    for session in ("one", "two"):
        SessionText(session).reply(id="same").save(tmp_path / "sessions" / session / "file.jsonl")

    assert [told["added"] for told in dogged.json("import", tmp_path / "sessions")] == [1, 1]
