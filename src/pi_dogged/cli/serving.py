"""What `dogged serve` and `dogged demo --serve` share."""

import sys
import threading

import click

from pi_dogged.cli.output import emit, say

no_open_option = click.option("--no-open", is_flag=True, help="Print the address, and open no browser.")


def announce(url: str, *, no_open: bool, as_json: bool) -> None:
    import webbrowser

    if as_json:
        emit({"url": url})
    else:
        say(f"The live page is at {url}\nCtrl+C ends it.")
    sys.stdout.flush()
    if not no_open:  # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
