"""The extension's place in Pi: a small file in the agent folder, bound to this interpreter."""

import json
import re
import sys
from pathlib import Path

import pi_dogged
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.errors import DoggedError

EXTENSION = Path(pi_dogged.__file__).parent / "extension" / "index.ts"

_HEADING = "// Written by `dogged install`. `dogged uninstall` removes it.\n"
# Pi refuses to start when an extension fails to load, so a package that was removed must not throw.
_LOADER = """\
const extension = {extension};
const python = {python};

export default async function (pi) {{
  try {{
    (await import(extension)).default(pi, python);
  }} catch (error) {{
    const cause = String(error.message).split("\\n")[0];
    const text = `pi-dogged is off: ${{cause}}. Run \\`dogged install\\` again, or delete ${{{loader}}}.`;
    pi.on("session_start", (_, ctx) => (ctx.hasUI ? ctx.ui.notify(text, "warning") : console.error(text)));
  }}
}}
"""


def loader_path(home: Home) -> Path:
    return home.agent / "extensions" / "pi-dogged.ts"


def install(home: Home) -> Path:
    path = _ours_or_absent(loader_path(home))
    names = {"extension": EXTENSION, "python": sys.executable, "loader": path}
    write_atomically(path, _HEADING + _LOADER.format_map({key: json.dumps(str(value)) for key, value in names.items()}))
    return path


def uninstall(home: Home) -> bool:
    path = _ours_or_absent(loader_path(home))
    was_there = path.exists()
    path.unlink(missing_ok=True)
    return was_there


def bound_python(home: Home) -> Path | None:
    """None if `dogged install` has not been run."""
    path = loader_path(home)
    found = re.search(r"(?m)^const python = (.*);$", path.read_text(errors="replace")) if path.is_file() else None
    return Path(json.loads(found[1])) if found else None


def _ours_or_absent(path: Path) -> Path:
    if path.exists() and not path.read_text(errors="replace").startswith(_HEADING):
        raise DoggedError(f"{path} was not written by dogged. Move it aside first.")
    return path
