"""What the `dogged` of an environment that `pi install` built runs."""

from pathlib import Path

from pi_dogged.infra.pi.environment import switch_if_outdated

switch_if_outdated(source=Path(__file__).parents[2])

from pi_dogged.cli.main import main  # noqa: E402 - An outdated environment may lack what this imports.

main(prog_name="dogged")
