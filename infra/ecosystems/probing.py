"""Puts probes where Python and Node will load them, through the environment alone.

A command that drops those variables loses the probes, and runs as it always does.
"""

import re
import shlex
from functools import partial
from pathlib import Path

from msgspec.structs import asdict

from pi_dogged.domain.originals.selection import Selection
from pi_dogged.domain.shell.commands import pipelines
from pi_dogged.domain.test_results.reports import read_junit, read_probe_log
from pi_dogged.domain.test_results.results import Results, UnreadableError
from pi_dogged.infra.files.disk import open_regular

_PROBES = Path(__file__).with_name("probes")
_LONGEST_LINE = 64 * 1024
_MOST_MEGABYTES = 128
# Coverage tools leave out code that has no file, or that lies in node_modules.
_SITECUSTOMIZE = 'exec(compile({source!r}, "<dogged>", "exec"), {{"__name__": "dogged_probe"}})\n'
_NODE_PROBE = "node_modules/probe.cjs"
_ADD_PROBES = """dogged_probes() {{
  case "${{PYTHONPATH-}}" in *{python}*) ;; *) export PYTHONPATH={python}"${{PYTHONPATH:+:$PYTHONPATH}}";; esac
  case "${{NODE_OPTIONS-}}" in *{node}*) ;; *) export NODE_OPTIONS={node}"${{NODE_OPTIONS:+ $NODE_OPTIONS}}";; esac
}}"""
_LAUNCHER = re.compile(r"([\w./-]*/)?(python[\d.]*|pytest|coverage|uv|poetry|node|np[mx]|pnpm|yarn|jest|vitest|mocha)")


def install(scratch: Path, cwd: Path, command: str, prelude: str) -> str:
    """Returns the shell code to run before the command. It is one line, so that bash's line numbers hold."""
    for folder in ("python", "node_modules", "logs"):
        (scratch / folder).mkdir()
    source = (_PROBES / "python_probe.py").read_text()
    (scratch / "python/sitecustomize.py").write_text(_SITECUSTOMIZE.format(source=source))
    (scratch / _NODE_PROBE).write_bytes((_PROBES / "node_probe.cjs").read_bytes())
    python, node = shlex.quote(f"{scratch}/python"), shlex.quote(f'--require "{scratch / _NODE_PROBE}"')
    lines = [
        f"export DOGGED_PROBES={shlex.quote(str(scratch))} DOGGED_PROBES_ROOT={shlex.quote(str(cwd.resolve()))}",
        _ADD_PROBES.format(python=python, node=node),
        "dogged_probes",
        prelude,
    ]
    if "PYTHONPATH=" in command or "NODE_OPTIONS=" in command:  # They are added again as the runner is called.
        words = {word for stages in pipelines(command) for stage in stages for word in stage.words}
        lines += (
            f'{word}() ( dogged_probes; exec {word} "$@" )' for word in sorted(filter(_LAUNCHER.fullmatch, words))
        )
    (scratch / "prelude.sh").write_text("\n".join(lines) + "\n")
    return f". {shlex.quote(str(scratch / 'prelude.sh'))}; "


def select(scratch: Path, selection: Selection) -> None:
    """A file for each of its lists, with one entry on a line."""
    for name, entries in asdict(selection).items():
        (scratch / name).write_text("\n".join(entries), encoding="utf-8")


def read_logs(scratch: Path) -> list[tuple[str, Results]]:
    """What each runner that was probed did, with its name."""
    logs, found = sorted((scratch / "logs").iterdir()), []
    if sum(log.stat().st_size for log in logs) > _MOST_MEGABYTES * 1024 * 1024:
        raise UnreadableError(f"the runner's results are over {_MOST_MEGABYTES} MB")
    for log in logs:
        with open_regular(log) as file:
            lines = iter(partial(file.readline, _LONGEST_LINE), b"")
            if log.suffix != ".xml":
                found.append(read_probe_log(lines))
            else:  # It is written at the end of a run.
                results = read_junit(lines) if log.stat().st_size else Results(cut_short=True)
                found.append((log.stem.partition(".")[2], results))
    return found
