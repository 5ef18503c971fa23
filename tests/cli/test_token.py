"""`lineagekit token create`, where there is no database yet."""

CREATE = ("token", "create", "ci", "--scope", "runs.read")


def test_a_token_can_be_made_before_the_first_start(cli, tmp_path):
    made = cli(*CREATE, cwd=tmp_path)
    assert (made.code, made.out[:3]) == (0, "lk_")
    assert "lineagekit.db is a new database" in made.err


def test_no_default_database_is_made_beside_another(cli, tmp_path):
    assert "other.db is a new database" in cli(*CREATE, "--database", "other.db", cwd=tmp_path).err
    refused = cli(*CREATE, cwd=tmp_path)
    assert (refused.code, "--database" in refused.err) == (2, True)
    assert not (tmp_path / "lineagekit.db").exists()
