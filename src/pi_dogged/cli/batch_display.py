"""What `dogged batch` shows: a live table on a terminal, plain lines in a pipe, or JSON."""

import time
from collections.abc import Iterator
from functools import partial

from rich.live import Live
from rich.text import Text

from pi_dogged.cli.batch_table import Line, table_lines
from pi_dogged.cli.output import emit, local_time, say, warn
from pi_dogged.cli.run_display import PROGRESS_EVERY_S, can_redraw, console, styled
from pi_dogged.cli.run_printer import PrintQueue
from pi_dogged.domain.batch.orders import checks_of
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.batch.workers import Worker, lack_of_workers
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.shown import shown
from pi_dogged.domain.text.units import count, listing, shorten
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.steering.sending import live_loops
from pi_dogged.projections import story
from pi_dogged.projections.batch_outcome import batch_outcome, next_command, next_line, questions
from pi_dogged.projections.batch_story import BatchStory
from pi_dogged.projections.batch_table import rows, totals

_REDRAW_S = 0.5
_MANY_FOLDERS = 10


class BatchDisplay(PrintQueue):
    def __init__(self, home: Home, journal: Journal | None, *, as_json: bool) -> None:
        super().__init__()
        self._home, self._journal, self._as_json, self._story = home, journal, as_json, BatchStory()
        is_terminal = can_redraw() and not as_json
        self._live = Live(console=console(), auto_refresh=False, transient=True) if is_terminal else None
        self._shown_at, self._lack = 0.0 if is_terminal else time.monotonic(), ""

    def record(self, record: Record, batch: Batch) -> None:
        line = self._story.headline(record, batch)
        if self._as_json:
            self.put(lambda: emit(story.as_json(record) | ({"summary": line} if line else {})))
        elif line:
            self.put(lambda: self._print(f"{local_time(record.time, '%H:%M:%S')}  {line}"))

    def warn(self, text: str) -> None:
        self.put(lambda: self._print(text, "yellow") if self._live and self._live.is_started else warn(text))

    def show(self, batch: Batch, workers: list[Worker] | None) -> None:
        lack = (workers is not None and lack_of_workers(batch, workers)) or ""
        if lack and lack != self._lack and not self._live:
            self.put(lambda: self._print(lack))
        self._lack = lack
        if time.monotonic() - self._shown_at >= (_REDRAW_S if self._live else PROGRESS_EVERY_S) and self.is_empty:
            self._shown_at = time.monotonic()
            self.put(lambda: self._draw(batch, lack))

    def close(self) -> None:
        if self._live:
            self.put(self._live.stop)

    def conclude(self, batch: Batch) -> None:
        lines: list[Line] = [
            ("", None),
            *table_lines(batch, {}, time.time()),
            (self._lack if self._live else "", "yellow"),  # A log has it already.
            *((line, None) for line in self._ways_on(batch)),
            (next_line(batch), None),
        ]
        for line, colour in lines:
            self.put(partial(self._print, line, colour))
        if self._as_json:
            self.put(lambda: emit(batch_outcome(batch)))

    def _ways_on(self, batch: Batch) -> Iterator[str]:
        yield from questions(batch)
        numbers: dict[str, list[str]] = {}
        shown = "\n".join([*questions(batch), next_line(batch)])
        for row in (row for row in rows(batch) if row.status != "dropped"):
            if (command := next_command(batch, row.goal)) and command not in shown:
                numbers.setdefault(command, []).append(str(row.number))
        for command, goals in numbers.items():
            yield f"To go on with {'goals' if len(goals) > 1 else 'goal'} {listing(goals, 20)}: {command}"
        if (left := sum(1 for _ in self._home.worktrees.glob("*/"))) >= _MANY_FOLDERS:
            yield f"{left} goals still have a folder. To free the disk: dogged prune, or dogged drop GOAL"

    def _draw(self, batch: Batch, lack: str) -> None:
        if not self._live:
            running = sum(bool(goal.task and goal.task.worker) for goal in batch.goals)
            self._print(f"{local_time(time.time(), '%H:%M:%S')}  … {running} running · {totals(batch, time.time())}")
            return
        loops = {state.session: state for state in live_loops(self._home, self._journal)} if self._journal else {}
        lines = table_lines(batch, loops, time.time(), max(3, self._live.console.height - 8))
        self._live.start()
        self._live.update(styled([("", None), *lines, *([(lack, "yellow")] if lack else [])]), refresh=True)

    def _print(self, text: str, colour: str | None = None) -> None:
        if self._live and self._live.is_started:
            self._live.console.print(Text(shown(text), colour or ""), soft_wrap=True)
        elif self._as_json:
            warn(text)
        else:
            say(text, colour)


def print_reading(submitted: b.BatchSubmitted, *, as_json: bool) -> None:
    goals, shared = submitted.goals.goals, submitted.goals.shared_text
    readings = [
        {
            "title": goal.title,
            "line": goal.line,
            "goal": "\n\n".join(filter(None, [goal.text, shared])),
            "checks": [{"name": c.name, "command": c.shown_command} for c in checks_of(submitted.run, goal)],
            "after": [goals[place].title for place in goal.after],
        }
        for goal in goals
    ]
    if as_json:
        emit({"batch": None, "exit_code": 0, "cost_usd": 0, "goals": readings})
        return
    say(f"{count(len(goals), 'goal')}, from {submitted.source.commit[:10]}. Nothing is started.")
    for label, text in (("For every goal", shared), ("Setup", mask(submitted.run.seed.setup or ""))):
        if text:
            say(f"{label}: {shorten(text, 500)}")
    for number, goal in enumerate(goals, start=1):
        say(f"\n{number}. {goal.title}  (line {goal.line})", "cyan")
        if earlier := submitted.earlier.get(number - 1):
            say(f"   has passed already: {earlier.work.branch}")
        if body := goal.text.removeprefix(goal.title).strip():
            say(f"   {shorten(body, 500)}")
        for check in checks_of(submitted.run, goal):
            say(f"   check: {check.name}={check.shown_command}")
        for place in goal.after:
            say(f"   after: {goals[place].title}")
