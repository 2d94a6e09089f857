from support.upkeep import add, cli, saved


def test_only_a_reason_for_doubt_is_marked_as_a_warning(memory):
    add(memory, "Quota is ten", scope="global", basis="human", check="Run quota.sh")
    lines = cli("search", "quota").splitlines()
    assert lines[-2:] == ["    Basis: human", "    ! Check first: Run quota.sh"]


def test_an_expired_hit_says_so(memory):
    saved(memory, {"global/notes/quota.md": "---\nexpires: 2020-01-01\n---\nThe quota was five."})
    assert cli("search", "quota") == ""
    assert "    ! Expired" in cli("search", "--include-expired", "quota").splitlines()
