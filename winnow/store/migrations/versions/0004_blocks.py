"""Format 4: facts also packed in blocks. All rows start loose, and opening the store packs them."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "blocks",
        *(sa.Column(name, sa.BigInteger, primary_key=True) for name in ("stream", "first")),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("fields", sa.Text, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    if op.get_bind().engine.name == "postgresql":  # Or it would compress each body again.
        op.execute("ALTER TABLE blocks ALTER COLUMN body SET STORAGE EXTERNAL")
    for name in ("packed", "loose"):
        op.execute(f"ALTER TABLE streams ADD COLUMN {name} BIGINT NOT NULL DEFAULT 0")
    op.execute("UPDATE streams SET loose = (SELECT count(*) FROM facts WHERE stream = streams.id)")
