"""An Open Data Contract Standard document as the terms of each of its tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lineagekit.model.names import is_location
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.quality.contracts.odcs.fields import additions, read_fields, stored_name
from lineagekit.quality.contracts.odcs.latency import max_age_of
from lineagekit.quality.contracts.odcs.quality import Check, cannot_run, kept, listed_column
from lineagekit.quality.contracts.odcs.rules import TableRules
from lineagekit.quality.contracts.odcs.servers import dialects_of
from lineagekit.quality.contracts.sections import Section

_POINTER = re.compile(r"(?:(.*)#)?/?schema/([^/]+)/properties/([^/]+)")


@dataclass(frozen=True, slots=True)
class _Table:
    section: Section
    name: str
    namespace: str | None
    rules: TableRules

    @property
    def dataset(self) -> str:
        return f"{self.namespace}.{self.name}" if self.namespace else self.name

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.dataset, self.section.text("name"), self.section.text("id"))


def read_tables(document: Section) -> tuple[ContractTerms, ...]:
    _check_header(document)
    tables = [_read_table(section, document) for section in document.sections("schema")]
    for position, table in enumerate(tables):
        if any(other.name == table.name for other in tables[:position]):
            raise table.section.refusal(f"`{table.name}` is listed twice. Keep one.", "name")
        _add_foreign_keys(table, tables)
    for promise in document.sections("slaProperties") if tables else ():
        is_latency = (promise.text("property") or "").lower() in ("latency", "ly", "freshness")
        add = _add_freshness if is_latency else _list_as_not_run
        add(promise, promise.text("element") or document.text("slaDefaultElement"), tables)
    return tuple(_terms(table, document) for table in tables)


def purpose_of(document: Section) -> str | None:
    if isinstance(document.get("description"), str):
        return document.text("description")
    return document.section("description").text("purpose")


def owner_of(document: Section) -> str | None:
    """The members whose role is `Owner`, less those who have handed it on."""
    is_list = isinstance(document.get("team"), list)
    members = document.sections("team") if is_list else document.section("team").sections("members")
    owners = [member for member in members if (member.text("role") or "").lower() == "owner"]
    current = [owner for owner in owners if "dateOut" not in owner and "replacedByUsername" not in owner]
    names = [owner.text("username") or owner.needed_text("name") for owner in current or owners]
    return ", ".join(names) or None


def _check_header(document: Section) -> None:
    document.refuse_slips(("schema", "slaProperties"))
    standard = document.needed_text("apiVersion")
    if not re.fullmatch(r"v?3\.[012](\.\d+)?", standard):
        raise document.refusal(
            f"lineagekit reads ODCS v3.0 to v3.2, not {standard}. Convert it.", "apiVersion"
        )
    # Version 3.2 made `status` optional.
    for key in ("id", "version") if standard.lstrip("v").startswith("3.2") else ("id", "version", "status"):
        document.needed_text(key)


def _read_table(section: Section, document: Section) -> _Table:
    section.refuse_slips(("properties", "quality", "relationships", "physicalName"))
    additions(section).allow_only(("kind", "strict"))
    name = stored_name(section)
    namespace = None if "." in name or is_location(name) else document.text("domain")
    dialects = dialects_of(document)
    return _Table(section, name, namespace, TableRules(section, read_fields(section, dialects), dialects))


def _terms(table: _Table, document: Section) -> ContractTerms:
    return ContractTerms(
        table.name,
        table.namespace,
        version=document.text("version"),
        description=table.section.text("description") or purpose_of(document),
        owner=owner_of(document),
        tags=tuple(dict.fromkeys([*document.texts("tags"), *table.section.texts("tags")])),
        strict=additions(table.section).flag("strict"),
        fields=tuple(table.rules.fields.values()),
        rules=table.rules.rules,
        file=document.file,
        line=table.section.line(),
        id=table.section.text("id"),
        primary_key=table.rules.primary_key,
        form="odcs",
        schema_rules=table.rules.schema_rules,
    )


def _add_foreign_keys(table: _Table, tables: Sequence[_Table]) -> None:
    for columns, link in _links(table):
        if columns is None or not all(map(_names_a_column, link.texts("to"))):
            reason = cannot_run("it links something other than a table's own columns")
            ends = {end: link.get(end) for end in ("from", "to") if end in link}
            table.rules.add(kept(reason, ends, {"columns": columns} if columns else {}), link)
            continue
        targets = [_referenced(link, text, tables) for text in link.texts("to")]
        if not columns or len(targets) != len(columns) or len({dataset for dataset, _ in targets}) != 1:
            raise link.refusal("`to` must name as many columns as there are in `from`, all of one table.")
        key = {"dataset": targets[0][0], "references": [column for _, column in targets]}
        table.rules.add({"kind": "foreign_key", "columns": columns, **key}, link)


def _links(table: _Table) -> Iterator[tuple[list[str] | None, Section]]:
    for element in table.section.sections("properties"):
        yield from (([stored_name(element)], link) for link in element.sections("relationships"))
    for link in table.section.sections("relationships"):
        if not all(map(_names_a_column, link.texts("from"))):
            yield None, link
            continue
        names = [_split_reference(text)[1] for text in link.texts("from")]
        yield [listed_column(link, "from", name, table.rules.columns) for name in names], link


def _names_a_column(text: str) -> bool:
    """A pointer may lead into a column, or to another part of a contract."""
    path = text.rpartition("#")[2]
    return bool(_POINTER.fullmatch(text)) or "/" not in path or "." in path


def _split_reference(text: str) -> tuple[str, str]:
    if pointer := _POINTER.fullmatch(text):
        return pointer[2], pointer[3]
    table, _, column = text.rpartition("#")[2].rpartition(".")
    return table, column


def _referenced(link: Section, text: str, tables: Sequence[_Table]) -> tuple[str, str]:
    name, column = _split_reference(text)
    if not name:
        raise link.refusal(f"`{text}` names no table. Write it as table.column.", "to")
    for table in tables if not text.partition("#")[2] or text.startswith("#") else ():
        if table.is_called(name):
            return table.dataset, listed_column(link, "to", column, table.rules.columns)
    return name, column


def _add_freshness(promise: Section, elements: str | None, tables: Sequence[_Table]) -> None:
    try:
        check: Check = {"kind": "freshness", "max_age": max_age_of(promise)}
    except ValueError as error:
        said = {key: promise.get(key) for key in ("property", "value", "unit", "element") if key in promise}
        for table in _concerned(elements, tables):
            table.rules.add({**kept(cannot_run(error), said, {}), "name": "freshness"}, promise)
        return
    names = [part.strip() for part in elements.split(",")] if elements else [table.name for table in tables]
    for element in names:
        _add_freshness_of(element, check, promise, tables)


def _add_freshness_of(element: str, check: Check, promise: Section, tables: Sequence[_Table]) -> None:
    """`element` is a table, a table's column, or a column of any table that has it."""
    for table in tables:
        if table.is_called(element):
            table.rules.add(check, promise)
            return
    name, column = _split_reference(element)
    if name:
        holders = [table for table in tables if table.is_called(name)]
    else:
        holders = [table for table in tables if column in table.rules.columns]
    for table in holders:
        stored = table.rules.columns.get(column, column)
        on_column = {**check, "column": stored}
        field = table.rules.fields.get(stored)
        if field and field.timezone:
            on_column["timezone"] = field.timezone
        table.rules.add(on_column, promise)
    if not holders:
        reason = f"Its element `{element}` is in no table of the contract."
        tables[0].rules.add(kept(reason, {**check, "element": element}, {}), promise)


def _list_as_not_run(promise: Section, elements: str | None, tables: Sequence[_Table]) -> None:
    check = {"kind": "text", "reason": "It is a level of service, which the data cannot show."}
    for table in _concerned(elements, tables):
        table.rules.add_further(f"sla({promise.text('property')})", check, promise)


def _concerned(elements: str | None, tables: Sequence[_Table]) -> Sequence[_Table]:
    """The tables that a level of service names, or else all."""
    named = [part.strip() for part in (elements or "").split(",")]
    names = {*named, *(_split_reference(element)[0] for element in named)}
    return [table for table in tables if any(map(table.is_called, names))] or tables
