"""The sizes past which input is refused. docs/feeds.md states them."""

MESSAGE_BYTES = 15 << 20
ARRAY_ITEMS = 250_000
LINE_CHARACTERS = MESSAGE_BYTES
FILE_BYTES = 1 << 30
WORKBOOK_BYTES = 128 << 20
"""Also that of a JSON file which is one document, since both are held in memory whole."""
MOST_UNPACKED = 50
"""Past WORKBOOK_BYTES, a workbook may unpack to this many times its size, up to FILE_BYTES."""
# JSON may spell a character in six bytes, and a dead letter must fit a 16 MiB record.
RAW_CHARACTERS = 2 << 20
KEPT_BYTES = 512 << 10
"""A dead letter keeps the very bytes of a record up to this size."""
VALUE_NAMES = 500
SPARE_PART_NAMES = 100
"""A series may have this many names of parts, and twice its `parts`, for turbines renamed."""
