"""`dogged init`."""

import json
import os
import textwrap
from pathlib import Path

import click

from pi_dogged.cli.options import json_option, load_settings
from pi_dogged.cli.output import BadInput, emit, say, warn
from pi_dogged.domain.checks.discovery import Candidate
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.text.units import count
from pi_dogged.infra import discovery
from pi_dogged.infra.config.home import Home

_SEED = Path(".pi/gauntlet.json")


@click.command("init")
@json_option
def command(as_json: bool) -> None:
    """Find this project's checks, and write .pi/gauntlet.json."""

    if os.path.lexists(_SEED):
        raise BadInput(f"{_SEED} already exists, and is left as it is. Edit it, or remove it and run this again.")
    cwd, timeout_ms = Path.cwd(), load_settings(Home.find()).check_timeout_ms
    found, checks = discovery.find_checks(cwd), {}
    for note in found.notes:
        warn(note)
    for candidate in found.candidates:
        if not as_json:
            say(f"▸ {candidate.name}: {candidate.command}")
        result, reason = discovery.try_out(candidate, cwd, timeout_ms, found.setup)
        (_emit if as_json else _say)(candidate, result, reason)
        if not reason:
            checks[candidate.name] = candidate.command
    if found.gaps and checks and not as_json:
        say(f"Found no {found.gaps}. If the project or its CI has one, add it to {_SEED}.", "yellow")
    if not checks:
        example = '{"checks": {"tests": "COMMAND"}}'
        raise BadInput(f"Found no checks that can be used, so nothing was written. Put yours in {_SEED}: {example}")
    optional = {"setup": found.setup, "copy": discovery.ignored_env_files(cwd)}
    seed = {"checks": checks} | {key: value for key, value in optional.items() if value}
    _SEED.parent.mkdir(exist_ok=True)
    with _SEED.open("x") as file:  # Trying the checks took time, in which one may have been written.
        file.write(json.dumps(seed, indent=2) + "\n")
    if as_json:
        emit({"type": "seed", "path": str(cwd / _SEED), "checks": checks, **optional, "not_found": found.not_found})
    else:
        say(f'Wrote {_SEED} with {count(len(checks), "check")}. Next: dogged run "GOAL", or /goal in Pi.')


def _emit(candidate: Candidate, result: Result, reason: str | None) -> None:
    named = {"type": "check", "name": candidate.name, "kind": candidate.kind, "command": candidate.command}
    emit(named | {"exit_code": result.exit_code, "kept": not reason, "note": reason, "excerpt": _cause(result)})


def _say(_: Candidate, result: Result, reason: str | None) -> None:
    tests = result.tests
    counts = (
        f" ({tests.passed} passed, {tests.failed.count} failed)" if tests and (tests.passed or tests.failed) else ""
    )
    if reason:
        say(f"  ✗ Left out: {reason}.", "yellow")
    elif result.passed:
        say(f"  ✓ Passes{counts}.", "green")
    else:
        say(f"  ✗ Fails now{counts}. It is kept, so a goal has to make it pass.", "yellow")
    if cause := _cause(result):
        say(textwrap.indent(cause, "    "))


def _cause(result: Result) -> str:
    return "" if result.passed else result.problem or result.excerpt
