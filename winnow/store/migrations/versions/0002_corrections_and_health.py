"""Format 2: 64-bit stream ids, repeats, withdrawals, an outbox by topic, and workers' health."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    if op.get_bind().engine.name == "postgresql":  # SQLite's integers have 64 bits already.
        op.execute("ALTER TABLE streams ALTER COLUMN id TYPE bigint")
        op.execute("ALTER SEQUENCE streams_id_seq AS bigint")
        op.execute("ALTER TABLE facts ALTER COLUMN stream TYPE bigint")
    op.execute("ALTER TABLE streams ADD COLUMN withdrawn_at BIGINT")
    op.execute("ALTER TABLE facts ADD COLUMN repeated_ms BIGINT")
    numbers = ("stream", "first", "end", "issued_at", "part", "available_at", "sent_ms", "position")
    op.create_table(
        "withdrawals", *(sa.Column(name, sa.BigInteger, primary_key=True) for name in numbers)
    )
    op.drop_index("outbox", "messages")
    op.create_index("outbox", "messages", ["sent", "topic", "sequence"])
    op.create_table(
        "workers",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("seen_at", sa.BigInteger, nullable=False),
        sa.Column("troubles", sa.JSON, nullable=False),
    )
