import contextlib
import itertools
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pi_dogged.demo.model import say
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.pi import installation
from rig.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def scratch_home(tmp_path_factory):
    """Checks run in a login shell, which would read the developer's profile. Only the installers' caches stay."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"))
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def installed_extensions(tmp_path_factory):
    """Pi compiles each extension file that is new to it, which would cost every test half a second."""
    folder = tmp_path_factory.mktemp("installed")
    return installation.install(Home(folder, folder, folder / "dogged")).parent


@pytest.fixture
def make_world(tmp_path, installed_extensions):
    """`make_world(*steps)`: a world whose model plays these steps, and then repeats the last.

    The reviewer plays `reviews=[...]`, or approves. Its requests are in `world.reviews`.

    dogged is installed by a link to a shared file. A test that changes that file says `install=True`.
    """
    numbers = itertools.count()

    def make(*script, install=None, **options):
        root = tmp_path / f"w{next(numbers)}"
        world = stack.enter_context(World(root, script or [say()], install=bool(install), **options))
        if install is None:
            shutil.copytree(installed_extensions, world.home.agent / "extensions", copy_function=os.symlink)
        return world

    with contextlib.ExitStack() as stack:
        yield make
