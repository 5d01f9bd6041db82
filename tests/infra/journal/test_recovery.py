"""A journal that is deleted while it is open."""

import shutil
from pathlib import Path

import pytest

from pi_dogged.domain.events.facts import TurnEnded
from pi_dogged.infra.journal.following import RunFollower
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter
from rig.machine import opening, turns

WRITE_EACH_LINE = """
import sys
from pi_dogged.domain.events.facts import TurnEnded
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter
with Journal(Home.find().journal) as journal:
    writer = StreamWriter(journal, sys.argv[1])
    for line in sys.stdin:
        for _ in range(int(line)):
            writer.write(TurnEnded(), 0)
            writer.commit()
        print("done", flush=True)
"""


def write_turn(writer):
    writer.write(TurnEnded(), 0)
    writer.commit()


def lengths(machine):
    assert machine.dogged("verify").exit_code == 0
    with Journal(machine.home.journal) as journal:
        return {head.stream: len(list(journal.records(head.stream))) for head in journal.heads()}


@pytest.mark.parametrize("deleted", ["folder", "", "-wal", "-shm"])
@pytest.mark.parametrize("newcomer", [False, True])
def test_every_event_comes_back_once(machine, deleted, newcomer):
    machine.write("earlier/1", [*opening(), *turns(300)])
    with Journal(machine.home.journal) as journal:
        recoveries = []
        journal.after_recovery.append(lambda: recoveries.append(1))
        writer = StreamWriter(journal, "live/1")
        write_turn(writer)
        shutil.rmtree(machine.home.root) if deleted == "folder" else Path(f"{journal.path}{deleted}").unlink()
        expected = {"earlier/1": 303, "live/1": 3}
        if newcomer and not deleted.startswith("-"):
            machine.write("newcomer/1", opening())
            expected["newcomer/1"] = 3
        write_turn(writer)
        write_turn(writer)
    assert (lengths(machine), recoveries) == (expected, [1])
    assert machine.one("replay", "earlier")["tokens"] == 3000
    assert (machine.home.root / ".gitignore").read_text() == "*\n"


def test_processes_that_share_it_meet_in_one_new_journal(machine):
    writers = [machine.python("-c", WRITE_EACH_LINE, f"s{number}/1") for number in range(3)]

    def write(active):
        for writer in active:
            print(10, file=writer.stdin, flush=True)
        assert [writer.stdout.readline() for writer in active] == ["done\n"] * len(active)

    write(writers)
    for active in (writers, writers[:1], writers):  # The other two miss a whole generation.
        shutil.rmtree(machine.home.root)
        write(active)
    assert [writer.communicate()[1] for writer in writers] == [""] * 3
    assert lengths(machine) == {"s0/1": 40, "s1/1": 30, "s2/1": 30}


def test_a_reader_leaves_the_folder_alone_until_a_writer_is_back(machine):
    with Journal(machine.home.journal) as reading, Journal(machine.home.journal) as writing:
        follower, writer = RunFollower(reading, "live"), StreamWriter(writing, "live/1")
        shutil.rmtree(machine.home.root)
        follower.news()
        assert not machine.home.root.exists()
        write_turn(writer)
        write_turn(writer)
        follower.news()
        assert reading.head("live/1").version == 2
