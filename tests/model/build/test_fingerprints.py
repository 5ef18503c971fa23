from lineagekit.model.build.fingerprints import fingerprint, source_mark, with_marks

A, B, C = (source_mark("t", name) for name in "abc")


def test_a_rename_can_be_undone_at_any_depth():
    def nested(first, second):
        return fingerprint(f"sum({fingerprint(f'sub({first},{second})')},{first})")

    assert with_marks(nested(C, B), {C: A}) == nested(A, B)
    assert with_marks(nested(B, C), {C: A}) != nested(A, B)


def test_which_source_is_repeated_counts():
    assert fingerprint(f"f({A},{B},{A})") != fingerprint(f"f({A},{B},{B})")
