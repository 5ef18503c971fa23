"""How much of its project a push has seen, and so what it may take to be gone."""

from typing import NamedTuple

from lineagekit.analysis.unread import Unread
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.lineage.claims import recorded_ends


class Sight(NamedTuple):
    unread: Unread
    may_be_a_part: bool


def sight_of(draft: Draft, placed: Placed, unread: Unread, *, prune: bool) -> Sight:
    """A push of some files lacks the writers of tables that were pushed before. One that prunes is whole."""
    written = {entity.ref[:2] for dataset, entity in placed if not dataset.is_source}
    earlier = {ends.target[:2] for ends in recorded_ends(draft.record) if ends.target.type != "dashboard"}
    return Sight(unread, may_be_a_part=not prune and not earlier <= written)
