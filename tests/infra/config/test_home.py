import pytest

from pi_dogged.infra.config.home import file_name
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.store import Journal


@pytest.mark.parametrize(("other_files", "mode"), [([], 0o700), (["notes.txt"], 0o755)])
def test_our_folder_is_made_private_but_a_shared_one_is_left_alone(tmp_path, other_files, mode):
    tmp_path.chmod(0o755)
    for name in other_files:
        (tmp_path / name).touch()
    with Journal(tmp_path / "journal.sqlite3") as journal, Index(journal) as index:
        assert [path.stat().st_mode & 0o077 for path in (journal.path, index.path, tmp_path / "logs")] == [0, 0, 0]
    assert (tmp_path.stat().st_mode & 0o777, (tmp_path / ".gitignore").exists()) == (mode, not other_files)


def test_no_name_steers_a_path():
    assert [file_name(name) for name in ("../x", "..", "", "tests")] == ["%2E%2E%2Fx", "%2E%2E", "_", "tests"]
