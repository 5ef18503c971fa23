"""The names of columns, and how they are compared."""


class Cased(str):
    """A column's name whose letter case counts, as `"Total"` does in Postgres."""

    __slots__ = ()


class Implied(str):
    """The name that Postgres gives an unnamed column, such as `count`.

    A query can use it; a dataset does not.
    """

    __slots__ = ()


def key_of(name: str) -> str:
    """What is compared when `name` is looked up; see `Part.key`."""
    return '"' + name if type(name) is Cased else name.lower()
