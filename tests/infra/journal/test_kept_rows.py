import shutil

from pi_dogged.domain.events import facts as f
from pi_dogged.infra.journal.index import Index, KeptRows
from pi_dogged.infra.journal.store import Journal
from rig.machine import START, Machine, opening, turns


def test_they_are_the_index_s_as_the_journal_grows_and_when_it_is_replaced(tmp_path):
    machine, kept = Machine(tmp_path), KeptRows()

    def sessions():
        with Journal(machine.home.journal) as journal, Index(journal) as index:
            rows = kept.of(index)
            assert rows == index.sessions(only_used=True)
        return [row.summary.session for row in rows]

    assert sessions() == []
    machine.write("a/1", opening())
    assert sessions() == ["a"]
    machine.write("b/1", opening(), at=START + 10)
    machine.write("unused/1", [f.SessionOpened()])
    assert sessions() == ["b", "a"]
    machine.write("a/1", turns(20))
    assert sessions() == ["a", "b"]
    shutil.rmtree(machine.home.root)
    machine.write("c/1", opening() + turns(40))
    assert sessions() == ["c"]
