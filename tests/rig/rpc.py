"""One `pi --mode rpc` process."""

import itertools
import json
import os
import signal
import subprocess
import threading

from rig.waiting import wait_until


class Rpc:
    def __init__(self, world, arguments):
        self.records = []
        self._ids = itertools.count()
        self.process = world.spawn(
            "pi", "--mode", "rpc", *arguments, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, text=False
        )
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            if line.endswith(b"\n"):
                self.records.append(json.loads(line))

    def write(self, record):
        self.process.stdin.write(json.dumps(record).encode() + b"\n")
        self.process.stdin.flush()

    def post(self, kind, **fields):
        key = f"rig-{next(self._ids)}"
        self.write({"id": key, "type": kind, **fields})
        return key

    def send(self, kind, **fields):
        key = self.post(kind, **fields)
        (response,) = wait_until(lambda: [r for r in self.of("response") if r.get("id") == key], f"an answer to {kind}")
        assert response["success"], response
        return response.get("data")

    def of(self, kind, since=0):
        return [record for record in self.records[since:] if kind in (record["type"], record.get("method"))]

    def notices(self, since=0):
        return "\n".join(record["message"] for record in self.of("notify", since))

    def command(self, text):
        """Run a slash command, and return what it said."""
        seen = len(self.records)
        self.send("prompt", message=text)
        return self.notices(seen)

    def ask(self, text):
        """Prompt, or run a command that starts work, and wait until Pi has settled."""
        seen = len(self.records)
        self.send("prompt", message=text)
        self.await_settled(seen)
        return self.notices(seen)

    def await_settled(self, since=0):
        wait_until(lambda: self.of("agent_settled", since), lambda: f"Pi to settle; it said: {self.notices(since)}")

    def await_notice(self, text):
        wait_until(lambda: text in self.notices(), lambda: f"{text!r} in: {self.notices()}")

    def entries(self):
        return self.send("get_entries")["entries"]

    def session(self):
        return self.send("get_state")["sessionId"]

    def close(self):
        self.process.stdin.close()
        return self.process.wait(30)

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
