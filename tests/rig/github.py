"""A stand-in for GitHub's REST API on loopback, for the real `gh`. Its repository is a bare one in the world."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

HOST = "github.localhost"  # `gh` speaks plain HTTP to this name, and here it reaches us as its proxy.
URL = f"http://{HOST}/shop/cart"
PAGE = 2


class GitHub:
    def __init__(self, world):
        self.world, self.remote = world, world.root / "remote.git"
        self.pulls, self.issues, self.logs, self.lists, self.requests = [], {}, {}, {}, []
        self.permissions = {"owner": "admin", "colleague": "write", "stranger": "read"}
        self.mishaps = []  # Each is a pattern of the request, and what to answer once. None loses the real answer.
        world.git("init", "-q", "--bare", "-b", "master", self.remote)
        world.git("remote", "add", "origin", f"{URL}.git")
        world.git("config", f"url.{self.remote}.insteadOf", f"{URL}.git")
        world.git("push", "-q", "origin", "master")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"github": self}))
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        proxy = f"http://127.0.0.1:{self._server.server_port}"
        world.env |= {"GH_HOST": HOST, "GH_TOKEN": "t", "GH_ENTERPRISE_TOKEN": "t", "HTTP_PROXY": proxy}
        world.env["NO_PROXY"] = "127.0.0.1"

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def git(self, *arguments):
        return self.world.git("--git-dir", self.remote, *arguments).strip()

    def comment(self, place, author, body, **fields):
        items = self.lists.setdefault(place, [])
        items.append({"id": len(items) + 1, "user": {"login": author}, "body": body, **fields})

    def fail_job(self, commit, number, log):
        check = {"id": number, "name": "test", "conclusion": "failure", "app": {"slug": "github-actions"}}
        self.lists.setdefault(f"commits/{commit}/check-runs", []).append(check)
        self.logs[number] = log

    def answer(self, method, url, sent):
        place, query = url.path.removeprefix("/repos/shop/cart/"), dict(parse_qsl(url.query))
        self.requests.append(line := f"{method} {place}")
        if mishap := next((each for each in self.mishaps if re.match(each[0], line)), None):
            self.mishaps.remove(mishap)
            if mishap[1] is None:
                self._answer(method, place, query, sent)
            return mishap[1] or (502, {"message": "Server Error"}, {})
        return self._answer(method, place, query, sent)

    def _answer(self, method, place, query, sent):
        match method, place.split("/"):
            case "GET", ["pulls"]:
                found = [self._shown(p) for p in reversed(self.pulls) if f"shop:{p['head']['ref']}" == query["head"]]
                return self._page(found, query)
            case "POST", ["pulls"]:
                return self._create(sent)
            case "PATCH", ["pulls", number]:
                self.pulls[int(number) - 1] |= sent
                return 200, self._shown(self.pulls[int(number) - 1]), {}
            case "GET", ["issues", number] if int(number) in self.issues:
                return 200, self.issues[int(number)] | {"html_url": f"{URL}/issues/{number}"}, {}
            case "GET", ["collaborators", login, "permission"] if login in self.permissions:
                return 200, {"permission": self.permissions[login]}, {}
            case "GET", ["actions", "jobs", number, "logs"]:
                return 302, "", {"Location": f"http://api.{HOST}/repos/shop/cart/blobs/{number}"}
            case "GET", ["blobs", number]:
                return 200, self.logs[int(number)], {}
            case "GET", ["commits", _, "check-runs"]:
                status, items, headers = self._page(self.lists.get(place, []), query)
                return status, {"total_count": len(items), "check_runs": items}, headers
            case "GET", [_, _, "comments" | "reviews"]:
                return self._page(self.lists.get(place, []), query)
        return 404, {"message": "Not Found"}, {}

    def _create(self, sent):
        branches = self.git("branch", "--format=%(refname:short)").split()
        if any(pull["head"]["ref"] == sent["head"] and pull["state"] == "open" for pull in self.pulls):
            error = {"code": "custom", "message": f"A pull request already exists for shop:{sent['head']}."}
        elif missing := [field for field in ("head", "base") if sent[field] not in branches]:
            error = {"code": "invalid", "field": missing[0]}
        else:
            number = len(self.pulls) + 1
            refs = {"head": {"ref": sent["head"]}, "base": {"ref": sent["base"]}}
            self.pulls.append(sent | refs | {"number": number, "state": "open", "html_url": f"{URL}/pull/{number}"})
            return 201, self._shown(self.pulls[-1]), {}
        return 422, {"message": "Validation Failed", "errors": [{"resource": "PullRequest", **error}]}, {}

    def _shown(self, pull):
        if pull["state"] == "open":
            pull["head"]["sha"] = self.git("rev-parse", pull["head"]["ref"])
        return pull

    def _page(self, items, query):
        page = int(query.get("page", 1))
        link = {"Link": f'<http://api.{HOST}/more?page={page + 1}>; rel="next"'} if len(items) > page * PAGE else {}
        return 200, items[(page - 1) * PAGE : page * PAGE], link


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        if self.headers.get("Transfer-Encoding") == "chunked":
            data = b""
            while size := int(self.rfile.readline(), 16):
                data += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        else:
            data = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        status, answer, headers = self.github.answer(self.command, urlsplit(self.path), json.loads(data or "null"))
        body = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        kind = "text/plain" if isinstance(answer, str) else "application/json"
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = _serve  # noqa: N815

    def log_message(self, *_):
        pass
