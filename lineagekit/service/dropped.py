"""The tables that one project stopped writing while another read them.

Without this, such a table would look like any other source of the project that reads it.
"""

from collections.abc import Iterable

from sqlalchemy import bindparam, delete, insert, select

from lineagekit.analysis.diff.sides import is_defined
from lineagekit.model.merge.join import Joined
from lineagekit.service.database import Database
from lineagekit.service.quality.ledger import id_of
from lineagekit.service.tables import dropped


class Dropped:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, joined: Joined, project: str, lost: Iterable[str]) -> None:
        """`lost` are the datasets that `project` writes in `joined`, and is about to stop writing."""
        names = joined.names.get(project, {})
        members = (member for own in lost if own in names for member in joined.members[names[own]])
        # They are known by each reader's own name, which outlasts the writer's.
        ids = {id_of(reader, read.name) for reader, read in members if reader != project}
        if rows := [{"id": id_, "writer": project} for id_ in ids]:
            with self._database.writing() as connection:
                connection.execute(delete(dropped).where(dropped.c.id == bindparam("id")), rows)
                connection.execute(insert(dropped), rows)

    def among(self, joined: Joined) -> dict[str, str]:
        """For each such dataset that still has no writer, the project that wrote it."""
        with self._database.reading() as connection:
            writers = {row.id: row.writer for row in connection.execute(select(dropped))}
        return {
            name: writer
            for name, members in (joined.members.items() if writers else ())
            if not joined.writers(name)
            for reader, dataset in members
            if (writer := writers.get(id_of(reader, dataset.name)))
            and writer in joined.documents
            # A project that still defines it has only left the writing to something else.
            and not any(project == writer and is_defined(own) for project, own in members)
        }
