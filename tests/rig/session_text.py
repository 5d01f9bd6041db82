"""Pi session files, written by hand."""

import json
from datetime import UTC, datetime

START = 1_767_225_600
SECRET = "what was said"


def stamp(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat().replace("+00:00", "Z")


class SessionText:
    """Each entry comes ten seconds after the one before, and is its child unless `parentId` is given."""

    def __init__(self, session="s1", *, version=3, **header):
        self.version = version
        self.header = {"type": "session", "id": session, "timestamp": stamp(0), "cwd": "/project", **header}
        self.header |= {"version": version} if version > 1 else {}
        self.entries = []

    def add(self, kind, **fields):
        number = len(self.entries) + 1
        entry = {"type": kind, "timestamp": stamp(10 * number)}
        if self.version > 1:
            entry |= {
                "id": f"{self.header['id']}e{number}",
                "parentId": self.entries[-1]["id"] if self.entries else None,
            }
        self.entries.append(entry | fields)
        return self

    def message(self, role, details, fields):
        return self.add(
            "message", message={"role": role, "content": [{"type": "text", "text": SECRET}], **details}, **fields
        )

    def user(self, **fields):
        return self.message("user", {}, fields)

    def tool(self, name="bash", **fields):
        return self.message("toolResult", {"toolName": name, "isError": True, "durationMs": 7}, fields)

    def reply(self, stop="stop", *, tokens=100, error=None, **fields):
        """Its request went out four seconds earlier."""
        details = {"provider": "acme", "model": "m", "stopReason": stop, **({"errorMessage": error} if error else {})}
        details["usage"] = {"totalTokens": tokens, "cost": {"total": tokens / 1000}}
        details["timestamp"] = (START + 10 * len(self.entries) + 6) * 1000
        return self.message("assistant", details, fields)

    def gauntlet(self, *, active, iteration=0, code=None, goal="fix it", **fields):
        results = {} if code is None else {"t": {"code": code, "output": "boom"}}
        data = {"active": active, "iteration": iteration, "checks": [{"name": "t", "command": "make"}], "goal": goal}
        return self.add("custom", customType="gauntlet-state", data=data | {"results": results}, **fields)

    def fork(self, session, parent_file, upto=None):
        forked = SessionText(session, parentSession=str(parent_file))
        forked.entries = self.entries[:upto]
        return forked

    def lines(self):
        return [json.dumps(line, separators=(",", ":")).encode() + b"\n" for line in (self.header, *self.entries)]

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.lines()))
        return path
