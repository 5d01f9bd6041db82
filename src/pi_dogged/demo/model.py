"""A scripted model on loopback, speaking OpenAI's chat protocol. The demo and the tests both use it."""

import json
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

PROVIDER = "scripted"
_WINDOWS = {"main": 128_000, "spare": 128_000, "large": 1_000_000, "small": 8192}


@dataclass(frozen=True)
class Step:
    """One answer of the model."""

    text: str = ""
    tools: tuple[tuple[str, Mapping[str, object]], ...] = ()
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    delay_s: float = 0
    tokens: int = 100
    finish: str | None = None


def say(text: str = "done", tokens: int = 100) -> Step:
    return Step(text=text, tokens=tokens)


def call(tool: str, /, **arguments: object) -> Step:
    return Step(tools=((tool, arguments),))


def fail(status: int, message: str, headers: Mapping[str, str] | None = None) -> Step:
    return Step(text=message, status=status, headers=headers or {})


def approve(reason: str = "It does what the goal asks.", tokens: int = 0) -> Step:
    return replace(call("verdict", approve=True, reason=reason), tokens=tokens)


def refuse(reason: str, tokens: int = 0) -> Step:
    return replace(call("verdict", approve=False, reason=reason), tokens=tokens)


def hang() -> Step:
    return Step(text="late", delay_s=3600)


@dataclass
class Request:
    body: dict[str, Any]
    headers: dict[str, str]
    received: float
    answered: float = 0

    @property
    def model(self) -> str:
        return str(self.body["model"])

    @property
    def tools(self) -> list[str]:
        return [tool["function"]["name"] for tool in self.body.get("tools", ())]

    def texts(self, role: str) -> list[str]:
        contents = [message["content"] or "" for message in self.body["messages"] if message["role"] == role]
        return [c if isinstance(c, str) else "".join(part.get("text", "") for part in c) for c in contents]

    @property
    def user_texts(self) -> list[str]:
        return self.texts("user")


Script = Iterable[Step | Callable[[Request], Step]]


class ScriptedModel:
    """Plays one script as the worker and one as the reviewer, who approves by default. Each repeats its last step."""

    def __init__(self, script: Script, reviews: Script = ()) -> None:
        self.script, self.review_script = list(script), list(reviews) or [approve()]
        self.requests: list[Request] = []
        self.reviews: list[Request] = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                with suppress(ConnectionError, json.JSONDecodeError):  # Pi aborted, or was killed.
                    body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                    answer(
                        self,
                        Request(body, {name.lower(): value for name, value in self.headers.items()}, time.monotonic()),
                    )

            def log_message(self, format: str, *args: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def configure(self, agent_folder: Path, *, pi_retries: int = 0, dollars_a_million: float = 3) -> None:
        """Make this the only model of the Pi that has `agent_folder`."""
        cost = {"input": dollars_a_million, "output": dollars_a_million, "cacheRead": 0, "cacheWrite": 0}
        provider = {
            "baseUrl": f"http://127.0.0.1:{self._server.server_port}/v1",
            "api": "openai-completions",
            "apiKey": "none",
            "models": [{"id": name, "cost": cost, "contextWindow": window} for name, window in _WINDOWS.items()],
        }
        retry = {"enabled": pi_retries > 0, "maxRetries": pi_retries, "baseDelayMs": 10}
        settings = {"defaultProvider": PROVIDER, "defaultModel": "main", "retry": retry}
        agent_folder.mkdir(parents=True, exist_ok=True)
        (agent_folder / "models.json").write_text(json.dumps({"providers": {PROVIDER: provider}}))
        (agent_folder / "settings.json").write_text(json.dumps(settings))

    def close(self) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, http: BaseHTTPRequestHandler, request: Request) -> None:
        is_review = "verdict" in request.tools
        script, requests = (self.review_script, self.reviews) if is_review else (self.script, self.requests)
        with self._lock:
            number = len(requests)
            requests.append(request)
        step = script[min(number, len(script) - 1)]
        if callable(step):
            step = step(request)
        self._closing.wait(step.delay_s)
        if step.status == 200:
            kind, payload = "text/event-stream", _stream(step, number).encode()
        else:
            kind, payload = "application/json", json.dumps({"error": {"message": step.text}}).encode()
        http.send_response(step.status)
        for name, value in {"content-type": kind, "content-length": str(len(payload)), **step.headers}.items():
            http.send_header(name, value)
        http.end_headers()
        http.wfile.write(payload)
        request.answered = time.monotonic()


def _stream(step: Step, number: int) -> str:
    delta: dict[str, object] = {"role": "assistant", "content": step.text}
    if step.tools:
        delta["tool_calls"] = [
            {"index": i, "id": f"call_{number}_{i}", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for i, (name, arguments) in enumerate(step.tools)
        ]
    finish = step.finish or ("tool_calls" if step.tools else "stop")
    usage = {"prompt_tokens": step.tokens, "completion_tokens": 0, "total_tokens": step.tokens}
    chunks: list[dict[str, object]] = [
        {"choices": [{"index": 0, "delta": delta}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
    ]
    return "".join(f"data: {json.dumps({'id': f'c{number}', **chunk})}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
