"""The parameters that several routes share, and paging."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Path, Query
from pydantic import BaseModel

from lineagekit.service import limits

Item = TypeVar("Item")

_PROJECT_NAME: dict[str, Any] = {"max_length": limits.PROJECT_CHARACTERS, "pattern": limits.PROJECT_PATTERN}
ProjectInPath = Annotated[str, Path(**_PROJECT_NAME)]
ProjectInQuery = Annotated[str, Query(**_PROJECT_NAME)]
ProjectFilter = Annotated[str | None, Query(**_PROJECT_NAME)]
Limit = Annotated[int, Query(ge=1, le=limits.PAGE_SIZE, description="The most items on a page.")]
Offset = Annotated[int, Query(ge=0, le=limits.LARGEST_NUMBER, description="How many items to skip.")]
DEFAULT_LIMIT = 100


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    next_offset: int | None
    """Null on the last page."""


def page_of(
    items: Sequence[Item], limit: int, offset: int, shown: Callable[[Item], object] = lambda item: item
) -> dict[str, Any]:
    end = offset + limit
    following = end if end < len(items) else None
    return {
        "items": [shown(item) for item in items[offset:end]],
        "total": len(items),
        "next_offset": following,
    }
