"""The tables. A change here needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

ENDLESS = 1 << 62
"""Beyond any time."""

metadata = MetaData()
# SQLite's integers have 64 bits, and only a key of that name numbers itself.
_Id = BigInteger().with_variant(Integer, "sqlite")

streams = Table(
    "streams",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("topic", Text, nullable=False),
    Column("name", Text, nullable=False),
    # How many batches have brought it facts, and how many of those brought old ones.
    Column("revision", BigInteger, nullable=False),
    Column("backfills", BigInteger, nullable=False),
    # When facts of it were last taken back, if ever.
    Column("withdrawn_at", BigInteger),
    # No fact of it is about a later time or run than these, and the last was known at the third.
    *(
        Column(name, BigInteger, nullable=False, server_default=text(str(-ENDLESS)))
        for name in ("last_time", "last_run", "last_known")
    ),
    # How many chunks it has, and how many facts are in them.
    *(Column(name, BigInteger, nullable=False, server_default="0") for name in ("chunks", "loose")),
    UniqueConstraint("topic", "name", name="one_stream"),
)

# A stream's facts, but for its newest. See blocks.py.
blocks = Table(
    "blocks",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("first", BigInteger, primary_key=True),
    Column("size", BigInteger, nullable=False),
    # When the first and the last of its facts became known.
    Column("first_known", BigInteger, nullable=False),
    Column("last_known", BigInteger, nullable=False),
    # The names of its facts' fields, as a JSON list.
    Column("fields", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("blocks_by_arrival", "stream", "last_known", "first_known"),
)

# A stream's newest facts. See chunks.py.
chunks = Table(
    "chunks",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("fields", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

# The names of which facts hold only a checksum.
parts = Table("parts", metadata, Column("name", Text, primary_key=True))

withdrawals = Table(
    "withdrawals",
    metadata,
    *(
        Column(name, BigInteger, primary_key=True)
        for name in (
            "stream", "first", "end", "issued_at", "part", "available_at", "sent_ms", "position",
        )
    ),
)  # fmt: skip

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("seen_at", BigInteger, nullable=False),
    Column("troubles", JSON, nullable=False),
)

offsets = Table(
    "offsets",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("partition", Integer, primary_key=True),
    Column("next", BigInteger, nullable=False),
)

topics = Table(
    "topics",
    metadata,
    Column("name", Text, primary_key=True),
    # Kafka's id of the topic that the offsets were counted in.
    Column("identity", Text, nullable=False),
)

cursors = Table(
    "cursors",
    metadata,
    Column("task", Text, primary_key=True),
    Column("done", BigInteger, nullable=False),
    Column("version", BigInteger, nullable=False),
    *(
        Column(name, BigInteger, nullable=False, server_default="0")
        for name in ("fingerprint", "backfills", "batches")
    ),
    Column("alerts", JSON, nullable=False),
    Column("leased_by", Text),
    Column("leased_until", BigInteger, nullable=False),
)

clock = Table(
    "clock",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("simulation", JSON),
)

state = Table(
    "state",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("owner", "type", "product", "model")),
    Column("version", BigInteger, nullable=False),
    # The task that writes it. What a user decided has none.
    Column("task", Text),
    Column("body", LargeBinary, nullable=False),
)

open_forecasts = Table(
    "open_forecasts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("series", Text, nullable=False, index=True),
    Column("product", Text, nullable=False),
    Column("issued_at", BigInteger, nullable=False),
    Column("first_start", BigInteger, nullable=False),
    Column("last_start", BigInteger, nullable=False),
    Column("figures", LargeBinary, nullable=False),
)

messages = Table(
    "messages",
    metadata,
    Column("sequence", _Id, primary_key=True),
    Column("id", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("series", Text),
    Column("product", Text, nullable=False),
    # For a dead letter, when it was stored: its own time is whatever its producer said.
    Column("issued_at", BigInteger, nullable=False),
    Column("sent", Boolean, nullable=False),
    Column("body", Text, nullable=False),
    UniqueConstraint("id", name="one_message"),
    Index("messages_by_series", "topic", "series", "product", "issued_at"),
    Index("outbox", "sent", "topic", "sequence"),
)
