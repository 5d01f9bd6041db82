"""A run in the foreground: its display, its reports and its exit code."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from pi_dogged.cli.run_display import display_for
from pi_dogged.cli.run_printer import Printer
from pi_dogged.morning.choosing import Chosen
from pi_dogged.morning.pull_requests import Publisher
from pi_dogged.runner import ci
from pi_dogged.runner.outcome import RunOutcome
from pi_dogged.runner.signals import Stop, stop_on_signals
from pi_dogged.runner.supervisor import Failed


def run_and_exit(
    run: Callable[[Printer, Stop], RunOutcome],
    journal: AbstractContextManager[object],
    junit: Path | None,
    *,
    as_json: bool,
) -> NoReturn:
    with journal, stop_on_signals() as stop:
        printer = Printer(display_for(as_json=as_json))
        try:
            with closing(printer):
                result = run(printer, stop)
            if result.warning:
                printer.warn(result.warning)
            printer.conclude(result)
            for problem in ci.write_reports(result, junit):
                printer.warn(problem)
        finally:
            printer.drain(stop)
    os._exit(result.exit_code)  # An orderly exit would wait for a reader who does not read, or for a batch's queue.


def publisher_for(printer: Printer) -> Publisher:
    return Publisher(lambda done: printer.tell(done.line), printer.warn)


def with_pull_request(result: RunOutcome, goal: Chosen, publisher: Publisher) -> RunOutcome:
    if result.exit_code or not result.branch:
        return result
    publisher.publish([goal])
    if not (done := publisher.done.get(goal.session)):
        return replace(
            result, mishap=Failed(f"it passed, but has no pull request. Try again: dogged pr {goal.session}")
        )
    return replace(result, pull_request=done.url)
