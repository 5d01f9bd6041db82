"""`dogged import`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import msgspec

from pi_dogged.cli.journal_access import open_index
from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import BadInput, emit, say, warn
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.text.units import count
from pi_dogged.infra.importer.importer import Importer
from pi_dogged.infra.importer.session_files import NoSessionError
from pi_dogged.infra.importer.session_folders import changing_files, session_files
from pi_dogged.infra.importer.session_reader import ImportCounts, Listener
from pi_dogged.infra.journal.index import Index
from pi_dogged.runner.signals import Stop, stop_on_signals


@click.command("import")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path))
@click.option("--watch", is_flag=True, help="Go on to import whatever the files and folders gain.")
@json_option
def command(paths: tuple[Path, ...], watch: bool, as_json: bool) -> None:
    """Feed Pi session files, or folders of them, into the journal."""
    with open_index() as index:
        if watch:
            _follow(index, paths, as_json)
        elif not _import_once(index, paths, as_json):
            sys.exit(BadInput.exit_code)


def _import_once(index: Index, paths: Sequence[Path], as_json: bool) -> bool:
    files, all_read = session_files(paths), True
    if not files:
        warn(f"There are no session files (*.jsonl) in {', '.join(map(str, paths))}.")
    with Importer(index) as importer:
        for file in files:
            if counts := _import_file(importer, file):
                _print(counts, as_json)
            else:
                all_read = False
    return all_read


def _follow(index: Index, paths: Sequence[Path], as_json: bool) -> None:
    if missing := [str(path) for path in paths if not path.exists()]:
        raise BadInput(f"{', '.join(missing)} does not exist.")
    live: set[Path] = set()
    told: set[Path] = set()
    # An interrupt that could strike anywhere might be swallowed, or leave one of the journal's locks held.
    with stop_on_signals() as stop, suppress(KeyboardInterrupt), Importer(index, following=True) as importer:
        for file in changing_files(paths, live, lambda: stop.reason):
            counts = _import_file(importer, file, stop)
            if counts and (counts.added or file not in told or (file in live and not counts.live)):
                _print(counts, as_json)
                told.add(file)
            (live.add if counts and counts.live else live.discard)(file)


def _import_file(importer: Importer, file: Path, stop: Stop | None = None) -> ImportCounts | None:
    def skipped(line: int, cause: str) -> None:
        # Not through click, which would write past the progress bar's hold on stderr.
        print(plain(f"{file}:{line}: skipped: {cause}"), file=sys.stderr)

    def advance(offset: int, size: int) -> None:
        if stop and stop.reason:
            raise KeyboardInterrupt
        show(offset, size)

    try:
        with _progress_bar(file) as show:
            return importer.import_file(file, Listener(skipped, advance))
    except NoSessionError as error:
        warn(str(error))
    except OSError as error:
        warn(f"{file} cannot be read: {error.strerror or error}.")
    return None


@contextmanager
def _progress_bar(file: Path) -> Iterator[Callable[[int, int], None]]:
    """On a terminal, and only once the file has proved long enough to need one."""
    if not sys.stderr.isatty():
        yield lambda offset, size: None
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn(), progress.DownloadColumn()
    bar = progress.Progress(*columns, progress.TimeRemainingColumn(), console=Console(stderr=True), transient=True)
    task = bar.add_task(plain(file.name)[-30:])

    def advance(offset: int, size: int) -> None:
        bar.update(task, completed=offset, total=size)
        bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def _print(counts: ImportCounts, as_json: bool) -> None:
    if as_json:
        emit(msgspec.to_builtins(counts))
    elif counts.live:
        say(f"{counts.session}  is open in a Pi that journals it. Import it once that has ended.")
    else:
        entries = f"{counts.entries:,} {'entry' if counts.entries == 1 else 'entries'}, {counts.added:,} new"
        stops = f"{count(counts.error_stops, 'error stop')}, {count(counts.aborts, 'abort')}"
        say(f"{counts.session}  {entries}; {stops}" + (f"; {counts.skipped:,} skipped" if counts.skipped else ""))
    sys.stdout.flush()
