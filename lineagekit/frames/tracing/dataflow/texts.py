"""A path or a name as the code puts it together, so that only the parts that vary are hidden."""

import ast
import os
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, product
from pathlib import PurePath

from lineagekit.frames.tracing.dataflow.ambient import DATA, TEMPORARY
from lineagekit.frames.tracing.dataflow.contexts import Context, Ref
from lineagekit.frames.tracing.dataflow.findings import Findings
from lineagekit.frames.tracing.dataflow.parts import WHOLE
from lineagekit.frames.tracing.dataflow.syntax import arguments_of, expressions_in, last_name
from lineagekit.frames.tracing.dataflow.walk import Question, Walk
from lineagekit.model.wording import words

Pattern = tuple[str | Findings, ...]
"""What the code spells out, and between that where each other part comes from."""

_MOST_PATTERNS = 16
_DEEPEST = 12
_JOINS_PATHS = words("Path PurePath PurePosixPath abspath fspath normpath realpath str")
_SAME_PATH = words("absolute as_posix expanduser open resolve")
_FORMAT_FIELD = re.compile(r"\{[^{}]*\}|%[-\d.]*[sdrf]")


def with_labels(text: str, operands: Sequence[Ref], new_walk: Callable[[], Walk]) -> str:
    """`text` is the value of one of `operands`."""
    patterns = _Patterns(new_walk)
    found = [pattern for operand in operands for pattern in patterns.of(*operand, 0)]
    found += [quoted for pattern in found for quoted in _quoted_in(pattern)]
    for pattern in sorted(found, key=lambda pattern: -sum(len(p) for p in pattern if isinstance(p, str))):
        # A part is taken to be empty only if nothing else fits, or its neighbour would take its text.
        matches = (re.fullmatch(_regex(pattern, repeat), text, re.DOTALL) for repeat in "+*")
        if match := next(filter(None, matches), None):
            holes = [piece for piece in pattern if isinstance(piece, Findings)]
            for group, hole in reversed(list(enumerate(holes, 1))):
                first, last = match.span(group)
                text = text[:first] + _labelled(match[group], hole) + text[last:]
            return text
    return _labelled(text, patterns.findings(operands))


def _quoted_in(sql: Pattern) -> list[Pattern]:
    """A query names a file between quotes."""
    stretches: list[Pattern] = [()]
    for piece in sql:
        first, *others = piece.split("'") if isinstance(piece, str) else [piece]
        stretches[-1] += (first,)
        stretches += [(other,) for other in others]
    return [tuple(piece for piece in stretch if piece != "") for stretch in stretches[1::2]]


def _regex(pattern: Pattern, repeat: str) -> str:
    """A path loses its `./` and its doubled slashes on the way, and may gain folders in front."""
    pieces: list[str] = []
    for piece in pattern:
        if isinstance(piece, str):
            names = (piece if pieces else re.sub(r"^\.(/|$)", "", piece)).split("/")
            pieces.append(r"(?:/|^|(?<=/))".join(map(re.escape, names)))
        elif piece.has_data or piece.labels - {TEMPORARY}:
            pieces.append(f"([^/]+|.{repeat}?)")
        else:
            written = [] if piece.ambient else sorted(filter(None, piece.strings), key=lambda s: (-len(s), s))
            pieces.append("(" + "|".join([*map(re.escape, written), f".{repeat}"]) + ")")
    return ("(?:.*/)??" if pattern and isinstance(pattern[0], str) else "") + "".join(pieces)


def _labelled(text: str, found: Findings) -> str:
    """`text`, or the label of what makes it. It keeps a suffix that the code writes out."""
    is_written = any(text in written for written in found.strings)
    suffix = PurePath(text).suffix
    if not any(written.endswith(suffix) for written in found.strings):
        suffix = ""
    if _is_data(text, found, is_written=is_written):
        return DATA + suffix
    if labels := sorted(found.labels - {TEMPORARY}):
        return text if is_written and len(text) > 3 else labels[0] + suffix
    hidden = _without_variables(text, found)
    is_set = any(variable.name in os.environ for variable in found.variables)
    if is_set and hidden == text and not is_written:
        return found.ambient + suffix
    return hidden


def _is_data(text: str, found: Findings, *, is_written: bool) -> bool:
    if found.reads or any(role != "condition" for _, role in found.escapes):
        return True
    is_counted = bool(found.escapes) and text.isdigit()
    return not is_written and (is_counted or found.is_cut_short)


def _without_variables(text: str, found: Findings) -> str:
    for variable in sorted(found.variables):
        if variable.name:
            values = [os.environ.get(variable.name, "")]
        else:
            values = [value for value in os.environ.values() if len(value) > 3]
        for value in sorted(values, key=len, reverse=True):
            if stem := value.rstrip("/"):
                text = text.replace(stem, variable.label)
    return text


class _Patterns:
    def __init__(self, new_walk: Callable[[], Walk]) -> None:
        self._new_walk = new_walk

    def findings(self, refs: Iterable[Ref]) -> Findings:
        walk = self._new_walk()
        for node, context in refs:
            walk.ask(node, context, WHOLE, "value")
        return walk.finish()

    def of(self, node: ast.AST, context: Context, depth: int) -> list[Pattern]:
        """One for each way in which the code may make `node`."""
        if isinstance(node, ast.Constant):
            return [(str(node.value),)]
        if depth > _DEEPEST:
            return [(self.findings([Ref(node, context)]),)]
        if isinstance(node, ast.IfExp | ast.BoolOp | ast.List | ast.Tuple | ast.ListComp):
            options = [node.body, node.orelse] if isinstance(node, ast.IfExp) else expressions_in(node)
            return [pattern for option in options for pattern in self.of(option, context, depth + 1)]
        if (pieces := _pieces(node)) is None:
            return self._followed(node, context, depth)
        choices = [
            [(piece,)] if isinstance(piece, str) else self.of(piece, context, depth + 1) for piece in pieces
        ]
        return [sum(choice, ()) for choice in islice(product(*choices), _MOST_PATTERNS)]

    def _followed(self, node: ast.AST, context: Context, depth: int) -> list[Pattern]:
        """A variable, an attribute or a call that only hands on a text that is put together elsewhere."""
        ends: list[Ref] = []

        def is_an_end(question: Question) -> bool:
            is_text = (
                isinstance(question.node, ast.Constant | ast.BoolOp) or _pieces(question.node) is not None
            )
            if is_end := is_text and question.role == "value" and not question.part:
                ends.append(Ref(question.node, question.context))
            return is_end

        walk = self._new_walk()
        walk.ends_at = is_an_end
        walk.ask(node, context, WHOLE, "value")
        on_the_way = walk.finish()
        is_handed_on = not on_the_way.is_computed and all(
            role == "condition" for _, role in on_the_way.escapes
        )
        if not (ends and is_handed_on):
            return [(self.findings([Ref(node, context)]),)]
        return [pattern for end in ends[:_MOST_PATTERNS] for pattern in self.of(*end, depth + 1)]


def _pieces(node: ast.AST) -> list[str | ast.expr] | None:
    """What `node` puts one after the other, if it is of that kind."""
    match node:
        case ast.JoinedStr(values):
            return [v.value if isinstance(v, ast.FormattedValue) and not v.format_spec else v for v in values]
        case ast.BinOp(left, ast.Add(), right):
            return [left, right]
        case ast.BinOp(left, ast.Div(), right):
            return [left, "/", right]
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), values):
            return _filled(template, getattr(values, "elts", [values]))
        case ast.Call(ast.Attribute(ast.Constant(str(template)), "format")):
            return _filled(template, arguments_of(node))
        case ast.Call(ast.Name("open"), [path, *_]):
            return [path]
        case ast.Call(ast.Attribute(path, "with_suffix"), [suffix]):
            return [path, suffix]
        case ast.Call(ast.Attribute(path, "joinpath"), more):
            return _joined([path, *more])
        case ast.Call(ast.Attribute(module, "join"), paths) if last_name(module) == "path":
            return _joined(paths)
        case ast.Call(_, [_, *_] as paths) if last_name(node) in _JOINS_PATHS:
            return _joined(paths)
        case ast.Call(ast.Attribute(path, method)) if method in _SAME_PATH and last_name(path) != "path":
            return [path]
    return None


def _joined(paths: Sequence[ast.expr]) -> list[str | ast.expr]:
    pieces: list[str | ast.expr] = [piece for path in paths for piece in ("/", path)]
    return pieces[1:]


def _filled(template: str, values: Sequence[ast.expr]) -> list[str | ast.expr] | None:
    first, *texts = _FORMAT_FIELD.split(template)
    if len(texts) != len(values):
        return None
    pieces: list[str | ast.expr] = [piece for pair in zip(values, texts, strict=True) for piece in pair]
    return [first, *pieces]
