from rig.chaos import chaos_round
from rig.meddling import meddling_round


def test_a_run_with_faults_at_random_moments_keeps_every_promise(tmp_path):
    assert chaos_round(tmp_path, seed=2, fault_count=8).total() == 8


def test_a_user_who_works_in_the_folder_meanwhile_loses_nothing_and_gets_no_false_pass(tmp_path):
    assert meddling_round(tmp_path, seed=1, act_count=4).total() > 1
