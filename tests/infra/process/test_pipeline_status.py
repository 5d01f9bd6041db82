import subprocess

import pytest

from pi_dogged.infra.process.pipeline_status import pipeline_status


@pytest.mark.parametrize(
    ("command", "failed_stage"),
    [
        ("(echo a; exit 3) | tail -1", 3),
        ("false | cat && true; echo $? $_", 1),
        ("set -eu; true | false | cat; echo ${PIPESTATUS[@]}", 1),
        ("echo a | cat; exit 4", None),
        ("false | false", None),
        ("yes | head -1", None),
    ],
)
def test_an_earlier_stages_failure_is_seen_and_the_command_runs_as_it_would(command, failed_stage):
    def run(line):
        done = subprocess.run(["bash", "-c", line], capture_output=True)
        return done.returncode, done.stdout, done.stderr

    with pipeline_status(command) as status:
        assert run(status.prelude + command) == run(command)
        assert status.failed_stage() == failed_stage
