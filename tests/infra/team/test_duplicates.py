"""A session that several machines import reads as if one had."""

import json
import random

import pytest

from pi_dogged.infra.team import server
from rig.machine import Machine
from rig.session_text import SessionText


def night(session="s1", **options):
    text = SessionText(session, **options).user().gauntlet(active=True).reply("error", error="503 down").reply()
    text.gauntlet(active=True, code=1).gauntlet(active=True, iteration=1, code=1).reply("toolUse").tool()
    return text.reply("error", error="429 slow down").reply().gauntlet(active=False, iteration=1, code=0)


def import_on(machine, text, upto=None, name="session.jsonl"):
    file = machine.home.root.parent / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(b"".join(text.lines()[: None if upto is None else upto + 1]))
    machine.json("import", str(file))
    return file


def reading(machine, *team, session="s1"):
    totals, state = machine.one("totals", *team), machine.one("replay", session, *team)
    events = machine.json("audit", session, *team)
    counted = ("agent.turn_started", "error.classified", "check.finished", "goal.started", "goal.ended")
    return {
        "totals": [totals[key] for key in ("sessions", "tokens")],
        "errors": sorted((each["kind"], each["errors"]) for each in totals["errors"]),
        "state": [state[key] for key in ("status", "iteration", "tokens")],
        "events": sorted((each["time"], each["type"]) for each in events if each["entries"] or each["type"] in counted),
        "tree": machine.dogged("replay", session, "--tree", *team).stdout,
    }


@pytest.fixture
def alone(tmp_path):
    return Machine(tmp_path / "alone")


def test_the_same_file_on_two_machines_counts_once_and_both_copies_verify(laptop, desktop, database):
    for machine in (laptop, desktop):
        import_on(machine, night())
        machine.sync()

    shared, own = desktop.json("audit", "--all", "--team"), laptop.json("audit", "--all")
    assert [each | {"position": 0} for each in shared] == [each | {"position": 0} for each in own]
    assert desktop.one("totals", "--team") == laptop.one("totals")
    verified = desktop.one("verify", "--team")
    assert (verified["events"], verified["streams"], verified["index_checked"]) == (database.count(), 2, True)


@pytest.mark.parametrize("seed", range(8))
def test_a_growing_file_imported_at_any_lengths_and_in_any_order_counts_once(laptop, desktop, alone, monkeypatch, seed):
    chance, text = random.Random(seed), night()
    text.reply(parentId="s1e4").user().reply()
    monkeypatch.setattr(server, "PAGE", chance.choice([1, 3, 1000]))
    lengths = {laptop: 1, desktop: 1}
    for _ in range(4):
        machine = chance.choice([laptop, desktop])
        lengths[machine] = chance.randint(lengths[machine], len(text.entries))
        import_on(machine, text, lengths[machine])
        if chance.random() < 0.7:
            machine.sync()
            machine.one("totals", "--team")
    import_on(alone, text, max(lengths.values()))
    desktop.sync()
    laptop.sync()

    for machine in (laptop, desktop):
        assert reading(machine, "--team") == reading(alone)
        assert machine.one("verify", "--team")["ok"]


@pytest.mark.parametrize("fork_first", [False, True])
def test_history_that_a_fork_shares_counts_under_its_parent(laptop, desktop, fork_first):
    parent = night()
    fork = parent.fork("s2", import_on(laptop, parent)).reply(tokens=7)
    import_on(desktop, fork)
    for machine in (desktop, laptop) if fork_first else (laptop, desktop):
        machine.sync()
        desktop.one("totals", "--team")

    assert {row["session"]: row["tokens"] for row in desktop.json("sessions", "--team")} == {"s1": 500, "s2": 7}
    assert desktop.one("verify", "--team")["ok"]


def test_unrelated_sessions_that_share_entry_ids_both_count(laptop, desktop):
    other = SessionText("s2")
    other.entries = night().entries
    for machine, text in ((laptop, night()), (desktop, other)):
        import_on(machine, text)
        machine.sync()

    assert desktop.one("totals", "--team")["tokens"] == 1000


def test_a_version_1_file_and_its_rewritten_copy_count_once(laptop, desktop):
    for machine, text in ((laptop, night(version=1)), (desktop, night().reply(tokens=7))):
        import_on(machine, text)
        machine.sync()

    assert desktop.one("totals", "--team")["tokens"] == 507


def test_a_mirror_pulled_by_an_earlier_release_is_pulled_afresh(laptop, desktop):
    for machine in (laptop, desktop):
        import_on(machine, night())
        machine.sync()
    (mirror,) = (path for path in (desktop.home.root / "team").glob("*.sqlite3") if ".index" not in path.name)
    desktop.sql("DELETE FROM copies", mirror)
    assert desktop.one("totals", "--team")["tokens"] == 1000
    desktop.sql("DROP TABLE copies; DROP TABLE streams", mirror)

    assert desktop.one("totals", "--team")["tokens"] == 500


def test_following_shows_only_the_entries_that_a_longer_copy_adds(laptop, desktop):
    text = SessionText().user().reply().reply()
    import_on(laptop, text, upto=2)
    laptop.sync()
    with laptop.spawn("audit", "--all", "--team", "-f", "--json", "--type", "agent.turn_ended") as following:
        try:
            assert json.loads(following.stdout.readline())["entries"] == ["s1e2"]
            import_on(desktop, text)
            desktop.sync()
            assert json.loads(following.stdout.readline())["entries"] == ["s1e3"]
        finally:
            following.kill()
