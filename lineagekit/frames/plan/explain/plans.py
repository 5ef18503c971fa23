"""The parser for the text of `LazyFrame.explain`: our plan nodes from Polars' public view of a plan."""

import re
from collections.abc import Callable, Collection
from typing import Literal, cast, get_args

from lineagekit.frames import diagnostics
from lineagekit.frames.markers import label_of
from lineagekit.frames.plan import nodes
from lineagekit.frames.plan.explain.expressions import ExpressionParser, quoted_names
from lineagekit.frames.plan.explain.scanner import PlanTextError, Scanner
from lineagekit.frames.plan.explain.settings import settings_in
from lineagekit.frames.plan.nodes import Expr, PlanNode
from lineagekit.model.build.relation import JoinType

RESOLVER = "RESOLVER[name: "
"""How the step of `scan_database`, `scan_lance` or a `LazyFrameResolver` starts."""

_MOST_FAULTS = 50
_SOURCE = re.compile(r"^ *(DF \[|\S+ SCAN \[)", re.MULTILINE)
_OPTIMIZED = re.compile(r" \d{1,9}/\d{1,9} COLUMNS$|^ *SELECTION: ", re.MULTILINE)
_HEAD = re.compile(
    r"(?P<scan>\S+ SCAN \[)|(?P<loop>(?:\w+ )?NESTED LOOP JOIN ON )|(?P<join>\w+ JOIN:)"
    r"|(?:SLICED )?(?P<word>DF \[|SELECT |WITH_COLUMNS:|FILTER |SORT BY |SLICE\[|UNIQUE\[|AGGREGATE"
    r"|UNION|HCONCAT|SINK_MULTIPLE|SINK|MERGE SORTED|GATHER\[|EXPLODE \[|UNNEST by:\[|UNPIVOT on: \["
    r"|ROW INDEX name: |CACHE\[|simple π |OPAQUE_PYTHON|hint\.sorted|RECHUNK|EXTERNAL_CONTEXT"
    r"|RESOLVER\[name: )"
)
_IN_MEMORY = re.compile(r"(.{0,10000}?)\]; PROJECT.{0,10000}?/(\d{1,9}) COLUMNS", re.DOTALL)
_SCAN_DETAIL = re.compile(r"\s*(PROJECT|SELECTION:|SLICE:|ROW_INDEX:|ESTIMATED ROWS:|INFO:) ")
_JOIN_DETAIL = re.compile(r"\s*(BUILD SIDE|FUSED PREDICATE): ")
_BRANCH = re.compile(r"\s*PLAN \d+:")
_SORT_OPTIONS = re.compile(r"\[((?:slice|maintain_order|descending|nulls_last): [^\n\"]*?)\] (?=\[)")
_UNPIVOT = re.compile(r"(.*?)\]\[(.*)\], variable_name: (.*), value_name: (.*)")
_PROJECTION = re.compile(r"(\d{1,9})/\d+ \[(.*?)(?:, \.\.\. \d+ other columns?)?\]")
_MORE_FILES = re.compile(r", \.\.\. ([0-9]{1,9}) other sources?$")
_NO_FILES = re.compile(r"|PL_PY_DSET|open-file|\d+ in-mem bytes")


def is_plan(text: str) -> bool:
    """Whether `text` looks like what `explain` prints."""
    return RESOLVER in text or (bool(_SOURCE.search(text)) and " COLUMNS" in text)


def is_optimized(text: str) -> bool:
    return bool(_OPTIMIZED.search(text))


def parse_plan(text: str, names: Collection[str] = ()) -> PlanNode:
    """`names` are columns that are known to exist. A step that cannot be parsed becomes an opaque one."""
    parser = _PlanParser(text, names)
    plan = parser.step()
    parser.scan.skip_space()
    if not parser.scan.is_at_end:
        raise parser.scan.fail("the end of the plan")
    return plan


class _PlanParser:
    def __init__(self, text: str, names: Collection[str]) -> None:
        self.scan = Scanner(text, names)
        self._expressions = ExpressionParser(self.scan)
        self._names = set(names)
        self._caches: dict[str, PlanNode] = {}
        self._steps = self._faults = 0

    def step(self) -> PlanNode:
        scan = self.scan
        scan.skip_space()
        self._steps += 1
        if scan.is_at_end:
            raise scan.fail("another step")
        start, steps = scan.position, self._steps
        try:
            if head := scan.matches(_HEAD):
                return _RULES[head["word"] or str(head.lastgroup)](self, head[0])
        except PlanTextError:
            self._faults += 1
            # Once an input has been read, the fault is not in this step's own line.
            if self._steps > steps or self._faults > _MOST_FAULTS:
                raise
        scan.position = start
        return self._unknown()

    def _unknown(self) -> PlanNode:
        """A step that is not known: its inputs are the steps that are indented below it."""
        scan = self.scan
        indent = scan.column - scan.sees("WITH_COLUMNS")
        name = re.sub(r"[^\w ].*", "", scan.rest_of_line()[:40]).strip()
        inputs: list[PlanNode] = []
        while True:
            end = scan.position
            scan.skip_space()
            if scan.is_at_end or scan.column < indent:
                scan.position = end
                return nodes.Opaque(inputs, diagnostics.unknown_step(name, has_inputs=bool(inputs)))
            if scan.column > indent and _starts_step(scan):
                inputs.append(self.step())
            else:
                scan.rest_of_line()

    def _then(self, token: str) -> None:
        self.scan.skip_space()
        self.scan.take(token)

    def _input(self) -> list[PlanNode]:
        """The one input, which starts on the next line."""
        self.scan.rest_of_line()
        return [self.step()]

    def _outputs(self) -> nodes.Outputs:
        self.scan.skip_space()
        outputs = self._expressions.outputs()
        self._names.update(name for name, _ in outputs)
        return outputs

    def _names_in(self, text: str, quote: str = "") -> list[str]:
        """The names in a list that has no escapes. One that holds a comma is found if it was seen before."""
        inner = text.removeprefix(quote).removesuffix(quote)
        separator = f"{quote}, {quote}"
        pieces, names, start = inner.split(separator) if text else [], [], 0
        while start < len(pieces):
            ends = range(min(len(pieces), start + 8), start + 1, -1)
            end = next((end for end in ends if separator.join(pieces[start:end]) in self._names), start + 1)
            names.append(separator.join(pieces[start:end]))
            start = end
        return names

    def _in_memory(self, head: str) -> PlanNode:
        found = self.scan.match(_IN_MEMORY, "the columns of a frame")
        self.scan.rest_of_line()
        names = self._names_in(found[1].removesuffix(", ..."), '"')
        self._names.update(names)
        return nodes.Source([], dict.fromkeys(names), int(found[2]))

    def _scan_of_files(self, head: str) -> PlanNode:
        scan = self.scan
        listed, more, *_ = *_MORE_FILES.split(scan.rest_of_line().rpartition("]")[0]), "0"
        files = [file for file in listed.split(", ") if not _NO_FILES.fullmatch(file)]
        source = nodes.Source([], {}, format=head.split()[0], files=files, file_count=len(files) + int(more))
        plan: PlanNode = source
        while detail := scan.matches(_SCAN_DETAIL):
            if detail[1] == "SELECTION:":
                plan = nodes.Filter([source], self._expressions.expression("\n")[1])
            _note_detail(source, detail[1], scan.rest_of_line())
        if source.width is None:
            raise scan.fail("the number of columns")
        return plan

    def _resolver(self, head: str) -> PlanNode:
        """Only an optimised plan has steps below it, and filters may have been moved into those."""
        self.scan.position -= len(head)
        source = nodes.Source([], {}, nodes.ANY_WIDTH)
        return nodes.Opaque([source], diagnostics.optimized_plan()) if self._unknown().inputs else source

    def _select(self, head: str) -> PlanNode:
        outputs = self._outputs()
        self.scan.skip_space()
        self.scan.takes("FROM")
        below = self.step()
        match below:
            case nodes.Select([marked], [(name, _)], True) if label := label_of(name):
                source = nodes.Source([], dict.fromkeys(name for name, _ in outputs), marker=label)
                if isinstance(marked, nodes.Source) and not marked.marker:
                    source.added, source.limit = marked.added, marked.limit
                    source.format, source.files = marked.format, marked.files
                return source
        return nodes.Select([below], outputs)

    def _with_columns(self, head: str) -> PlanNode:
        outputs = self._outputs()
        return nodes.Select([self.step()], outputs, keeps_others=True)

    def _projection(self, head: str) -> PlanNode:
        found = _PROJECTION.fullmatch(self.scan.rest_of_line())
        if not found:
            raise self.scan.fail("the columns of a projection")
        return nodes.Project([self.step()], self._names_in(found[2], '"'), int(found[1]))

    def _filter(self, head: str) -> PlanNode:
        _, predicate = self._expressions.expression("\n")
        self._then("FROM")
        return nodes.Filter([self.step()], predicate)

    def _sort(self, head: str) -> PlanNode:
        options = found[1] if (found := self.scan.matches(_SORT_OPTIONS)) else ""
        keys = self._expressions.exprs()
        return nodes.Sort([self.step()], keys, options, settings_in(options))

    def _slice(self, head: str) -> PlanNode:
        options = self.scan.rest_of_line()
        return nodes.Slice([self.step()], options, settings_in(options))

    def _unique(self, head: str) -> PlanNode:
        options, _, subset = self.scan.rest_of_line().partition("] BY ")
        if not re.fullmatch(r"None|Some\(\[.*\]\)", subset):
            raise self.scan.fail("the columns to compare")
        names = None if subset == "None" else quoted_names(subset)
        return nodes.Distinct([self.step()], names, options, settings_in(options))

    def _aggregate(self, head: str) -> PlanNode:
        scan = self.scan
        options = scan.rest_of_line()
        scan.skip_space()
        aggregates = None if scan.takes("MAP_GROUPS") else self._outputs()
        self._then("BY")
        keys = self._outputs()
        self._then("FROM")
        if aggregates is None:
            scan.skip_space()
            scan.takes("FROM")
            keys_only = [key for _, key in keys]
            return nodes.Opaque([self.step()], diagnostics.opaque_function("map_groups"), keys=keys_only)
        over_time: Literal["no", "perhaps"] = "perhaps" if "true" in options or not keys else "no"
        return nodes.GroupBy(
            [self.step()], keys, aggregates, options, over_time, settings=settings_in(options)
        )

    def _join(self, head: str) -> PlanNode:
        scan, word = self.scan, head.split()[0].lower()
        how = {"asof": "left", "nested": "cross"}.get(word, word)
        if how not in get_args(JoinType):
            raise scan.fail("a kind of join")
        predicate = self._expressions.expression(":")[1] if "NESTED" in head else None
        scan.takes(":")
        while detail := scan.matches(_JOIN_DETAIL):
            predicate = self._expressions.expression("\n")[1] if "FUSED" in detail[1] else predicate
            scan.rest_of_line()
        (left_on, left), (right_on, right) = self._side("LEFT"), self._side("RIGHT")
        self._end()
        join = nodes.Join([left, right], cast(JoinType, how), left_on, right_on, predicate=predicate)
        join.is_asof, join.by = word == "asof", None if word == "asof" else ()
        return join

    def _side(self, side: str) -> tuple[list[Expr], PlanNode]:
        self._then(f"{side} PLAN")
        keys = self._expressions.exprs() if self.scan.takes(" ON: ") else []
        self.scan.takes(":")
        return keys, self.step()

    def _end(self) -> None:
        self._then("END ")
        self.scan.rest_of_line()

    def _merge_sorted(self, head: str) -> PlanNode:
        options, _, keys = self.scan.rest_of_line().partition(" ON ")
        keys = keys.removesuffix(":").removeprefix("[").removesuffix("]")
        inputs = [self._side("LEFT")[1], self._side("RIGHT")[1]]
        self._end()
        return nodes.Union(inputs, self._names_in(keys, "'"), settings_in(options))

    def _gather(self, head: str) -> PlanNode:
        settings = settings_in(self.scan.rest_of_line())
        return nodes.Gather([self.step(), self.step()], settings)

    def _branches(self, head: str) -> PlanNode:
        self.scan.rest_of_line()
        inputs = []
        while self.scan.matches(_BRANCH):
            inputs.append(self.step())
        if not inputs:
            raise self.scan.fail("`PLAN 0:`")
        self._end()
        kinds: dict[str, type[PlanNode]] = {"HCONCAT": nodes.SideBySide, "SINK_MULTIPLE": nodes.Sink}
        return kinds.get(head, nodes.Union)(inputs)

    def _with_context(self, head: str) -> PlanNode:
        self.scan.position -= len(head)
        return nodes.SideBySide(self._unknown().inputs)

    def _explode(self, head: str) -> PlanNode:
        names, _, options = self.scan.rest_of_line().rpartition("]")
        settings = {"empty_as_null": True} | settings_in(options)
        return nodes.Explode([self.step()], self._names_in(names), options, settings)

    def _unnest(self, head: str) -> PlanNode:
        line = self.scan.rest_of_line()
        names, given, separator = line.partition("], separator: ")
        inputs = [self.step()]
        members = dict.fromkeys(self._names_in(names if given else line.removesuffix("]")))
        return nodes.Unnest(inputs, members, separator if given else None)

    def _unpivot(self, head: str) -> PlanNode:
        line = self.scan.rest_of_line()
        found = line.count("][") < 10 and line.count(", va") < 10 and _UNPIVOT.fullmatch(line)
        if not found:
            raise self.scan.fail("the columns of an unpivot")
        return nodes.Unpivot(
            [self.step()], self._names_in(found[1]), self._names_in(found[2]), found[3], found[4]
        )

    def _row_index(self, head: str) -> PlanNode:
        name, _, offset = self.scan.rest_of_line().rpartition(", offset: ")
        if not re.fullmatch(r"[0-9]{1,20}", offset):
            raise self.scan.fail("an offset")
        return nodes.RowIndex([self.step()], name, int(offset))

    def _cache(self, head: str) -> PlanNode:
        """Only the first use of a cache shows what is in it."""
        id_ = self.scan.rest_of_line()
        if id_ not in self._caches:
            self._caches[id_] = nodes.Cache([self.step()])
        return self._caches[id_]


def _starts_step(scan: Scanner) -> bool:
    return bool(_HEAD.match(scan.text, scan.position))


def _note_detail(source: nodes.Source, label: str, text: str) -> None:
    if label == "PROJECT" and (width := re.search(r"/([0-9]{1,9}) COLUMNS", text)):
        source.width = int(width[1])
    elif label == "ROW_INDEX:":
        name, _, offset = text.partition(" (offset: ")
        source.added = {f"row index {offset.rstrip(')') or 0}": name}
    elif label == "SLICE:":
        source.limit = text


_RULES: dict[str, Callable[[_PlanParser, str], PlanNode]] = {
    "AGGREGATE": _PlanParser._aggregate,
    "CACHE[": _PlanParser._cache,
    "DF [": _PlanParser._in_memory,
    "EXPLODE [": _PlanParser._explode,
    "EXTERNAL_CONTEXT": _PlanParser._with_context,
    "FILTER ": _PlanParser._filter,
    "GATHER[": _PlanParser._gather,
    "MERGE SORTED": _PlanParser._merge_sorted,
    RESOLVER: _PlanParser._resolver,
    "ROW INDEX name: ": _PlanParser._row_index,
    "SELECT ": _PlanParser._select,
    "SLICE[": _PlanParser._slice,
    "SORT BY ": _PlanParser._sort,
    "UNIQUE[": _PlanParser._unique,
    "UNNEST by:[": _PlanParser._unnest,
    "UNPIVOT on: [": _PlanParser._unpivot,
    "WITH_COLUMNS:": _PlanParser._with_columns,
    "scan": _PlanParser._scan_of_files,
    "simple π ": _PlanParser._projection,
    **dict.fromkeys(["join", "loop"], _PlanParser._join),
    **dict.fromkeys(["HCONCAT", "SINK_MULTIPLE", "UNION"], _PlanParser._branches),
    **dict.fromkeys(["RECHUNK", "hint.sorted"], lambda self, _: PlanNode(self._input())),
    "OPAQUE_PYTHON": lambda self, _: nodes.Opaque(self._input(), diagnostics.opaque_function("map_batches")),
    "SINK": lambda self, _: nodes.Sink(self._input()),
}
