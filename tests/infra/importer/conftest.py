import json

import pytest
from click.testing import CliRunner

from pi_dogged.cli.main import main


class Dogged:
    def __call__(self, *arguments):
        return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)

    def json(self, *arguments):
        done = self(*arguments, "--json")
        assert done.exit_code == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def one(self, *arguments):
        (line,) = self.json(*arguments)
        return line

    def story(self, session="s1"):
        return [line.split(maxsplit=2)[2] for line in self("audit", session).stdout.splitlines()[2:]]

    def tokens(self):
        return self.one("totals")["tokens"]


@pytest.fixture
def dogged(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DOGGED_HOME", str(tmp_path / "dogged"))
    return Dogged()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "session.jsonl"
