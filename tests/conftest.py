import contextlib
import itertools

import pytest
from hypothesis import HealthCheck, settings

from pi_dogged.demo.model import say
from rig.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.fixture
def make_world(tmp_path):
    """`make_world(*steps)`: a world whose model plays these steps, and then repeats the last."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:
        yield lambda *script, **options: stack.enter_context(
            World(tmp_path / f"w{next(numbers)}", script or [say()], **options)
        )
