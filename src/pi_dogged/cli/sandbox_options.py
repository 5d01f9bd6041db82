"""The options that open the sandbox, for every command that starts a Pi or runs somebody else's code."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import click

from pi_dogged.cli.output import BadInput

_Command = TypeVar("_Command", bound=Callable[..., None])
_PATH = click.Path(resolve_path=True, path_type=Path)
_OPTIONS = (
    click.option("--writable", multiple=True, type=_PATH, help="Let the goal write here too."),
    click.option("--readable", multiple=True, type=_PATH, help="Let the goal read this, though it is hidden."),
    click.option("--pass-env", multiple=True, metavar="NAME", help="Let the goal have this variable."),
    click.option("--no-sandbox", is_flag=True, help="Run the model's code with all your permissions."),
)


def sandbox_options(command: _Command) -> _Command:
    """The command takes them as keyword arguments, for `SandboxFlags`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True, kw_only=True)
class SandboxFlags:
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    pass_env: tuple[str, ...] = ()
    no_sandbox: bool = False

    def sandbox_settings(self) -> dict[str, tuple[str, str | None]]:
        """Each flag's setting and value."""
        if odd := [path for path in (*self.writable, *self.readable) if "," in str(path)]:
            raise BadInput(f"{odd[0]} has a comma in it. Name it in ~/.pi/gauntlet.json, and not in a flag.")
        return {
            "--writable": ("writable", ",".join(map(str, self.writable)) or None),
            "--readable": ("readable", ",".join(map(str, self.readable)) or None),
            "--pass-env": ("passEnv", ",".join(self.pass_env) or None),
            "--no-sandbox": ("sandbox", "false" if self.no_sandbox else None),
        }
