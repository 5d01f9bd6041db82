"""Whether a check may have talked to a server that another goal started.

A short connection has no owner by the time that it is seen, so any new one to such a server counts.
"""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

import psutil

_FIRST_RANDOM_PORT = 32768  # No check finds one of these by habit.
_FIRST_LOOK_S, _SLOWEST_LOOK_S = 0.05, 1.0


class Watch:
    def __init__(self, is_in_the_way: Callable[[Mapping[str, str], int], bool]) -> None:
        self._is_in_the_way = is_in_the_way
        self._servers: dict[int, set[psutil.Process]] = {}
        self._connections: set[tuple[int, int]] = set()  # The ports of both ends.
        self._sees_all = True
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._keep_looking, daemon=True)
        self._look()
        self._earlier = set(self._connections)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()

    def ports_used(self) -> set[int]:
        self._over.set()
        self._thread.join()
        self._look()
        called = {port for ends in self._connections - self._earlier for port in ends}
        return {port for port in self._servers if port in called or not self._sees_all}

    def end_servers(self, ports: Collection[int]) -> None:
        servers = [process for port in ports for process in self._servers[port]]
        for process in servers:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(servers, 1)

    def _keep_looking(self) -> None:
        pause = _FIRST_LOOK_S
        while not self._over.wait(pause):
            self._look()
            pause = min(pause * 1.5, _SLOWEST_LOOK_S)

    def _look(self) -> None:
        for pid, each in self._sockets():
            if each.raddr:
                self._connections.add((each.laddr.port, each.raddr.port))
            elif pid and each.status == psutil.CONN_LISTEN and each.laddr.port < _FIRST_RANDOM_PORT:
                with suppress(psutil.Error, OSError):
                    process = psutil.Process(pid)
                    if self._is_in_the_way(process.environ(), each.laddr.port):
                        self._servers.setdefault(each.laddr.port, set()).add(process)

    def _sockets(self) -> Iterator[tuple[int | None, Any]]:
        try:
            yield from ((each.pid, each) for each in psutil.net_connections("tcp"))
        except (psutil.Error, OSError):  # macOS shows only root the whole list, and with it the closed ones.
            self._sees_all = False
            for process in psutil.process_iter():
                with suppress(psutil.Error, OSError):
                    yield from ((process.pid, each) for each in process.net_connections("tcp"))
