import pytest

from pi_dogged.cli import journal_access
from rig.machine import Machine
from rig.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def database(postgres):
    postgres.start()  # A test before may have killed it.
    journal_access._warn_once.cache_clear()  # A real command is a process of its own.
    return postgres.database()


@pytest.fixture
def laptop(tmp_path, database):
    return Machine(tmp_path / "laptop", database.url)


@pytest.fixture
def desktop(tmp_path, database):
    return Machine(tmp_path / "desktop", database.url)
