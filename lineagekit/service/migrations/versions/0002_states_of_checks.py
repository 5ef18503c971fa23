"""What is kept of each run to give states and rates, and the tables that a project stopped writing.

The runs that are there already are entered when the service next starts, as `Runs.catch_up` does it.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("lineagekit_state", sa.Column("marks", sa.BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "lineagekit_tallies",
        sa.Column("run", sa.String, sa.ForeignKey("lineagekit_runs.id"), primary_key=True),
        sa.Column("project", sa.String, nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("extent", sa.String, nullable=False),
        sa.Column("ok", sa.Boolean, nullable=False),
        sa.Column("has_errors", sa.Boolean, nullable=False),
        sa.Column("passed", sa.Integer, nullable=False),
        sa.Column("failed", sa.Integer, nullable=False),
        sa.Column("not_run", sa.Integer, nullable=False),
        sa.Index("lineagekit_tallies_of_project", "project", "started_at"),
        sa.Index("lineagekit_tallies_of_extent", "project", "extent", "started_at"),
    )
    op.create_table(
        "lineagekit_checks",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("project", sa.String, nullable=False),
        sa.Column("entry", sa.LargeBinary, nullable=False),
        sa.Index("lineagekit_checks_of_project", "project"),
    )
    op.create_table(
        "lineagekit_outcomes",
        sa.Column("check_id", sa.String, primary_key=True),
        sa.Column("started_at", sa.DateTime, primary_key=True),
        sa.Column("run", sa.String, primary_key=True),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("tone", sa.String, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "lineagekit_dropped",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("writer", sa.String, nullable=False),
    )
