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
)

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
    # The revision up to which its facts are in blocks, and how many have been written since.
    *(Column(name, BigInteger, nullable=False, server_default="0") for name in ("packed", "loose")),
    UniqueConstraint("topic", "name", name="one_stream"),
)

facts = Table(
    "facts",
    metadata,
    Column("stream", _Id, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("available_at", BigInteger, primary_key=True),
    Column("issued_at", BigInteger, primary_key=True),
    Column("part", Text, primary_key=True),
    # A checksum of the fields' names, so that a message with other fields replaces nothing.
    Column("shape", BigInteger, primary_key=True),
    Column("sent_ms", BigInteger, nullable=False),
    Column("position", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("body", Text, nullable=False),
    # When the same was last sent again.
    Column("repeated_ms", BigInteger),
    Index("facts_by_availability", "stream", "available_at"),
    Index("facts_by_revision", "stream", "revision"),
    sqlite_with_rowid=False,
)

# A copy of the facts that is quick to read. See blocks.py.
blocks = Table(
    "blocks",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("first", BigInteger, primary_key=True),
    Column("size", BigInteger, nullable=False),
    # The names of its facts' fields, as a JSON list.
    Column("fields", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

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
