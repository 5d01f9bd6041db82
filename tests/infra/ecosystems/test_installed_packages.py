import os

import pytest

from pi_dogged.infra.ecosystems.installed_packages import edited_since
from rig.waiting import wait_until

SITE = ".venv/lib/python3.11/site-packages"


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path.stat().st_ctime


@pytest.mark.parametrize(
    ("code", "manifest"),
    [
        ("node_modules/@a/b/lib/c.js", "node_modules/@a/b/package.json"),
        ("node_modules/.pnpm/b@1/node_modules/b/c.js", "node_modules/.pnpm/b@1/node_modules/b/package.json"),
        (f"{SITE}/b/c.py", f"{SITE}/b-1.dist-info/RECORD"),
    ],
)
def test_an_edit_in_place_is_found_and_an_installation_is_not(tmp_path, code, manifest):
    write(tmp_path / code)
    installed = write(tmp_path / manifest, "b/c.py,sha256=x,1\n")
    start = wait_until(lambda: (now := write(tmp_path / "clock")) > installed and now, "the clock to move")
    wait_until(lambda: write(tmp_path / "node_modules/.cache/b.js") > start, "the clock to move")
    assert edited_since(tmp_path, start) == ()

    write(tmp_path / code, "edited")
    assert edited_since(tmp_path, start) == (code,)

    os.utime(tmp_path / manifest, (0, 0))
    assert edited_since(tmp_path, start) == ()
