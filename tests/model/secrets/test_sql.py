import pytest

import lineagekit
from tests.support.secrets import Planter, sql_places


@pytest.mark.parametrize(("dialect", "sql"), sql_places())
def test_a_secret_is_not_in_the_document(dialect, sql, caplog):
    for seed in range(12):
        planter = Planter(seed)
        graph = lineagekit.from_sql(planter.planted(sql), dialect)
        assert graph.datasets or graph.diagnostics
        assert planter.found_in(graph.to_document().model_dump_json() + caplog.text) == []


@pytest.mark.parametrize(
    ("dialect", "written", "shown"),
    [
        ("mysql", "AES_DECRYPT(UNHEX(card), 'zq81-key')", "AES_DECRYPT(UNHEX(card), '***')"),
        ("postgres", """decrypt("Card", 'zq81-key', 'aes-cbc')""", """decrypt("Card", '***', 'aes-cbc')"""),
        ("postgres", "hmac(a || ', ' || b, 'zq81-key', 'sha256')", "hmac(a || ', ' || b, '***', 'sha256')"),
        ("postgres", "CONCAT(decrypt(a, 'zq81-key'), 'shown')", "CONCAT(decrypt(a, '***'), 'shown')"),
        ("postgres", "f('host=h password=''a b'' user=me')", "f('host=h password=''***'' user=me')"),
        ("postgres", "token_type = 'access' AND account_key = 10001", None),
        ("postgres", "kind IN ('password', 'single sign-on')", None),
        ("postgres", "CASE WHEN password IS NULL THEN 'missing' ELSE 'it''s set' END", None),
        ("postgres", "passenger = 'adult' AND secretary = 'Ann' AND key = 'colour'", None),
        ("postgres", "CASE WHEN total_tokens = 1000 THEN crypto_price(coin, 'dollar') END", None),
        ("postgres", "CASE WHEN token IS NULL AND state = 'pending' THEN 'waiting' END", None),
        ("postgres", "gross('first', 'second')", None),
    ],
)
def test_only_the_secret_is_hidden(dialect, written, shown):
    graph = lineagekit.from_sql(f"SELECT {written} AS x FROM t", dialect)
    assert graph.datasets["result"].column("x").expression == (shown or written)
    assert graph.steps[0].sql == f"SELECT {shown or written} AS x FROM t"


def test_hiding_a_key_leaves_the_lineage_and_shows_a_changed_key():
    old, new = (
        lineagekit.from_sql(f"SELECT AES_DECRYPT(UNHEX(card), '{key}') AS plain FROM pay", "mysql")
        for key in ("first key", "second key")
    )
    assert old.upstream("result.plain") == [("pay", "card")]
    assert lineagekit.diff_documents(old.to_document(), new.to_document()).verdict == "changes-values"
