"""The `dogged` command. Each subcommand's module is imported only when it is called."""

import io
import sys
from importlib import import_module

import click

from pi_dogged import __version__
from pi_dogged.cli.output import BadInput
from pi_dogged.domain.output.plain import plain
from pi_dogged.infra.failure import DoggedError
from pi_dogged.infra.team.access import NoTeamError

# Each command, in the order of the help, with the module that defines a function `command`.
_COMMANDS = {
    "install": "install",
    "uninstall": "uninstall",
    "doctor": "doctor",
    "demo": "demo",
    "run": "run",
    "sessions": "sessions",
    "audit": "audit",
    "replay": "replay",
    "report": "report",
    "totals": "totals",
    "restore": "restore",
    "explain-error": "explain_error",
    "import": "import_sessions",
    "verify": "verify",
    "prune": "prune",
    "sync": "sync",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if sys.platform == "win32":
            raise click.ClickException("pi-dogged needs Linux or macOS. On Windows, use WSL.")
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"pi_dogged.cli.{_COMMANDS[cmd_name]}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects.
        except UnicodeEncodeError as error:
            raise BadInput(f"An argument or a file's name is not UTF-8: {error.object[:200]!a}") from error
        except NoTeamError as error:
            raise BadInput(str(error)) from error
        except (DoggedError, OSError) as error:
            raise click.ClickException(plain(str(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="dogged")
def main() -> None:
    """Keep the Pi coding agent going until the work is really done, and see what happened."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every locale has a ✓.
