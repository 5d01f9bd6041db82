"""Being woken when files change."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
]


class Watch(events.FileSystemEventHandler):
    """Calls `changed` from a thread of its own. The system may refuse a watch, so callers also poll slowly."""

    def __init__(self, folders: Iterable[Path], changed: Callable[[Path], None], *, recursive: bool = False) -> None:
        self._changed = changed
        self._observer = Observer()
        self._observer.start()
        for folder in set(folders):
            with suppress(OSError):
                self._observer.schedule(self, str(folder), recursive=recursive, event_filter=_CHANGES)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._changed(Path(str(event.dest_path or event.src_path)))

    def close(self) -> None:
        self._observer.stop()
