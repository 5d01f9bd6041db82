"""The helper that starts every confined command, since a sandbox cannot be entered in a few milliseconds.

It reads a policy, answers with its port or a problem, and lasts until its input closes. The part that is confined is a
child, which is replaced if a command kills it. All commands share its sandbox, and so can signal each other.

A client sends a `Request` as one line, and gets frames: a kind, a length and the bytes. If it hangs up before the exit,
the command is killed.
"""

import hmac
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec
import nono_py as nono

from pi_dogged.domain import sandbox as rules
from pi_dogged.domain.sandbox import Policy
from pi_dogged.infra.confined import EXIT, FRAME, NOTE, OUTPUT, PID, Request, Start, Started
from pi_dogged.infra.sandbox import landlock

_LONGEST_REQUEST, _CHUNK, _MOST_REFUSED_LINES = 2**28, 2**16, 20
_CANNOT_RUN, _LONGEST_LINE = 126, 1000
_groups: set[int] = set()  # Of the commands that may have left something running.


def main() -> None:
    start = msgspec.json.decode(sys.stdin.buffer.readline(), type=Start)
    if not nono.is_supported():
        return _answer(Started(problem=nono.support_info().details))
    groups = [*rules.SECRET_GROUPS["any"], *rules.SECRET_GROUPS.get(sys.platform, ())]
    known = nono.load_embedded_policy().resolve_deny_paths(groups)
    secrets = {os.path.realpath(each) for each in known} - {*start.no_secrets}
    policy = Policy(start.policy.writable, (*start.policy.hidden, *sorted(secrets)), start.policy.opened)
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.set_inheritable(False)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # As from `pkill python`. Unlike SIG_IGN, commands do not inherit this.
    started = Started(listener.getsockname()[1], *_engine())
    while True:
        ours, theirs = socket.socketpair()
        if not (child := os.fork()):
            ours.close()
            _confine_and_serve(listener, policy, start.token, theirs, ends_jobs=start.ends_jobs)
        theirs.close()
        problem = ours.recv(4096).decode(errors="replace")
        if started.port:
            _answer(started if problem == "\n" else Started(problem=problem or "its helper died"))
            started = Started()
        is_over = problem != "\n" or sys.stdin in select.select([sys.stdin, ours], [], [])[0]
        ours.close()
        if not (is_over and start.ends_jobs):
            os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        if is_over:
            return None


def _answer(started: Started) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(started) + b"\n")
    sys.stdout.flush()


def _engine() -> tuple[str, tuple[str, ...]]:
    if sys.platform == "darwin":
        return "Seatbelt", ()
    abi = nono.detect_abi()
    lacking = {
        "signals to other processes (that takes Linux 6.12)": abi.has_scoping,
        "truncating a file (that takes Linux 6.2)": abi.has_truncate,
    }
    gaps = (f"this kernel cannot refuse {what}" for what, has in lacking.items() if not has)
    return f"Landlock {abi.version}", tuple(gaps)


def _confine_and_serve(
    listener: socket.socket, policy: Policy, token: str, parent: socket.socket, *, ends_jobs: bool
) -> None:
    try:
        allowed = nono.CapabilitySet()
        readable = (*_readable(Path("/"), policy), *policy.opened)
        listable = ("/",) if sys.platform == "linux" else readable
        for paths, mode in ((listable, nono.AccessMode.READ), (policy.writable, nono.AccessMode.READ_WRITE)):
            for path in paths:
                with suppress(OSError, ValueError, RuntimeError):  # It is gone, or it is not ours to open.
                    (allowed.allow_path if Path(path).is_dir() else allowed.allow_file)(path, mode)
        nono.apply(allowed)
        if sys.platform == "linux":
            landlock.read_only_in((*readable, *policy.writable), has_refer=nono.detect_abi().has_refer)
        parent.send(b"\n")
        while parent not in select.select([listener, parent], [], [])[0]:
            threading.Thread(target=_serve, args=(listener.accept()[0], policy, token), daemon=True).start()
        if ends_jobs:
            _signal_groups(signal.SIGKILL)
    except Exception as error:
        parent.send(str(error).encode(errors="replace"))
    finally:
        os._exit(0)


def _signal_groups(number: int) -> None:
    for group in tuple(_groups):
        try:
            os.killpg(group, number)
        except OSError:
            _groups.discard(group)


def _readable(folder: Path, policy: Policy) -> Iterator[str]:
    """The kernel can only allow, so all that lies beside the hidden paths is named. A link's target counts itself."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if not entry.is_symlink() and policy.may_read_all_of(entry.path):
                yield entry.path
            elif entry.is_dir(follow_symlinks=False) and not rules.is_within(entry.path, policy.hidden):
                yield from _readable(Path(entry.path), policy)


def _serve(connection: socket.socket, policy: Policy, token: str) -> None:
    def send(kind: bytes, content: bytes) -> None:
        with suppress(OSError):  # The client has gone, as the next look will find.
            connection.sendall(FRAME.pack(kind, len(content)) + content)

    with connection, connection.makefile("rb") as lines, suppress(OSError, msgspec.MsgspecError):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not hmac.compare_digest(lines.readline(len(token) + 1), f"{token}\n".encode()):
            return
        request = msgspec.json.decode(lines.readline(_LONGEST_REQUEST), type=Request)
        frames = _search(request, policy) if request.search else _run(request, policy, connection)
        for kind, content in frames:
            send(kind, content)


def _search(request: Request, policy: Policy) -> Iterator[tuple[bytes, bytes]]:
    """Whether a tool that runs outside may read all of a folder."""
    if not policy.may_read_all_of(path := os.path.realpath(request.search)):
        yield NOTE, rules.refusal_to_read(path, policy).encode(errors="replace")
    yield EXIT, b"0"


def _run(request: Request, policy: Policy, client: socket.socket) -> Iterator[tuple[bytes, bytes]]:
    try:
        process = _spawn(request)
    except (OSError, ValueError) as error:
        yield from ((PID, b"0"), (OUTPUT, f"{error}\n".encode(errors="replace")), (EXIT, b"%d" % _CANNOT_RUN))
        return
    assert process.stdout
    _groups.add(process.pid)
    yield PID, b"%d" % process.pid
    ended, ending = socket.socketpair()
    threading.Thread(target=_close_on_exit, args=(process, ending), daemon=True).start()
    refused: list[str] = []
    line = b""  # Not yet whole: some programs write an error in pieces.
    with process.stdout as output, ended:
        watched: list[IO[bytes] | socket.socket] = [output, ended, client]
        rounds_left = 32  # After the exit: a background job may write for ever.
        while rounds_left:
            ready = select.select(watched, [], [])[0]
            if client in ready:
                watched.remove(client)
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            if output not in ready:
                rounds_left *= ended not in ready
            elif chunk := os.read(output.fileno(), _CHUNK):
                rounds_left -= ended in ready
                whole, _, line = (line[-_LONGEST_LINE:] + chunk).rpartition(b"\n")
                refused += _refused_lines(whole)[: _MOST_REFUSED_LINES - len(refused)]
                yield OUTPUT, chunk
            else:
                watched.remove(output)
        if note := rules.refusal_in(refused + _refused_lines(line), policy, lambda word: _locate(request.cwd, word)):
            yield NOTE, note.encode(errors="replace")
        yield EXIT, b"%d" % process.returncode
        _signal_groups(0)
        while chunk := os.read(output.fileno(), _CHUNK):
            yield OUTPUT, chunk


def _spawn(request: Request) -> subprocess.Popen[bytes]:
    with tempfile.TemporaryFile() if request.stdin else Path(os.devnull).open("rb") as stdin:
        if request.stdin:
            os.pwrite(stdin.fileno(), request.stdin, 0)
        return subprocess.Popen(
            request.command,
            cwd=request.cwd,
            env=request.environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if request.with_errors else subprocess.DEVNULL,
            start_new_session=True,
        )


def _close_on_exit(process: subprocess.Popen[bytes], sign: socket.socket) -> None:
    with sign:
        process.wait()


def _refused_lines(chunk: bytes) -> list[str]:
    lines = chunk.splitlines() if re.search(rules.REFUSED_LINE, chunk) else []
    return [line[:_LONGEST_LINE].decode(errors="replace") for line in lines if re.search(rules.REFUSED_LINE, line)]


def _locate(cwd: str, word: str) -> tuple[str, str]:
    path = Path(os.path.realpath(Path(cwd, word.replace("\0", ""))))
    return str(path), str(next(each for each in (path, *path.parents) if os.path.lexists(each)))


if __name__ == "__main__":
    main()
