import pytest

from rig.chaos import chaos_round


@pytest.mark.parametrize("seed", [1, 2])
def test_a_run_with_faults_at_random_moments_keeps_every_promise(tmp_path, seed):
    assert chaos_round(tmp_path, seed, fault_count=7).total() == 7
