"""Format 3: learnt state under typed keys, and a column for each thing that a cursor has seen."""

import json

import numpy as np
import safetensors.numpy
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_KEY = ("type", "product", "model", "owner")
# A document's name began with one of these words: its type now, and what followed the word.
_NAMES = {
    "model": ("model", "product", "model", "owner"),
    **{word: (word, "product", "owner") for word in ("training", "profile", "backtest", "settled")},
    **{word: (word, "owner") for word in ("retention", "unpruned", "feedback")},
    "standing": ("totals", "owner"),
    "quality": ("faults", "owner"),
    "ingest": ("ingested",),
}
# The whole header of these was one dictionary, which is now this field.
_WRAPPED = {"faults": "counts", "ingested": "through"}


def upgrade() -> None:
    _documents_to_state()
    op.execute("ALTER TABLE open_forecasts RENAME COLUMN basis TO figures")
    for name in ("fingerprint", "backfills", "batches"):
        op.execute(f"ALTER TABLE cursors ADD COLUMN {name} BIGINT NOT NULL DEFAULT 0")
    # For the other tasks it was a sum that cannot be taken apart, so each runs once more.
    op.execute(
        "UPDATE cursors SET batches = seen WHERE seen IS NOT NULL "
        "AND (substr(task, 1, 9) = 'forecast/' OR substr(task, 1, 8) = 'correct/')"
    )
    op.execute("ALTER TABLE cursors DROP COLUMN seen")


def _documents_to_state() -> None:
    state = op.create_table(
        "state",
        *(sa.Column(n, sa.Text, primary_key=True) for n in ("owner", "type", "product", "model")),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("task", sa.Text),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    connection = op.get_bind()
    one = sa.text("SELECT version, task, body FROM documents WHERE name = :name")
    for name in connection.scalars(sa.text("SELECT name FROM documents")).all():
        type_, *parts = _NAMES[name.partition("/")[0]]
        # An owner's name comes last, and may hold a slash itself.
        key = dict(zip(parts, name.split("/", len(parts))[1:], strict=True))
        row = connection.execute(one, {"name": name}).one()._asdict()
        if type_ in _WRAPPED:
            row["body"] = _wrapped(_WRAPPED[type_], bytes(row["body"]))
        connection.execute(state.insert(), dict.fromkeys(_KEY, "") | key | row | {"type": type_})
    op.drop_table("documents")


def _wrapped(field: str, body: bytes) -> bytes:
    header = {field: json.loads(safetensors.numpy.load(body)["__header__"].tobytes())}
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    return safetensors.numpy.save({"__header__": text})
