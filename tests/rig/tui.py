"""A program on a terminal of its own, under a private tmux server."""

import shlex
import shutil

from rig.waiting import wait_until


class Tui:
    def __init__(self, world, command):
        assert shutil.which("tmux"), "These tests need tmux on PATH. Run them through scripts/test."
        self._world = world
        self._tmux(
            "new-session", "-d", "-x", "110", "-y", "50", f"trap : INT; {shlex.join(command)}; echo ended $?; sleep 600"
        )

    def _tmux(self, *arguments):
        # A relative path, as a socket's has to be short.
        done = self._world.run("tmux", "-u", "-f", "/dev/null", "-S", "../tmux", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def screen(self, *options):
        return self._tmux("capture-pane", "-p", *options)

    def await_text(self, text):
        return wait_until(lambda: text in (seen := self.screen()) and seen, lambda: f"{text!r} in:\n{self.screen()}")

    def await_gone(self, text):
        wait_until(lambda: text not in self.screen(), lambda: f"{text!r} to leave:\n{self.screen()}")

    def type(self, text):
        self._tmux("send-keys", "-l", text)
        self.await_text(text.rstrip())

    def press(self, key):
        self._tmux("send-keys", key)

    def enter(self, text):
        """Pasted, so that no half-typed word has a completion list open when Enter comes."""
        self._tmux("set-buffer", text)
        self._tmux("paste-buffer", "-p")
        self.press("Enter")
