"""Putting a macro's SQL in its place, so that what stands around it is still SQL."""

from lineagekit.project.formats.sqlmesh.tokens import Token, Tokens, outermost, symbol_at

CLAUSES = ("with", "join", "where", "group_by", "having", "order_by", "limit")
"""The macros that keep or drop the clause after them."""
JOIN_KINDS = frozenset(
    {"inner", "left", "right", "full", "outer", "cross", "natural", "semi", "anti", "asof"}
)
_AFTER_A_CLAUSE = frozenset(
    {"where", "group", "having", "qualify", "window", "order", "limit", "union", "intersect", "except", ")"}
)
_BEFORE_AN_ITEM = (",", "select", "distinct", "by", "(", "[")


def splice(done: list[Token], made: Tokens, first: Token, last: Token, following: str) -> int:
    """Add `made` for the macro from `first` to `last`. Returns how many more tokens go away with it."""
    before = symbol_at(done, len(done) - 1)
    if made:
        # Side by side, `1 -` and `-1` would start a comment.
        done += [made[0]._replace(gap=first.gap or (" " if before == "-" else "")), *made[1:]]
        done[-1] = done[-1]._replace(comments=last.comments or first.comments or done[-1].comments)
    elif following == "," and (before in _BEFORE_AN_ITEM or not done):
        return 1
    elif before == ",":
        done.pop()
    return 0


def clause_length(clause: str, tokens: Tokens) -> int:
    """How many of `tokens`, which follow a clause's macro, are that clause."""
    ends = {"select"} if clause == "with" else _AFTER_A_CLAUSE
    if clause == "join":
        ends = _AFTER_A_CLAUSE | JOIN_KINDS | {"join", ","}
    for index, token in outermost(tokens):
        is_name = symbol_at(tokens, index - 1) == "."
        is_function = token.symbol in ("left", "right") and symbol_at(tokens, index + 1) == "("
        is_next_macro = token.kind == "macro" and token.text[1:].lower() in CLAUSES
        if is_next_macro or (token.symbol in ends and not is_name and not is_function):
            return index
    return len(tokens)
