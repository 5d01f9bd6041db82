"""Who may see the pages and press their buttons."""

import re
import secrets
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pi_dogged.infra.config.home import Home, make_private
from pi_dogged.web.page import render

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # Any port, since a tunnel may have its own.
_TOKEN = re.compile(r"[\w-]{64,}", re.ASCII)  # A shorter one was kept in a cookie, and may have been seen.
_PUBLIC = ("/live.css", "/live.js")
_HEADERS = {
    # The charts place their shapes with style attributes, which can load nothing under the rest of this.
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " style-src-attr 'unsafe-inline'; img-src data:; connect-src 'self'; form-action 'self';"
    " base-uri 'none'; frame-ancestors 'none'",
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "strict-origin",
    "x-content-type-options": "nosniff",
}


def token_of(home: Home) -> str:
    """It is kept, so that an open page and a bookmark outlast a restart."""
    make_private(home.root)
    home.page_token.touch(0o600)
    if not _TOKEN.fullmatch(token := home.page_token.read_text(errors="replace").strip()):
        home.page_token.write_text(token := secrets.token_urlsafe(48))
    return token


def opener_of(home: Home, url: str) -> Path:
    """A private file that leads to `url`. Other users of the machine can read a browser's command line."""
    home.page_opener.touch(0o600)
    home.page_opener.write_text(
        f'<!doctype html><meta http-equiv="refresh" content="0;url={url}"><title>dogged</title>'
    )
    return home.page_opener


class Guard:
    """The token comes in each request's address. A cookie would go to every other server on 127.0.0.1 too."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._own_answer(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        headers, is_reading = request.headers, request.method in ("GET", "HEAD")
        if not _LOOPBACK.fullmatch(host := headers.get("host", "")):
            return PlainTextResponse("This page answers only to 127.0.0.1 and localhost.", 403)
        is_ours = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        is_link = is_reading and headers.get("sec-fetch-dest") == "document"
        origins = (f"http://{host}", None) if is_reading else (f"http://{host}",)
        if headers.get("origin") not in origins or not (is_ours or is_link):
            return PlainTextResponse("Another site may not use this page.", 403)
        if self._is_token(request.query_params.get("token", "")) or (is_reading and request.url.path in _PUBLIC):
            return None
        if not is_reading:
            return PlainTextResponse("Open the whole address that `dogged serve` printed, with its token.", 401)
        return HTMLResponse(render("locked.html"), 401)

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), self._token.encode())
