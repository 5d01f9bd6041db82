from rig.chaos import chaos_round


def test_a_run_with_faults_at_random_moments_keeps_every_promise(tmp_path):
    assert chaos_round(tmp_path, seed=2, fault_count=8).total() == 8
