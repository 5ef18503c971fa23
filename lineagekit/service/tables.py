"""The tables, as the newest migration leaves them. Times are UTC."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    TypeDecorator,
    UniqueConstraint,
)


class Instant(TypeDecorator[datetime]):
    """SQLite keeps no time zone, so neither database is given one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()

# One row. It counts the changes to the current documents, so that an instance knows when to join them again,
# and those to the states of checks, so that it knows when to draw the explorer again.
state = Table(
    "lineagekit_state",
    metadata,
    Column("revision", BigInteger, nullable=False),
    Column("marks", BigInteger, nullable=False, server_default="0"),
)

projects = Table(
    "lineagekit_projects",
    metadata,
    Column("name", String, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("pushed_at", Instant, nullable=False),
)

versions = Table(
    "lineagekit_versions",
    metadata,
    Column("project", String, ForeignKey(projects.c.name), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("digest", String, nullable=False),
    Column("pushed_at", Instant, nullable=False),
    Column("datasets", Integer, nullable=False),
    Column("document", LargeBinary, nullable=False),
    UniqueConstraint("project", "digest", name="lineagekit_versions_once"),
)

runs = Table(
    "lineagekit_runs",
    metadata,
    Column("id", String, primary_key=True),
    Column("project", String, nullable=False),
    Column("started_at", Instant, nullable=False),
    Column("checks", Integer, nullable=False),
    Column("run", LargeBinary, nullable=False),
    Index("lineagekit_runs_of_project", "project", "started_at"),
    Index("lineagekit_runs_in_time", "started_at"),
)

# A row for each run, small enough to sum over any window.
tallies = Table(
    "lineagekit_tallies",
    metadata,
    Column("run", String, ForeignKey(runs.c.id), primary_key=True),
    Column("project", String, nullable=False),
    Column("started_at", Instant, nullable=False),
    Column("extent", String, nullable=False),
    Column("ok", Boolean, nullable=False),
    Column("has_errors", Boolean, nullable=False),
    Column("passed", Integer, nullable=False),
    Column("failed", Integer, nullable=False),
    Column("not_run", Integer, nullable=False),
    Index("lineagekit_tallies_of_project", "project", "started_at"),
    Index("lineagekit_tallies_of_extent", "project", "extent", "started_at"),
)

checks = Table(
    "lineagekit_checks",
    metadata,
    Column("id", String, primary_key=True),
    Column("project", String, nullable=False),
    Column("entry", LargeBinary, nullable=False),
    Index("lineagekit_checks_of_project", "project"),
)

# A row for each check in each run.
outcomes = Table(
    "lineagekit_outcomes",
    metadata,
    Column("check_id", String, primary_key=True),
    Column("started_at", Instant, primary_key=True),
    Column("run", String, primary_key=True),
    Column("state", String, nullable=False),
    Column("tone", String, nullable=False),
    sqlite_with_rowid=False,
)

dropped = Table(
    "lineagekit_dropped",
    metadata,
    Column("id", String, primary_key=True),
    Column("writer", String, nullable=False),
)

tokens = Table(
    "lineagekit_tokens",
    metadata,
    Column("id", String, primary_key=True),
    Column("digest", String, nullable=False),
    Column("name", String, nullable=False),
    Column("scopes", String, nullable=False),
    Column("project", String),
    Column("created_at", Instant, nullable=False),
    Column("revoked", Boolean, nullable=False),
    UniqueConstraint("digest", name="lineagekit_tokens_once"),
)

sessions = Table(
    "lineagekit_sessions",
    metadata,
    Column("digest", String, primary_key=True),
    Column("token", String, ForeignKey(tokens.c.id), nullable=False),
    Column("expires_at", Instant, nullable=False),
)
