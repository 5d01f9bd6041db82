"""The addresses. A page's own address also gives its updates, and takes its buttons' requests."""

from collections.abc import Awaitable, Callable
from importlib.resources import files

import msgspec
from markupsafe import Markup
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from pi_dogged.domain.config.limits import MAX_GOAL
from pi_dogged.domain.sanitize.shown import shown
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.steering.sending import SteeringRefusedError
from pi_dogged.web.batch_page import batch_page
from pi_dogged.web.controls import Press, control_batch, control_goal, dismiss
from pi_dogged.web.goal_page import goal_page
from pi_dogged.web.overview_page import overview_page
from pi_dogged.web.page import BadAddressError, Page, Parts, render
from pi_dogged.web.source import Source
from pi_dogged.web.updates import Updates

_MOST_BYTES = 8 * MAX_GOAL
_STYLES = ("report/page.css", "report/charts.css", "report/grid.css", "report/diff.css", "web/live.css")
_SCRIPTS = ("web/idiomorph.js", "web/live.js")

_Endpoint = Callable[[Request], Awaitable[Response]]


def application(source: Source, updates: Updates) -> Starlette:
    def whole(page: Page) -> Response:
        parts = Parts()
        with source.opened() as index:
            for region in page.regions:
                parts |= region(index).now()
        places = {place: Markup(parts[place]) for place in page.places}
        return HTMLResponse(render("layout.html", title=parts["title"], places=places, team=source.team, live=True))

    def showing(page_of: Callable[[Request], Page]) -> _Endpoint:
        async def endpoint(request: Request) -> Response:
            if request.headers.get("accept") == "text/event-stream":
                return StreamingResponse(updates.stream(page_of(request)), media_type="text/event-stream")
            return await run_in_threadpool(whole, page_of(request))

        return endpoint

    def pressing(control: Callable[[Source, str, Press], tuple[str, str]]) -> _Endpoint:
        async def endpoint(request: Request) -> Response:
            if source.team:
                raise BadAddressError(403, "The team's page is read-only.")
            press = await _press_of(request)
            try:
                said, mark = await run_in_threadpool(control, source, request.path_params["id"], press)
            finally:
                updates.announce()  # A dismissal is no event.
            return PlainTextResponse(shown(said), headers={"dogged-mark": mark})

        return endpoint

    async def explain(request: Request, error: Exception) -> Response:
        match error:
            case BadAddressError():
                status, text = error.status, str(error)
            case HTTPException():
                status, text = error.status_code, "There is no such page." if error.status_code == 404 else error.detail
            case _:
                status, text = 409 if isinstance(error, SteeringRefusedError) else 500, str(error)
        if request.method == "POST":
            return PlainTextResponse(shown(text), status)
        title = "Not found" if status == 404 else "This cannot be shown"
        places = {"error": Markup(render("error.html", title=title, text=text))}
        return HTMLResponse(render("layout.html", title=title, places=places, team=source.team, live=False), status)

    routes = [
        Route("/", showing(lambda request: overview_page(source, request.query_params))),
        Route("/goal/{id:path}", showing(lambda ask: goal_page(source, ask.path_params["id"], ask.query_params))),
        Route("/goal/{id:path}", pressing(control_goal), methods=["POST"]),
        Route("/batch/{id:path}", showing(lambda request: batch_page(source, request.path_params["id"]))),
        Route("/batch/{id:path}", pressing(control_batch), methods=["POST"]),
        Route("/inbox/{id:path}", pressing(dismiss), methods=["POST"]),
        Route("/live.css", _joined(_STYLES, "text/css")),
        Route("/live.js", _joined(_SCRIPTS, "text/javascript")),
    ]
    explained = (BadAddressError, HTTPException, DoggedError, OSError)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(explained, explain))


async def _press_of(request: Request) -> Press:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MOST_BYTES:
            raise BadAddressError(413, f"Refused: a message can have at most {MAX_GOAL:,} characters.")
    try:
        return msgspec.json.decode(body, type=Press)
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise BadAddressError(400, f"The request cannot be read: {error}") from None


def _joined(names: tuple[str, ...], media_type: str) -> _Endpoint:
    content = b"\n".join(files("pi_dogged").joinpath(name).read_bytes() for name in names)

    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return endpoint
