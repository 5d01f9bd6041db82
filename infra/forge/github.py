"""GitHub's REST API, through the user's own `gh`, which has their login. dogged never sees the token."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.parser import HeaderParser
from itertools import count
from typing import Any, Self
from urllib.parse import quote, urlencode

from pi_dogged.domain.commits.pull_request import Feedback
from pi_dogged.domain.text.units import duration, shorten
from pi_dogged.infra.confined import own_environment
from pi_dogged.infra.errors import DoggedError

_TIMEOUT_S = 120
_LONGEST_WAIT_S = 120
_TRIES = 4
_FAILED = ("failure", "timed_out")
_FOR_ANY_HOST = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")

Json = dict[str, Any]


class AnswerError(DoggedError):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


@dataclass
class GitHub:
    host: str
    path: str  # OWNER/NAME
    warn: Callable[[str], None]
    _writers: dict[str, bool] = field(default_factory=dict)

    @classmethod
    def at(cls, host: str, path: str, warn: Callable[[str], None]) -> Self | None:
        """None for another forge. GitHub is github.com, and any host that the user has set `gh` up for."""
        is_named = host in ("github.com", os.environ.get("GH_HOST", "").lower())
        if not shutil.which("gh"):
            if is_named:
                raise DoggedError("This needs GitHub's own command, gh. Install it, and log in with: gh auth login")
            return None
        environment = {name: value for name, value in own_environment().items() if name not in _FOR_ANY_HOST}
        is_known = is_named or not _gh("auth", "token", "--hostname", host, environment=environment).returncode
        return cls(host, path, warn) if is_known else None

    def issue(self, number: int) -> Json:
        return self._json(f"issues/{number}")

    def pulls(self, branch: str) -> list[Json]:
        """The latest first, closed ones too."""
        return list(self._pages("pulls", head=f"{self.path.partition('/')[0]}:{branch}", state="all"))

    def open_pull(self, branch: str, base: str, title: str, body: str) -> Json:
        try:
            return self._json("pulls", "POST", {"head": branch, "base": base, "title": title, "body": body})
        except AnswerError:  # Another process was quicker, or the answer to our own request was lost.
            if found := next((each for each in self.pulls(branch) if each["state"] == "open"), None):
                return found
            raise

    def update_pull(self, number: int, body: str) -> None:
        self._json(f"pulls/{number}", "PATCH", {"body": body})

    def feedback(self, pull: Json, known: Collection[str]) -> Iterator[Feedback]:
        """The comments of people with write access, and the jobs that failed on its last commit."""
        number = pull["number"]
        places = {
            "review": f"pulls/{number}/reviews",
            "line": f"pulls/{number}/comments",
            "comment": f"issues/{number}/comments",
        }
        for kind, place in places.items():
            for each in self._pages(place):
                name, author = f"{kind}-{each['id']}", (each.get("user") or {}).get("login")
                is_idle = each.get("state") in ("PENDING", "DISMISSED") or not (each.get("body") or "").strip()
                if name not in known and not is_idle and author and self._can_write(author):
                    line = each.get("line") or each.get("original_line")
                    where = f" on {each['path']}{f', line {line}' if line else ''}" if each.get("path") else ""
                    yield Feedback(name, f"{author} wrote{where}", each["body"])
        for each in self._pages(f"commits/{pull['head']['sha']}/check-runs", key="check_runs"):
            if each["conclusion"] in _FAILED and (name := f"job-{each['id']}") not in known:
                yield Feedback(name, f'The job "{each["name"]}" failed', self._log_of(each), is_log=True)

    def _log_of(self, check: Json) -> str:
        if (check.get("app") or {}).get("slug") == "github-actions":
            try:
                return self._request(f"actions/jobs/{check['id']}/logs")[1]
            except AnswerError as error:
                if error.status not in (404, 410):  # It has expired.
                    raise
        output = check.get("output") or {}
        return "\n".join(filter(None, map(output.get, ("title", "summary", "text")))) or "It has no log."

    def _can_write(self, login: str) -> bool:
        if login not in self._writers:
            try:
                permission = self._json(f"collaborators/{quote(login, safe='')}/permission")["permission"]
            except AnswerError as error:
                if error.status != 404:  # As for a bot.
                    raise
                permission = "none"
            self._writers[login] = permission in ("admin", "write")
        return self._writers[login]

    def _pages(self, place: str, key: str | None = None, **query: str) -> Iterator[Json]:
        for page in count(1):
            headers, text = self._request(f"{place}?{urlencode(query | {'per_page': 100, 'page': page})}")
            yield from json.loads(text)[key] if key else json.loads(text)
            if 'rel="next"' not in headers.get("link", ""):
                return

    def _json(self, place: str, method: str = "GET", sent: Json | None = None) -> Json:
        return dict(json.loads(self._request(place, method, sent)[1]))

    def _request(self, place: str, method: str = "GET", sent: Json | None = None) -> tuple[dict[str, str], str]:
        options = ["--hostname", self.host, "--method", method, "--include", *(("--input", "-") if sent else ())]
        for tries in count(1):
            done = _gh("api", *options, f"repos/{self.path}/{place}", stdin=json.dumps(sent) if sent else "")
            first, _, rest = done.stdout.partition("\n")
            head, _, text = rest.partition("\n\n")
            status = int(found[1]) if (found := re.match(r"HTTP/\S+ (\d+)", first)) else 0
            headers = {name.lower(): value for name, value in HeaderParser().parsestr(head).items()}
            if 200 <= status < 300 and not done.returncode:
                return headers, text
            if status == 401 or done.returncode == 4:  # That is how gh says that it has no login.
                raise AnswerError(
                    401, f"{self.host} does not accept your login. Renew it: gh auth login -h {self.host}"
                )
            cause = shorten(_message_in(text) or done.stderr, 300)
            if (wait_s := _wait_s(status, headers, cause, tries)) is None or tries == _TRIES:
                raise AnswerError(status, f"{self.host} answered {status or 'nothing'} for {self.path}: {cause}")
            if wait_s > _LONGEST_WAIT_S:
                raise AnswerError(status, f"The rate limit of {self.host} is reached. Try again in {duration(wait_s)}.")
            self.warn(f"{self.host}: {cause} Trying again in {duration(wait_s)}.")
            time.sleep(wait_s)
        raise AssertionError


def _wait_s(status: int, headers: dict[str, str], cause: str, tries: int) -> float | None:
    """None if trying again would not help."""
    if status >= 500:
        return float(tries)
    if status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0":
        return max(1, int(headers.get("x-ratelimit-reset", 0)) + 1 - int(time.time()))
    return 60 if status == 429 or "rate limit" in cause else None


def _message_in(text: str) -> str:
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        answer = json.loads(text)
        return ". ".join(filter(None, [answer["message"], *(each.get("message") for each in answer.get("errors", ()))]))
    return ""


def _gh(
    *arguments: str, stdin: str = "", environment: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    quiet = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""}
    try:
        return subprocess.run(
            ["gh", *arguments],
            input=stdin,
            env={**(environment or own_environment()), **quiet},
            cwd="/",  # So that it asks no repository's git, which may be the model's.
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_S,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise DoggedError(f"gh did not answer within {_TIMEOUT_S} seconds.") from None
