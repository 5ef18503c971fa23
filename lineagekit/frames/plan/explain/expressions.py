"""The parser for the expressions in the text of a plan.

    expression := operand (OPERATOR operand)?
    operand    := (col("x") | field("x") | len() | element() | when(...) | (expression) | literal) method*
    method     := .name(arguments)

Each rule is given the token that closes the innermost bracket, and gives the output name too.
"""

import re
from collections.abc import Callable

import polars as pl

from lineagekit.frames import diagnostics
from lineagekit.frames.plan.explain.scanner import OPERATOR, Scanner
from lineagekit.frames.plan.explain.settings import options_shown
from lineagekit.frames.plan.functions import PLUGIN, canonical
from lineagekit.frames.plan.nodes import Call, Constant, Expr, Outputs
from lineagekit.model.secrets.text import text_without_secrets

Named = tuple[str, Expr]

_OPERATOR = re.compile(rf" ({OPERATOR}) ")
_METHOD = re.compile(r"\.([A-Za-z_][\w.]*)(?:\[[\w, ]*\])?\(")
_PLUGIN = re.compile(r"\.[^\n\"()]{1,1000}?\.(?:so|dll|pyd|dylib):(\w+)\(")
_NAMED_FUNCTION = re.compile(r"\.([^\n\"()\d][^\n\"()]{0,200})\(")
_WORD = re.compile(rf"(?:dyn \w+: )?((?:(?!\.[A-Za-z_/]|, | {OPERATOR} )[^\n()\[\]{{}}\"'])+)")
_BRACKET_OR_QUOTE = re.compile(r'[()\[\]{}"]')
_COLUMN_IN_LITERAL = re.compile(r'col\("([^"]*)"\)')
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"?')
_MEMBER_OF_TYPE = re.compile(r"'([^']*)': |([({])|[)}]")
_PYTHON_SPELLING = {"null": "None", "true": "True", "false": "False"}


class ExpressionParser:
    def __init__(self, scanner: Scanner) -> None:
        self._scan = scanner

    def outputs(self) -> Outputs:
        """`[expression, ...]`"""
        scan = self._scan
        scan.take("[")
        found: Outputs = []
        while not scan.takes("]"):
            if found:
                scan.take(", ")
            found.append(self.expression("]"))
        return found

    def exprs(self) -> list[Expr]:
        return [expr for _, expr in self.outputs()]

    def expression(self, closer: str) -> Named:
        name, left = self._operand(closer)
        if operator := self._scan.matches(_OPERATOR):
            return name, Call(canonical(operator[1]), [left, self._operand(closer)[1]])
        return name, left

    def _closed(self, closer: str = ")") -> Named:
        found = self.expression(closer)
        self._scan.take(closer)
        return found

    def _operand(self, closer: str) -> Named:
        scan = self._scan
        name, expr = self._primary(closer)
        while scan.sees("."):
            if scan.takes('.alias("'):
                name = scan.name(closer, is_alias=True)
            elif method := scan.matches(_PLUGIN):
                expr = Call(PLUGIN + method[1], [expr, *self._arguments()], hidden="")
            else:
                method = scan.matches(_METHOD) or scan.match(_NAMED_FUNCTION, "a method")
                expr = _METHODS.get(method[1], ExpressionParser._function)(self, method[1], expr)
                expr.shown = options_shown(method[1], expr.options)
                name = expr.options[0] if expr.name == "struct.field" else name
                if expr.name in ("struct", "cum_fold", "cum_reduce"):
                    expr.options = (name, *expr.options)
        return name, expr

    def _primary(self, closer: str) -> Named:
        scan = self._scan
        if scan.takes('col("'):
            name = scan.name(closer)
            return name, name
        if scan.takes("("):
            return self._closed()
        if scan.sees("[(") and scan.takes("["):  # How Polars once printed an operator.
            return self._closed("]")
        if scan.takes('field("'):
            name = scan.name(closer)
            return name, Call("field", [], (name,))
        if scan.takes("when("):
            _, condition = self._closed()
            scan.take(".then(")
            name, then = self._closed()
            scan.take(".otherwise(")
            return name, Call("when", [condition, then, self._closed()[1]])
        if scan.takes("len()"):
            return "len", Call("len", [])
        if scan.takes("element()"):
            return "", Call("element", [])
        return self._literal(closer)

    def _literal(self, closer: str) -> Named:
        scan = self._scan
        if scan.takes("Series["):
            return scan.up_to("]", closer), Constant("Series", "series", is_scalar=False)
        if scan.takes('"') or scan.takes('b"'):
            text = '"' + scan.up_to('"', closer) + '"'
        elif scan.sees(("[", "{", "range(")):
            text = self._bracketed()
        else:
            text = scan.match(_WORD, "an expression")[1].strip()
        is_series = text.startswith(("Series", "range("))
        constant = Constant(_PYTHON_SPELLING.get(text) or text_without_secrets(text), text, not is_series)
        if 'col("' in text and not (text[0] == '"' and text.count('"') == 4 and text.endswith('")"')):
            # A quote inside a string may have made it swallow the expression after it.
            args: list[Expr] = [constant, *_COLUMN_IN_LITERAL.findall(text)]
            return "literal", Call("lit", args, doubt=diagnostics.unclear_expression())
        return "" if text == "Series" else "literal", constant

    def _bracketed(self, depth: int = 0) -> str:
        """The text up to the bracket that closes the first, or the `depth` that are already open."""
        scan, start = self._scan, self._scan.position
        while found := _BRACKET_OR_QUOTE.search(scan.text, scan.position):
            scan.position = found.end()
            if found[0] == '"':
                scan.match(_INNER_STRING, "a closing quote")
            elif (depth := depth + (1 if found[0] in "([{" else -1)) == 0:
                return scan.text[start : scan.position]
        raise scan.fail("a closing bracket")

    def _options(self) -> str:
        """All that is left of a call's arguments, none of which is an expression."""
        text = self._bracketed(depth=1)[:-1]
        if 'col("' in text:
            raise self._scan.fail("options")
        return text

    def _arguments(self) -> list[Expr]:
        args = self.exprs() if self._scan.sees("[") else []
        self._scan.take(")")
        return args

    def _function(self, name: str, first: Expr) -> Call:
        scan = self._scan
        options: tuple[str, ...] = ()
        # A few names end in brackets of their own, as in `ext.storage()()`.
        if not scan.takes(")(") and not scan.sees((")", "[")):
            options = (self._options(),)
            if not scan.takes("("):
                return Call(canonical(name), [first], options)
        # The text leaves out most options: `round(2)` is printed as `round()`.
        return Call(canonical(name), [first, *self._arguments()], options, hidden="")

    def _with_expression(self, name: str, first: Expr) -> Call:
        _, argument = self.expression(")")
        options = self._options()
        return Call(canonical(name), [first, argument], (options.strip(", "),) if options else ())

    def _cast(self, name: str, first: Expr) -> Call:
        text = self._options()
        dtype = getattr(pl, text, None) if text.isalnum() else None
        if text.startswith("Struct("):
            dtype = pl.Struct(dict.fromkeys(_member_names(text), pl.Unknown))
        is_plain = isinstance(dtype, pl.Struct) or (
            isinstance(dtype, type) and issubclass(dtype, pl.DataType)
        )
        return Call("cast", [first], (dtype if is_plain else text, name == "strict_cast", text))

    def _over(self, name: str, first: Expr) -> Call:
        scan = self._scan
        scan.takes("partition_by: ")
        keys = self.exprs()
        order = [self.expression(")")[1]] if scan.takes(", order_by: ") else []
        scan.take(")")
        return Call("over", [first, *keys, *order], (None, len(keys)))

    def _rolling(self, name: str, first: Expr) -> Call:
        self._scan.take("by='")
        _, index = self._closed("'")
        return Call("rolling", [first, index], (self._options(),))

    def _sort_by(self, name: str, first: Expr) -> Call:
        self._scan.take("by=")
        return Call("sort_by", [first, *self.exprs()], (self._options(),))

    def _slice(self, name: str, first: Expr) -> Call:
        self._scan.take("offset=")
        _, offset = self._closed(", length=")
        return Call("slice", [first, offset, self._closed()[1]])

    def _struct(self, name: str, first: Expr) -> Call:
        members = self.outputs() if self._scan.sees("[") else []
        self._scan.take(")")
        names = tuple(name for name, _ in members)
        return Call(canonical(name), [first, *[expr for _, expr in members]], names)

    def _running_fold(self, name: str, first: Expr) -> Call:
        call = self._struct(name, first)
        call.hidden = ""
        return call

    def _member_list(self, name: str, first: Expr) -> Call:
        if not self._scan.sees("["):
            return self._function(name, first)
        names = quoted_names(self._scan.match(_MEMBER, "the members' names")[1])
        return Call(canonical(name), [first], (names,))

    def _member(self, name: str, first: Expr) -> Call:
        return Call("struct.field", [first], (self._scan.match(_MEMBER, "a member's name")[1],))


_INNER_STRING = re.compile(r'.{0,10000}?"(?=[,\]})]|: )', re.DOTALL)
_MEMBER = re.compile(r"(.{0,10000}?)\)\(\)", re.DOTALL)
_METHODS: dict[str, Callable[[ExpressionParser, str, Expr], Call]] = {
    **dict.fromkeys(["cast", "strict_cast"], ExpressionParser._cast),
    **dict.fromkeys(["as_struct", "struct.with_fields", "struct.eval"], ExpressionParser._struct),
    **dict.fromkeys(
        ["filter", "get", "gather", "cumulative_eval", "list.eval", "list.agg", "array.eval", "array.agg"],
        ExpressionParser._with_expression,
    ),
    **dict.fromkeys(
        ["struct.rename_fields", "struct.drop_fields", "struct.drop"], ExpressionParser._member_list
    ),
    **dict.fromkeys(["cum_fold", "cum_reduce"], ExpressionParser._running_fold),
    "over": ExpressionParser._over,
    "rolling": ExpressionParser._rolling,
    "slice": ExpressionParser._slice,
    "sort_by": ExpressionParser._sort_by,
    "struct.field_by_name": ExpressionParser._member,
}


def quoted_names(text: str) -> list[str]:
    """The names in a list that Rust has printed with escapes: `["a", "b\\"c"]`."""
    return [_unescaped(name) for name in _QUOTED.findall(text)]


def _unescaped(name: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[1]:
            return chr(min(int(escape[1], 16), 0x10FFFF))
        return {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}.get(escape[2], escape[2])

    return re.sub(r"\\(?:u\{([0-9a-f]{1,6})\}|(.))", character, name)


def _member_names(text: str) -> list[str]:
    """The outermost members of `Struct({'a': Int64, 'b': Struct({'c': String})})`."""
    names, depth = [], 0
    for found in _MEMBER_OF_TYPE.finditer(text):
        if found[1] is None:
            depth += 1 if found[2] else -1
        elif depth == 2:
            names.append(found[1])
    return names
