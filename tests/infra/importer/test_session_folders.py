from pi_dogged.infra.importer.session_folders import changing_files


def test_a_stop_is_heeded_before_the_next_file(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.jsonl").write_text("{}")
    seen = []
    for file in changing_files([tmp_path], set(), lambda: seen):
        seen.append(file.name)
    assert seen == ["a.jsonl"]
