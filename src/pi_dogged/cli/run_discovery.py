"""The checks of a `dogged run` that was given none."""

import textwrap
from pathlib import Path

from pi_dogged.cli.output import warn
from pi_dogged.domain.config.settings import Given, Settings, overlay
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.infra import discovery
from pi_dogged.infra.config.home import Home

_DISTRUST = frozenset({"--no-approve", "-na"})


def with_found_checks(plan: Plan, home: Home, settings: Settings) -> Plan:
    """Lint and type checks are tried first, as in `dogged init`. The tests are run by the goal's baseline."""
    if plan.checks or _DISTRUST.intersection(plan.pi_arguments):
        return plan
    found, checks = discovery.find_unless_seeded(Path(plan.cwd), home), {}
    settings = overlay(settings, [Given("--set", key, text, True) for key, text in plan.settings.items()])[0]
    for note in found.notes:
        warn(note)
    if found.candidates:
        warn("No checks were given. Found these, which `dogged init` would save:")
    for candidate in found.candidates:
        warn(f"  {candidate.name}: {candidate.command}")
        if candidate.kind != "tests":
            result, reason = discovery.try_out(candidate, Path(plan.cwd), settings.check_timeout_ms, found.setup)
            if reason:
                warn(f"    Left out: {reason}.\n{textwrap.indent(result.problem or result.excerpt, ' ' * 6)}".rstrip())
                continue
        checks[candidate.name] = candidate.command
    if found.gaps and checks:
        warn(f"Found no {found.gaps}.")
    return replace(plan, checks=checks)
