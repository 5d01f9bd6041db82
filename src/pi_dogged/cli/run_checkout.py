"""What a run takes from the user's folder: checks, if it was given none, and the rest of what working aside needs."""

import textwrap
from pathlib import Path

from pi_dogged.cli.output import BadInput, warn
from pi_dogged.domain.config.settings import Given, Settings, overlay
from pi_dogged.domain.events.batch import Source
from pi_dogged.domain.events.facts import SeedRead
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.pi_arguments import trust_in, with_trust
from pi_dogged.domain.supervision.plan import Plan, seed_for
from pi_dogged.domain.text.units import listing
from pi_dogged.infra import discovery
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import load_seed
from pi_dogged.infra.discovery import find_checks
from pi_dogged.infra.errors import printable
from pi_dogged.infra.git import checkout
from pi_dogged.runner.confinement import confinement
from pi_dogged.runner.supervisor import NO_CHECKS


def from_checkout(home: Home, plan: Plan, settings: Settings, *, needs_checks: bool = True) -> tuple[Source, Plan]:
    """The plan's seed then holds all its checks and globs, and its arguments for Pi hold the trust in the checkout."""
    cwd = Path(plan.cwd)
    source = checkout.source_of(home, cwd)
    trusted = checkout.trust(home, cwd, plan.pi_arguments)
    seed = (None if trusted is False else load_seed(cwd, home, vouched=True)) or SeedRead()
    if seed.broken:
        raise BadInput("\n".join(seed.problems))
    for problem in seed.problems:
        warn(problem)
    if needs_checks and not plan.checks and not seed.checks:
        plan = with_found_checks(plan, home, settings)
        seed = _with_found_setup(seed, cwd) if plan.checks else seed
    checks = plan.given_checks or seed.checks
    if needs_checks and not checks:
        raise BadInput(NO_CHECKS)
    if changed := checkout.uncommitted(source):
        warn(f"The work starts from HEAD, without your uncommitted changes: {printable(listing(changed, 5))}")
    seed = replace(seed_for(plan, seed, checks), problems=())
    return source, replace(plan, checks={}, seed=seed, pi_arguments=with_trust(plan.pi_arguments, trusted))


def _with_found_setup(seed: SeedRead, cwd: Path) -> SeedRead:
    """Checks that were found need the dependencies that were found with them."""
    return replace(seed, setup=seed.setup or find_checks(cwd).setup)


def with_found_checks(plan: Plan, home: Home, settings: Settings) -> Plan:
    """Lint and type checks are tried first, as in `dogged init`. The tests are run by the goal's baseline."""
    if plan.checks or trust_in(plan.pi_arguments) is False:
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
            with confinement(home, "trials", Path(plan.cwd), plan.settings, warn=None):  # The run will tell of gaps.
                result, reason = discovery.try_out(candidate, Path(plan.cwd), settings.check_timeout_ms, found.setup)
            if reason:
                warn(f"    Left out: {reason}.\n{textwrap.indent(result.problem or result.excerpt, ' ' * 6)}".rstrip())
                continue
        checks[candidate.name] = candidate.command
    if found.gaps and checks:
        warn(f"Found no {found.gaps}.")
    return replace(plan, checks=checks)
