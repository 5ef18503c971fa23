"""One end of a cast: a column, or a whole schema as a struct."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from lineagekit.model.types import ANY, DataType
from lineagekit.types.errors import CastError


class _Metadata(dict[str, Any]):
    """Read-only, and unlike `MappingProxyType` it can be pickled."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("a field's metadata cannot be changed; make a new field")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return _Metadata, (dict(self),)


@dataclass(frozen=True)
class Field:
    """A name and a type. `field()` makes one from any library's type. A schema is a struct field."""

    name: str
    dtype: DataType = ANY
    nullable: bool = True
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    default: Any = field(default=None, hash=False)
    fields: tuple["Field", ...] = ()
    """A struct's members."""
    _arrow_type: Any = field(default=None, compare=False)
    """The type as Arrow gave it, which tells `string` from `large_string`."""
    item: "Field | None" = None
    """A list's element or a map's entry, where it has more than a type."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "metadata", _Metadata(self.metadata))
        if not self.fields:
            members = tuple(
                Field(*member) for member in zip(self.dtype.names, self.dtype.items, strict=False)
            )
            object.__setattr__(self, "fields", members)
        if len(set(self.names)) < len(self.names):
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise CastError(f"two columns are named {twice!r}; rename one of them")

    def __repr__(self) -> str:
        given = {
            "nullable": None if self.nullable else False,
            "metadata": self.metadata or None,
            "default": self.default,
        }
        extras = "".join(f", {name}={value!r}" for name, value in given.items() if value is not None)
        return f"field({self.name!r}, {str(self.dtype)!r}{extras})"

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.fields]

    def to_schema(self) -> "Field":
        """Itself if it is a struct, else the schema with this one column."""
        return self if self.dtype.family == "struct" else schema_with([self])


def parts_of(field: Field) -> tuple[Field, ...]:
    return (field.item,) if field.item else field.fields


def with_item(field: Field, item: Field) -> Field:
    """A list or a map with `item` inside. A plain one is left out, so that equal types are equal fields."""
    return field if _is_plain(item) else replace(field, item=item)


def _is_plain(field: Field) -> bool:
    is_bare = field.nullable and field.default is None and not field.metadata
    return is_bare and all(map(_is_plain, parts_of(field)))


def schema_with(members: Iterable[Field], like: Field | None = None) -> Field:
    """A struct of `members`, otherwise the same as `like`."""
    members = tuple(members)
    dtype = DataType("struct", items=tuple(m.dtype for m in members), names=tuple(m.name for m in members))
    like = like or Field("")
    kept = like._arrow_type if like.dtype == dtype else None
    return replace(like, dtype=dtype, fields=members, _arrow_type=kept)
