import fcntl
import math
import subprocess
import sys

import pytest

from pi_dogged.infra.locks import LockedError, is_held, locked


def test_a_plain_flock_as_earlier_releases_take_it_excludes_ours_and_ours_excludes_it(tmp_path):
    path = tmp_path / "lock"
    with path.open("a") as file:
        with locked(path, timeout_s=math.inf), pytest.raises(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert not is_held(path)
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert is_held(path)
        with pytest.raises(LockedError, match="another process holds"), locked(path, timeout_s=0.02):
            pass


@pytest.mark.parametrize(
    "start",
    ["import pi_dogged.feeder.main", "from pi_dogged.cli.main import main; main(['-h'], standalone_mode=0)"],
)
def test_a_start_loads_no_library_for_locks_or_braces(start):
    script = f"{start}; import sys; sys.exit(sorted({{'filelock', 'bracex'}} & set(sys.modules)) or 0)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""
