import random

import pytest

from pi_dogged.infra.worktree import packed_names
from pi_dogged.infra.worktree.packed_names import differences, pack

MANY = sorted(f"folder{n % 50}/{prefix}file{n}" for n in range(1000) for prefix in ("", "ö\n", "\udcff"))


@pytest.mark.parametrize("share", [0, 0.001, 0.1, 0.9, 1])
@pytest.mark.parametrize("arrange", [sorted, lambda names: sorted(names * 2), lambda names: names[::-1]])
def test_the_differences_are_those_of_the_sets(share, arrange):
    dice = random.Random(share)
    old, new = ([name for name in MANY if dice.random() >= share] for _ in range(2))
    assert differences(pack(old), pack(arrange(new))) == ({*old} - {*new}, {*new} - {*old})


def test_one_list_may_be_empty():
    assert differences(b"", pack(MANY)) == (set(), {*MANY})
    assert differences(pack(MANY), b"") == ({*MANY}, set())


def test_little_is_unpacked_around_a_small_change(monkeypatch):
    unpacked, unpack = [], packed_names.unpack
    monkeypatch.setattr(packed_names, "unpack", lambda packed: unpacked.append(packed) or unpack(packed))
    assert differences(pack(MANY), pack(MANY[:7] + MANY[8:])) == ({MANY[7]}, set())
    assert len(b"".join(unpacked)) < len(pack(MANY)) / 5
