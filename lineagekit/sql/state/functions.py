"""The routines that a script or its project defines, and which of them a call means."""

from collections.abc import Iterator, Sequence

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.redirects import Redirect
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routines import Argument, Call, Parameter, RoutineKind, Summary
from lineagekit.model.build.scopes import routine_root
from lineagekit.sql.state.result import Result

_BY_BARE_NAME = ("public", "main")
"""The schemas in which a name with none is looked for."""

Summaries = dict[str, dict[str, Summary]]
"""By the last part of a routine's name, then by its key."""


class Functions:
    def __init__(self, builder: GraphBuilder, expected: Summaries | None = None) -> None:
        self._builder = builder
        self._private: Summaries = {}
        self._expected = {} if expected is None else expected
        self._own: dict[str, tuple[Summary, bool]] = {}
        """Those that the script has defined, by their roots, and whether each is temporary."""

    def define(self, routine: Summary, *, is_temporary: bool) -> None:
        expected = self._expected.get(routine.short_name, {})
        expected.pop(routine.key, None)
        if not expected:
            self._expected.pop(routine.short_name, None)
        self._own[routine_root(routine.key)] = routine, is_temporary
        if is_temporary:
            self._private.setdefault(routine.short_name, {})[routine.key] = routine
        else:
            self._builder.define_function(routine.short_name, routine.key, routine)

    def stand_in(self, name: str, result: Result) -> None:
        """Make `result` that of a function which only this script can call."""
        returned = Relation(result.columns, result.rows)
        self.define(Summary("function", name.lower(), returned=returned), is_temporary=True)

    def expect(self, routine: Summary) -> None:
        """Note what is known so far of a routine that the script goes on to define."""
        self._expected.setdefault(routine.short_name, {})[routine.key] = routine

    def has(self, routine: Summary) -> bool:
        """Whether some definition of it is known."""
        return any(known.key == routine.key for known in self._overloads(routine.short_name, routine.kind))

    def redirect(self, root: str, old: str, new: str, to: Redirect) -> None:
        if root in self._own:
            routine, is_temporary = self._own[root]
            self.define(routine.redirected(old, new, to), is_temporary=is_temporary)

    @property
    def expects_any(self) -> bool:
        return bool(self._expected)

    def is_own(self, routine: Summary) -> bool:
        return routine_root(routine.key) in self._own

    def is_private(self, routine: Summary) -> bool:
        return routine.short_name in self._private

    def is_expected(self, routine: Summary) -> bool:
        return routine.key in self._expected.get(routine.short_name, ())

    def drop(self, name: str, kind: RoutineKind, signature: str | None) -> list[Summary]:
        """A dropped routine gives way to any other of its name, but a file may still run before the DROP."""
        named = [routine for routine in self._named(Call(name, kind)) if not self.is_expected(routine)]
        dropped = [routine for routine in named if signature in (None, routine.signature)]
        for routine in dropped:
            self.define(routine._replace(is_dropped=True), is_temporary=self.is_private(routine))
        return dropped

    @property
    def has_any(self) -> bool:
        return bool(self._private or self._expected) or self._builder.may_know_functions

    def knows(self, name: str) -> bool:
        return any(self._overloads(name, "function"))

    def takes_bare_call(self, name: str, arguments: int) -> bool:
        """Whether one with that many parameters is in the schema where a name with none is looked for."""
        return any(
            len(_passed(routine)) == arguments
            and (routine.owner or any(_may_be_in(routine, schema) for schema in _BY_BARE_NAME))
            for routine in self._overloads(name, "function")
        )

    def meant_by(self, call: Call) -> list[Summary]:
        """The routines that a call may mean. Types are not compared, so there can be several."""
        self._builder.seek_routine(call.longer_name)
        named = self._named(call)
        named = [routine for routine in named if not routine.is_dropped] or named
        if len(named) < 2:
            return named
        shared = {each.name for routine in named for each in routine.parameters if each.is_shared}
        written = [argument for argument in call.arguments if argument.name not in shared]
        fitting = [routine for routine in named if fits(routine, written)] or named
        return [routine for routine in fitting if len(_passed(routine)) == len(written)] or fitting

    def _named(self, call: Call) -> list[Summary]:
        path, _, name = call.name.rpartition(".")
        routines = list(self._overloads(name, call.kind))
        if qualifier := path.rpartition(".")[2]:
            stated = [routine for routine in routines if routine.qualifier == qualifier]
            return stated or [routine for routine in routines if not routine.qualifier]
        for owner in call.owners:
            if own := [routine for routine in routines if routine.owner == owner]:
                return own
        outside = [routine for routine in routines if not routine.owner]
        # A package whose structure could not be made out may seem to have ended.
        return outside or [each for each in routines if each.kind == "procedure" and self.is_own(each)]

    def _overloads(self, name: str, kind: RoutineKind) -> Iterator[Summary]:
        known = self._private.get(name) or self._builder.overloads(name)
        if expected := self._expected.get(name):
            known = {**known, **expected}
        return (routine for routine in known.values() if routine.kind == kind)


def by_parameter(routine: Summary, arguments: Sequence[Argument]) -> list[tuple[Parameter, Argument]]:
    """Each argument with the parameter that takes it, leaving out those that none takes."""
    passed = _passed(routine)
    by_name = {parameter.name: parameter for parameter in routine.parameters}
    pairs = []
    for position, argument in enumerate(arguments):
        if argument.name:
            if argument.name in by_name:
                pairs.append((by_name[argument.name], argument))
        elif position < len(passed):
            pairs.append((passed[position], argument))
        elif passed and passed[-1].is_variadic:
            pairs.append((passed[-1], argument))
    return pairs


def _passed(routine: Summary) -> list[Parameter]:
    return [parameter for parameter in routine.parameters if parameter.is_passed]


def fits(routine: Summary, arguments: Sequence[Argument]) -> bool:
    pairs = by_parameter(routine, arguments)
    given = {parameter.name for parameter, _ in pairs}
    has_all = all(parameter.is_optional or parameter.name in given for parameter in _passed(routine))
    return has_all and len(pairs) == len(arguments)


def _may_be_in(routine: Summary, schema: str) -> bool:
    return routine.qualifier in ("", schema)
