"""Listening on loopback, until Ctrl+C."""

import asyncio
import errno
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvicorn

from pi_dogged.infra.errors import DoggedError
from pi_dogged.web.app import application
from pi_dogged.web.guard import Guard, opener_of, token_of
from pi_dogged.web.overview_page import overview_page
from pi_dogged.web.source import Source
from pi_dogged.web.updates import Updates

USUAL_PORT = 7433
_HOST = "127.0.0.1"


def listen(port: int | None) -> socket.socket:
    """With no port, the usual one, where an open page looks for us again. If that is taken, any."""
    try:
        return socket.create_server((_HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used: {os.strerror(error.errno or 0)}"
        raise DoggedError(f"Port {port} {cause}. Name another with --port.") from None


def serve(source: Source, listener: socket.socket, ready: Callable[[str, Path], None]) -> None:
    """`ready` is given the address, and a file that leads a browser there."""
    token, port, updates = token_of(source.home), listener.getsockname()[1], Updates(source)
    with source.opened() as index:  # The first reading is the slow one, and finds a journal that cannot be used.
        for region in overview_page(source, {}).regions:
            region(index)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            changed = partial(_call_in, asyncio.get_running_loop(), updates.announce)
            threading.Thread(target=source.follow, args=(changed,), daemon=True).start()
            ready(url := f"http://{_HOST}:{port}/?token={token}", opener_of(source.home, url))

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            """It waits for every response, and an open page's never ends by itself."""
            source.stop()
            updates.close()
            await super().shutdown(sockets)

    app = Guard(application(source, updates), token)
    config = uvicorn.Config(
        app, log_level="error", lifespan="off", ws="none", proxy_headers=False, timeout_graceful_shutdown=3
    )
    with suppress(KeyboardInterrupt):
        Server(config).run([listener])


def _call_in(loop: asyncio.AbstractEventLoop, function: Callable[[], None]) -> None:
    with suppress(RuntimeError):  # The loop has closed.
        loop.call_soon_threadsafe(function)
