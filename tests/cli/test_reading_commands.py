"""sessions, audit, replay, totals and explain-error, on a journal of simulated sessions."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest
from click.testing import CliRunner

from pi_dogged.cli.main import main
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.inputs.command_parser import COMMAND_WORDS
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter
from pi_dogged.projections.outcome import iso
from rig.sim import START, Sim, kinds
from rig.waiting import wait_until
from rig.world import DOGGED

HOSTILE = "[bold]\x1b]0;title\x07\x1b[2J\x9b31m\u2028"


def store(home, sim, cwd="/elsewhere", **host):
    with Journal(home / "journal.sqlite3") as journal:
        writer = StreamWriter(journal, sim.stream)
        for record in sim.records:
            event = f.SessionOpened(cwd, **host) if isinstance(record.event, f.SessionOpened) else record.event
            writer.write(event, record.time, (f"entry{record.version}",) if isinstance(event, f.TurnEnded) else ())
        writer.commit()


@pytest.fixture
def dogged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    here = Sim(session="abc-here").start_goal()
    here.reply()
    here.fail("429 try again in 10 minutes")
    here.pass_time(3600)
    here.exits = {"t": 0}
    here.reply()
    store(tmp_path, here, str(tmp_path))

    later = Sim(session="abd-later")
    later.now += 86_400
    later.type("/gauntlet add t 1")
    later.type(f"/goal {HOSTILE}")
    later.fail(f"503 {HOSTILE}")
    store(tmp_path, later)

    def run(*arguments, code=0, **options):
        env = {"DOGGED_HOME": str(tmp_path), "HOME": str(tmp_path), "TZ": "UTC", "DOGGED_TEAM_URL": None} | options.pop(
            "env", {}
        )
        done = CliRunner().invoke(main, arguments, env=env, color=True, catch_exceptions=False, **options)
        assert done.exit_code == code, done.output
        return [json.loads(line) for line in done.stdout.splitlines()] if "--json" in arguments else done.output

    return run


def test_a_session_is_this_folders_latest_else_the_latest_of_all(dogged, monkeypatch):
    assert dogged("replay", "--json")[0]["session"] == "abc-here"
    monkeypatch.chdir("/")
    assert dogged("replay", "--json")[0]["session"] == "abd-later"
    assert dogged("replay", "abc", "--json")[0]["status"] == "passed"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["replay", "ab"], "starts several sessions: abc-here, abd-later"),
        (["replay", "nothing"], "No session or file"),
        (["replay", "--at", "nowhere"], 'no entry "nowhere"'),
        (["replay", "--set", "maxToken=1"], 'did you mean "maxTokens"'),
        (["replay", "--set", "maxTokens=0"], "maxTokens must be"),
        (["audit", "--type", "check.finshed"], "check.finished"),
        (["audit", "--since", "lately"], "neither an ISO time"),
        (["replay", "\udcff"], "not UTF-8"),
        (["report", "-o", "journal.sqlite3"], "is the journal"),
        (["sessions", "--team"], "DOGGED_TEAM_URL is not set"),
        (["explain-error", "x" * (2**20 + 1)], "over the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_usage_exits_2_and_names_the_cause(dogged, arguments, cause):
    assert cause in dogged(*arguments, code=2)


def test_sessions_and_totals_give_outcome_spend_and_time_lost(dogged):
    rows = [(row["session"], row["status"], row["iteration"], row["tokens"]) for row in dogged("sessions", "--json")]
    assert rows == [("abd-later", "waiting", 0, 0), ("abc-here", "passed", 1, 200)]
    (totals,) = dogged("totals", "--json")
    assert totals["errors"][0] == {"provider": "p", "kind": "rate_limit", "errors": 1, "lost_s": 3600}
    assert [(check["name"], check["flakes"]) for check in totals["flakiest_checks"]] == [("t", 1)]


def test_audit_filters_by_type_and_time(dogged):
    def types(*arguments):
        return [event["type"] for event in dogged("audit", "--json", *arguments)]

    assert types("--type", "wait") == ["wait.started", "wait.ended"]
    assert types("--type", "goal.*ed,check.finished", "--since", iso(START + 1)) == ["check.finished", "goal.ended"]
    assert types("--all", "--type", "wait.started", "--until", iso(START + 1)) == ["wait.started"]
    positions = [event["position"] for event in dogged("audit", "--all", "--json")]
    assert positions == list(range(1, len(positions) + 1))


def test_a_what_if_gives_the_difference_the_state_and_the_saving(dogged):
    (answer,) = dogged("replay", "--set", "maxTokens=100", "--json")
    assert (answer["status"], answer["iteration"], answer["what_if"]["saved"]["tokens"]) == ("over_budget", 0, 100)
    assert "Saved:          100 tokens" in dogged("replay", "--set", "maxTokens=100")
    assert "would have been the same" in dogged("replay", "--set", "maxTokens=900")


def test_a_what_if_names_the_pass_that_a_saving_gives_up(dogged):
    assert "the real run went on to pass" in dogged("replay", "--set", "maxTokens=100")
    assert "with a fresh context" in dogged("replay", "--set", "freshContext=true")


def test_a_refusal_in_other_words_is_no_difference(dogged, tmp_path):
    spent = Sim(session="spent", max_tokens=100).start_goal()
    spent.reply()
    assert kinds(spent.type("/goal resume")) == ["command.refused"]
    store(tmp_path, spent)
    assert dogged("replay", "spent", "--set", "maxTokens=90", "--json")[0]["what_if"]["differs"] is False


def test_a_what_if_says_what_it_cannot_know(dogged, tmp_path):
    old = Sim(session="old")
    old.reply()
    store(tmp_path, old, mode="import")
    answer = dogged("replay", "old", "--set", "maxTokens=1", "--json")[0]["what_if"]
    assert (answer["differs"], answer["caveats"][1]) == (
        None,
        "Budgets apply only to goals, and this session had none.",
    )
    assert "cannot be told" in dogged("replay", "old", "--set", "enabled=false")
    assert "could use no/such was not recorded" in dogged("replay", "--set", "fallbackModels=no/such")
    assert "not recorded" not in dogged("replay", "--set", "fallbackModels=p/spare")


@pytest.mark.parametrize("damaged", ["row", "page"])
def test_a_damaged_index_is_rebuilt(dogged, tmp_path, damaged):
    before, index = dogged("sessions", "--json"), tmp_path / "journal.index.sqlite3"
    with closing(sqlite3.connect(index, isolation_level=None)) as database:
        database.execute("UPDATE sessions SET row = substr(row, 1, 20)")
        (page,) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'sessions'").fetchone()
    if damaged == "page":
        with index.open("r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(b"\xff" * 4096)
    assert dogged("sessions", "--json") == before


def test_verify_answers_in_json_for_a_file_that_is_no_journal(dogged, tmp_path):
    (tmp_path / "junk").mkdir()
    (tmp_path / "junk/journal.sqlite3").write_bytes(b"junk" * 999)
    assert dogged("verify", "--json", code=1, env={"DOGGED_HOME": str(tmp_path / "junk")})[0]["ok"] is False


def test_following_ends_once_its_time_is_past(dogged):
    assert len(dogged("audit", "--follow", "--type", "wait", "--until", iso(START + 1), "--json")) == 1


@pytest.mark.parametrize("command", ["sessions", "audit abd", "audit abd -v", "replay abd", "totals"])
def test_users_text_stays_text_in_the_terminal(dogged, command):
    shown = dogged(*command.split())
    assert not set(shown) & set("\x1b\x07\x9b")
    assert "[bold]" in shown or command == "totals"


def test_json_keeps_users_text_whole(dogged):
    assert dogged("replay", "abd", "--json")[0]["goal"] == HOSTILE.strip()


def test_explain_error_reads_a_time_in_the_machines_zone(dogged):
    arguments = ("explain-error", "--now", "2026-06-01T12:00:00Z", "--json")
    (reading,) = dogged(*arguments, "Usage limit reached, resets at 3pm", env={"TZ": "Europe/Berlin"})
    assert (reading["kind"], reading["wait_s"], reading["until"]) == ("usage_limit", 3600, "2026-06-01T13:00:00.000Z")
    assert dogged(*arguments, "-", input="who knows")[0].items() >= {"kind": "transient", "wait_s": None}.items()
    assert "doubling up to 15m" in dogged("explain-error", "401")
    assert "PI_WATCHDOG_ENABLED" in dogged("explain-error", "401", env={"PI_WATCHDOG_ENABLED": "maybe"}, code=2)


def test_audit_follows_from_an_empty_journal(tmp_path):
    shown = tmp_path / "shown"
    with shown.open("w") as out:
        arguments = [*DOGGED, "audit", "--all", "--follow", "--type", "goal.started"]
        follower = subprocess.Popen(arguments, env={"HOME": str(tmp_path), "DOGGED_HOME": str(tmp_path)}, stdout=out)
    try:
        for number in (1, 2):
            store(tmp_path, Sim(session=f"s{number}").start_goal())
            wait_until(lambda number=number: shown.read_text().count("Goal set") == number, "the event to show")
    finally:
        follower.kill()
        follower.wait()


def test_no_command_of_ours_can_be_taken_for_a_goal():
    assert set() < set(main.list_commands(None)) <= COMMAND_WORDS
