import pytest

from pi_dogged.domain.events.base import Unknown
from pi_dogged.infra.journal import codec
from pi_dogged.infra.journal.database import JournalError
from pi_dogged.infra.journal.store import Journal
from rig.machine import START, opening, turns

PRELUDE = """
import resource, sys
from pi_dogged.domain.events.facts import TurnEnded
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.database import JournalError
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter
"""
WRITE_WHEN_TOLD = f"""{PRELUDE}
print("ready", flush=True)
sys.stdin.readline()
with Journal(Home.find().journal) as journal:
    writer = StreamWriter(journal, sys.argv[1])
    for time in range(25):
        writer.write(TurnEnded(), time)
        writer.commit()
"""
WRITE_TO_FULL_DISK = f"""{PRELUDE}
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
try:
    with Journal(Home.find().journal) as journal:
        writer = StreamWriter(journal, "full/1")
        writer.write(TurnEnded(error="x" * 500_000), 0)
        writer.commit()
except JournalError as error:
    print(error)
"""


def test_sixteen_processes_create_and_write_one_journal_at_once(machine):
    writers = [machine.python("-c", WRITE_WHEN_TOLD, f"s{number}/1") for number in range(16)]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 16
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert [(*writer.communicate(), writer.returncode) for writer in writers] == [("", "", 0)] * 16
    found = machine.one("verify")
    assert (found["events"], found["streams"]) == (400, 16)


def overwrite(machine):
    machine.home.journal.write_bytes(b"rubbish " * 1000)


def cut_short(machine):
    machine.home.journal.write_bytes(machine.home.journal.read_bytes()[:6000])


def replace_by_foreign(machine):
    machine.home.journal.unlink()
    machine.sql("CREATE TABLE recipes (name TEXT)")


def upgrade(machine):
    machine.sql("PRAGMA user_version = 2")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (overwrite, "not a database"),
        (cut_short, "malformed"),
        (replace_by_foreign, "some other program's database"),
        (upgrade, "has format 2, newer than"),
    ],
)
def test_an_unusable_journal_is_named_and_left_as_it_was(machine, spoil, cause):
    machine.write("s/1", opening())
    spoil(machine)
    before = machine.home.journal.read_bytes()

    with pytest.raises(JournalError, match=cause) as raised:
        machine.write("s/2", opening())

    assert str(machine.home.journal) in str(raised.value)
    for command in ("sessions", "verify"):
        done = machine.dogged(command)
        assert (done.exit_code, done.output.count(str(machine.home.journal)) > 0) == (1, True)
    assert machine.home.journal.read_bytes() == before


def test_a_journal_that_cannot_be_created_is_named(machine):
    machine.home.root.write_text("a file in the folder's place")
    with pytest.raises(JournalError, match="set DOGGED_HOME") as raised:
        Journal(machine.home.journal)
    assert str(machine.home.journal) in str(raised.value)
    assert machine.home.root.read_text() == "a file in the folder's place"


@pytest.mark.parametrize("room", [0, 100_000])
def test_a_full_disk_is_one_error_and_costs_no_earlier_event(machine, room):
    machine.write("s/1", opening())
    before = machine.home.journal.read_bytes()

    said, complaints = machine.python("-c", WRITE_TO_FULL_DISK, str(room)).communicate()

    assert (said.count("\n"), complaints) == (1, "")
    assert said.startswith(f"the journal {machine.home.journal} cannot be used")
    assert machine.home.journal.read_bytes() == before
    assert machine.one("verify")["events"] == 3


def test_a_disk_that_is_full_from_the_start_leaves_no_half_made_journal(machine):
    said, complaints = machine.python("-c", WRITE_TO_FULL_DISK, "5000").communicate()
    assert (str(machine.home.journal) in said, complaints) == (True, "")
    assert not machine.home.journal.exists()
    machine.write("s/1", opening())
    assert machine.one("verify")["events"] == 3


def test_an_event_of_an_unknown_type_is_read_past(machine):
    machine.write("s/1", opening())
    with Journal(machine.home.journal) as journal:
        body = b'{"time":%d,"event":{"type":"moon.landed","crew":2}}' % (START + 3)
        journal.append([codec.seal("s/1", 4, "moon.landed", body, codec.hash_of(journal.stored_by_position(3)))])
        assert list(journal.all_records())[-1].event == Unknown("moon.landed")
    machine.write("s/1", turns(2))

    assert machine.one("replay")["tokens"] == 20
    assert machine.json("audit")[3]["type"] == "moon.landed"
    assert machine.one("verify")["events"] == 6


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda index: index.unlink(), id="deleted"),
        pytest.param(lambda index: index.write_bytes(b"rubbish " * 1000), id="overwritten"),
        pytest.param(lambda index: index.write_bytes(index.read_bytes()[:6000]), id="cut short"),
    ],
)
def test_a_spoilt_index_is_rebuilt(machine, spoil):
    machine.write("s/1", [*opening(), *turns(2)])
    before = machine.one("sessions")
    spoil(machine.home.journal.with_suffix(".index.sqlite3"))
    assert machine.one("sessions") == before
    assert before["tokens"] == 20
