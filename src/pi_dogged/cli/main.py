"""The `dogged` command. Each subcommand's module is imported only when it is called."""

import ast
import io
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import click

from pi_dogged import __version__
from pi_dogged.cli.output import BadInput, warn
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.infra.errors import DoggedError, RefusedError
from pi_dogged.infra.team.errors import NoTeamError

# The commands by job, in the order of the help. Each has a module of its name, which defines `command`.
_GROUPS = {
    "Work": ("init", "run", "batch", "judge"),
    "In the morning": ("serve", "reply", "drop", "pr"),
    "See and steer": ("status", "diff", "say", "pause", "stop", "restore"),
    "Read the journal": ("sessions", "report", "audit", "replay", "totals", "explain-error"),
    "Set up and keep": ("install", "uninstall", "doctor", "demo", "worker", "sync", "import", "verify", "prune"),
}
_COMMANDS = {name: name.replace("-", "_") for names in _GROUPS.values() for name in names} | {
    "import": "import_sessions"
}


def _help_of(name: str) -> str | None:
    """Read from the source, since importing every command would take most of a second."""
    module = ast.parse((Path(__file__).parent / "commands" / f"{_COMMANDS[name]}.py").read_bytes())
    (command,) = (each for each in module.body if isinstance(each, ast.FunctionDef) and each.name == "command")
    return ast.get_docstring(command)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for title, names in _GROUPS.items():
            commands = [(name, click.Command(name, help=_help_of(name))) for name in names]
            with formatter.section(title):
                room = formatter.width - width - 4
                formatter.write_dl([(name.ljust(width), each.get_short_help_str(room)) for name, each in commands])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if sys.platform == "win32":
            raise click.ClickException("pi-dogged needs Linux or macOS. On Windows, use WSL.")
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"pi_dogged.cli.commands.{_COMMANDS[cmd_name]}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects.
        except UnicodeEncodeError as error:
            raise BadInput(f"An argument or a file's name is not UTF-8: {error.object[:200]!a}") from error
        except (NoTeamError, RefusedError) as error:
            raise BadInput(str(error)) from error
        except (DoggedError, OSError) as error:
            raise click.ClickException(plain(str(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="dogged")
def main() -> None:
    """Keep the Pi coding agent going until the work is really done, and see what happened."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every locale has a ✓.
    _finish_interrupted_swap()


def _finish_interrupted_swap() -> None:
    from pi_dogged.infra.config.home import Home
    from pi_dogged.infra.originals.old_swaps import recover

    try:
        with suppress(OSError):  # The folder is gone, or the home cannot be read, which the command will say.
            if notice := recover(Path.cwd(), Home.find()):
                warn(notice)
    except DoggedError as error:
        warn(f"The model's files could not be put back after an interrupted run with the original tests: {error}.")
