"""Projects and their versions, runs, tokens and sessions."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    state = op.create_table("lineagekit_state", sa.Column("revision", sa.BigInteger, nullable=False))
    op.bulk_insert(state, [{"revision": 0}])
    op.create_table(
        "lineagekit_projects",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("pushed_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "lineagekit_versions",
        sa.Column("project", sa.String, sa.ForeignKey("lineagekit_projects.name"), primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("pushed_at", sa.DateTime, nullable=False),
        sa.Column("datasets", sa.Integer, nullable=False),
        sa.Column("document", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("project", "digest", name="lineagekit_versions_once"),
    )
    op.create_table(
        "lineagekit_runs",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("project", sa.String, nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("checks", sa.Integer, nullable=False),
        sa.Column("run", sa.LargeBinary, nullable=False),
        sa.Index("lineagekit_runs_of_project", "project", "started_at"),
        sa.Index("lineagekit_runs_in_time", "started_at"),
    )
    op.create_table(
        "lineagekit_tokens",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("scopes", sa.String, nullable=False),
        sa.Column("project", sa.String),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("revoked", sa.Boolean, nullable=False),
        sa.UniqueConstraint("digest", name="lineagekit_tokens_once"),
    )
    op.create_table(
        "lineagekit_sessions",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("token", sa.String, sa.ForeignKey("lineagekit_tokens.id"), nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
    )
