"""A live page's server, in a world."""

import json
import signal
from urllib.parse import urlsplit

from rig.world import DOGGED


class Served:
    def __init__(self, world, *arguments, port=0):
        self.process = world.spawn(*DOGGED, *(arguments or ["serve"]), "--port", port, "--no-open", "--json")
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        self.url = json.loads(line)["url"]
        self.port, self.token = urlsplit(self.url).port, self.url.partition("token=")[2]
        self.origin = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def at(self, path):
        return f"{self.origin}{path}{'&' if '?' in path else '?'}token={self.token}"

    def stop(self):
        """Returns what it wrote to stderr."""
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(30) == 0
        return self.process.stderr.read()
