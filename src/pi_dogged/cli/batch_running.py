"""What `dogged batch` does with its flags."""

import os
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from pi_dogged.batch.earlier import with_earlier_work
from pi_dogged.cli.batch_display import BatchDisplay, print_reading
from pi_dogged.cli.batch_flags import BatchFlags
from pi_dogged.cli.options import load_settings
from pi_dogged.cli.output import BadInput, warn
from pi_dogged.cli.run_flags import LATEST
from pi_dogged.cli.run_options import RunFlags
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.base import Fact
from pi_dogged.domain.state.model import EXIT_CODES, FAILED_EXIT_CODE
from pi_dogged.domain.supervision.pi_arguments import SECRET_OPTION, split_off
from pi_dogged.infra.batches import finding
from pi_dogged.infra.batches.finding import Receipt
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import SettingsFiles
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.pi.environment import require
from pi_dogged.infra.pi.rpc import find_pi
from pi_dogged.infra.sandbox import confining
from pi_dogged.infra.team.access import find_team
from pi_dogged.morning.choosing import goals_of
from pi_dogged.morning.pull_requests import Publisher
from pi_dogged.projections.batch_outcome import exit_code
from pi_dogged.runner.signals import stop_on_signals


def run_batch(own: BatchFlags, flags: RunFlags, *, as_json: bool) -> None:
    plan, home = flags.plan(None), Home.find()
    settings = load_settings(home)
    submitted = None if own.resume is not None else own.submission(home, plan, settings)
    if submitted:
        with Journal(home.journal) as journal:
            submitted = with_earlier_work(home, journal, submitted, warn, again=own.again)
    if submitted and own.dry_run:
        print_reading(submitted, as_json=as_json)
        return
    new = Receipt(b.ID_PREFIX + os.urandom(4).hex(), plan.cwd, time.time(), own.team)
    receipt = new if submitted else _to_resume(home, own)
    team = find_team(home) if receipt.team else None
    if not team:
        find_pi()
        if submitted:  # Or each goal would be refused by itself.
            confining.try_out(home, SettingsFiles(home, plan.settings).load().settings)
    require("batch")
    from pi_dogged.batch import reports
    from pi_dogged.batch.coordinator import Coordinator
    from pi_dogged.batch.task_results import answers

    def opening(before: Batch | None) -> list[Fact]:
        finding.save_receipt(home, receipt)
        if not before:
            return [submitted] if submitted else []
        facts = [*answers(home, journal, before), *filter(None, [own.resumption(before, plan, flags.stall)])]
        if not facts and before.ended in ("passed", "failed"):
            display.warn(f"Every goal of {before.id} has ended, so there is nothing to resume.")
        return facts

    with stop_on_signals("dogged batch") as stop, Journal(home.journal) as journal:
        display = BatchDisplay(home, None if team else journal, as_json=as_json)
        publisher = Publisher(lambda done: display.warn(done.line) if done.file else None, display.warn)
        publish = partial(publisher.follow, lambda: goals_of(home, journal, finding.log_of(home, journal, receipt)))
        coordinator = Coordinator(home, receipt.id, display, stop, opening, bool(submitted), publish)
        secret = split_off(SECRET_OPTION, plan.pi_arguments)[1]
        try:
            with closing(display):
                batch = (
                    coordinator.run_on_team(team, detach=own.detach) if team else coordinator.run_here(journal, secret)
                )
            batch = finding.with_open_questions(journal, batch)
            for problem in reports.write_reports(batch, flags.junit) if batch.ended else ():
                display.warn(problem)
            display.conclude(batch)
        finally:
            display.drain(stop)
    code = exit_code(batch)
    code = FAILED_EXIT_CODE if code == 0 and publisher.problems else code
    # The queue's threads would hold up an orderly exit, and whatever they had in hand is taken up on a resume.
    os._exit(code if code is not None else EXIT_CODES["paused"] if stop.reason else 0)


def _to_resume(home: Home, own: BatchFlags) -> Receipt:
    """This folder's latest, else the latest of all."""
    with Journal(home.journal) as journal:
        known = finding.nearest_first(home, journal)
    if own.resume == LATEST:
        known = [receipt for receipt in known if receipt.team or not own.team]
        if not known:
            raise BadInput("There is no batch to resume.")
        return known[0]
    name = b.ID_PREFIX + (own.resume or "").removeprefix(b.ID_PREFIX)
    if len(named := [receipt for receipt in known if receipt.id.startswith(name)]) == 1:
        return named[0]
    if own.team:
        return Receipt(name, str(Path.cwd()), time.time(), team=True)
    raise BadInput(f'No one batch is named "{own.resume}". For one that was started on another machine, add --team.')
