"""What the functions that a script or its project defines return."""

from collections.abc import Mapping

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Value
from lineagekit.model.diagnostics import Location
from lineagekit.sql import diagnostics
from lineagekit.sql.state.result import Result, RowDraft, any_of

Definitions = dict[str, dict[str, Relation]]
"""Results by the last part of a function's name, then by its whole name and number of parameters."""


class Functions:
    def __init__(self, builder: GraphBuilder) -> None:
        self._builder = builder
        self._private: Definitions = {}

    def define(self, name: str, parameters: int, result: Result, *, is_temporary: bool) -> None:
        short_name, signature = name.lower().rpartition(".")[2], f"{name.lower()}/{parameters}"
        returned = Relation(result.columns, result.rows)
        if is_temporary:
            self._private.setdefault(short_name, {})[signature] = returned
        else:
            self._builder.define_function(short_name, signature, returned)

    @property
    def has_any(self) -> bool:
        return bool(self._private) or self._builder.may_know_functions

    def takes_bare_call(self, name: str, arguments: int) -> bool:
        """Whether one with that many parameters is in the schema where a name with none is looked for."""
        return any(
            key.endswith(f"/{arguments}") and (_may_be_in(key, "public") or _may_be_in(key, "main"))
            for key in self._overloads(name)
        )

    def knows(self, name: str) -> bool:
        return bool(self._overloads(name))

    def result(self, written: str, arguments: int, at: Location) -> Result | None:
        """What a call gives. `written` is the function's name, after its schema if the call names one."""
        *_, qualifier, name = "", *written.lower().split(".")
        known = self._overloads(name)
        fitting = [key for key in sorted(known) if not qualifier or _may_be_in(key, qualifier)]
        fitting = [key for key in fitting if key.endswith(f"/{arguments}")] or fitting
        results = [Result(list(known[key].columns), known[key].rows) for key in fitting]
        return _any_of(results, name, at) if len(results) > 1 else next(iter(results), None)

    def _overloads(self, name: str) -> Mapping[str, Relation]:
        return self._private.get(name) or self._builder.overloads(name)


def _may_be_in(key: str, schema: str) -> bool:
    return key.split(".")[-2:-1] in ([], [schema])


def _any_of(results: list[Result], name: str, at: Location) -> Result:
    doubt = diagnostics.ambiguous_function(name, at)
    rows = RowDraft()
    values: dict[str, list[Value]] = {}
    for result in results:
        rows.add(result.rows)
        for label, value in result.columns:
            values.setdefault(label if len(result.columns) > 1 else results[0].columns[0][0], []).append(
                value
            )
    rows.doubts |= {doubt}
    return Result([(label, any_of(candidates, doubt)) for label, candidates in values.items()], rows.finish())
