"""Format 1: facts, offsets, the state of the steps, and the outbox."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "streams",
        _key("id", sa.Integer),
        *_required(sa.Text, "topic", "name"),
        *_required(sa.BigInteger, "revision", "backfills"),
        sa.UniqueConstraint("topic", "name", name="one_stream"),
    )
    op.create_table(
        "facts",
        _key("stream", sa.Integer),
        *(_key(name, sa.BigInteger) for name in ("time", "available_at", "issued_at")),
        _key("part", sa.Text),
        _key("shape", sa.BigInteger),
        *_required(sa.BigInteger, "sent_ms", "position", "revision"),
        *_required(sa.Text, "body"),
        sqlite_with_rowid=False,
    )
    op.create_index("facts_by_availability", "facts", ["stream", "available_at"])
    op.create_index("facts_by_revision", "facts", ["stream", "revision"])
    op.create_table(
        "offsets",
        _key("topic", sa.Text),
        _key("partition", sa.Integer),
        *_required(sa.BigInteger, "next"),
    )
    op.create_table("topics", _key("name", sa.Text), *_required(sa.Text, "identity"))
    op.create_table(
        "cursors",
        _key("task", sa.Text),
        *_required(sa.BigInteger, "done", "version", "leased_until"),
        *_required(sa.JSON, "alerts"),
        sa.Column("seen", sa.BigInteger),
        sa.Column("leased_by", sa.Text),
    )
    op.create_table(
        "clock",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("simulation", sa.JSON),
    )
    op.create_table(
        "documents",
        _key("name", sa.Text),
        *_required(sa.BigInteger, "version"),
        sa.Column("task", sa.Text),
        *_required(sa.LargeBinary, "body"),
    )
    op.create_table(
        "open_forecasts",
        _key("id", sa.Text),
        *_required(sa.Text, "series", "product"),
        *_required(sa.BigInteger, "issued_at", "first_start", "last_start"),
        *_required(sa.LargeBinary, "basis"),
    )
    op.create_index("ix_open_forecasts_series", "open_forecasts", ["series"])
    op.create_table(
        "messages",
        _key("sequence", sa.BigInteger().with_variant(sa.Integer, "sqlite")),
        *_required(sa.Text, "id", "topic"),
        sa.Column("series", sa.Text),
        *_required(sa.Text, "product"),
        *_required(sa.BigInteger, "issued_at"),
        *_required(sa.Boolean, "sent"),
        *_required(sa.Text, "body"),
        sa.UniqueConstraint("id", name="one_message"),
    )
    op.create_index("messages_by_series", "messages", ["topic", "series", "product", "issued_at"])
    op.create_index("outbox", "messages", ["sent", "sequence"])
