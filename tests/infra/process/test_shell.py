from concurrent.futures import ThreadPoolExecutor

import pytest

from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation, run_shell
from rig.waiting import wait_until


@pytest.mark.parametrize(("then", "code", "output"), [("go", 3, b"ran\n"), ("cancel", None, b"")])
def test_a_held_command_waits_while_its_shell_reads_the_profile(tmp_path, monkeypatch, then, code, output):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".profile").write_text("exec 3<&0 4<&0 5<&0 6<&0 7<&0 8<&0 9<&0; touch ~/profile-read")
    reaper, cancellation, chunks = Reaper(), Cancellation(held=True), []
    options = {"cwd": tmp_path, "timeout_s": 60, "output": chunks.append, "reaper": reaper}
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_shell, "touch ran; echo ran; exit 3", cancellation=cancellation, **options)
        wait_until((tmp_path / "profile-read").exists, "the profile")
        cancellation.go.set() if then == "go" else cancellation.request()
    reaper.close()
    assert (running.result().code, b"".join(chunks), (tmp_path / "ran").exists()) == (code, output, then == "go")
