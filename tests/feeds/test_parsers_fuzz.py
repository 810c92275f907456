"""Mangled times, numbers, headers and files each give a value or a clear error.

The long form: pytest tests/feeds/test_parsers_fuzz.py -s -n 0 --fuzz-seconds 600
"""

import random
import time
from itertools import count

from tests.feeds.draft.drafting import CASES, read_by
from winnow.feeds.draft.settings import draft_settings
from winnow.feeds.formats.headers import find_header
from winnow.feeds.mapping.dates import Dates
from winnow.feeds.mapping.numbers import Numbers
from winnow.schemas.errors import UserError

FILES = [p for p in sorted(CASES.glob("*/*")) if p.suffix in (".csv", ".json")]
TEXTS = {path: path.read_text(encoding="utf-8") for path in FILES}
TIMES = [
    "2024-03-31T02:30:00.5+01:00", "26/10/2025 02:45:00 (CEST) - 26/10/2025 02:00:00 (CET)",
    "Jan 1, 2024 12:00 AM", "2021年6月", "2004.10", "1-Jun-21", "2021060100", "13 06 2024 24:00",
    "2024-06-13 13:00-13:15", "01JAN2019:00:00:00", "44501.5", "1718236800",
]  # fmt: skip
NUMBERS = ["1,234.5", "1.234,5", "(12)", "−3", "1e5", "1’000", "€ 5", "5-", "n/e", "１２"]
PIECES = [
    *"0123456789" * 2, *"-+:./,;\t \n\"'()[]#*_~TZe年月²٣\0é", "", "", "00", "99", "9" * 30, " - ",
    "24:00", "DST", "(UTC)", "UTC+99", "1e999", "nan", "2023年", "height", "WTG01", "{", "}",
    "null", "series", "Price", "wind_speed_10m", "time", "\n\n",
]  # fmt: skip
PYTHONS_OWN_WORDS = (
    "invalid literal", "could not convert", "zero-size", "empty sequence", "iterable argument",
    "values to unpack", "cannot convert", "broadcast", "not in list", "zip()", "Exceeds the limit",
)  # fmt: skip


def mangled(chance, text, changes):
    for _ in range(chance.randrange(changes + 1)):
        # The start of a file decides the most.
        at = chance.randrange(min(len(text), chance.choice([60, 300, 10**6])) + 1)
        text = text[:at] + chance.choice(PIECES) + text[at + chance.choice([0, 0, 1, 1, 3, 20]) :]
    return text


def value_or_clear_error(parse, given):
    try:
        parse(given)
    except (ValueError, UserError) as error:
        assert type(error) in (ValueError, UserError), given
        assert not any(words in str(error) for words in PYTHONS_OWN_WORDS), given
        return False
    return True


def cells(chance):
    times = [mangled(chance, chance.choice(TIMES), 3) for _ in range(20)]
    form = chance.choice([None] * 6 + ["excel", "epoch_s", "%d.%m.%Y %H:%M"])
    dates = Dates(form, chance.choice([None, "dmy", "ymd"]), times.__iter__)
    numbers = [mangled(chance, chance.choice(NUMBERS), 3) for _ in range(20)]
    reader = Numbers(chance.choice([None, ".", ","]), chance.choice(",;"), numbers.__iter__)
    yield from ((dates.read, one) for one in times)
    yield from ((reader.read, one) for one in numbers)
    lines = mangled(chance, TEXTS[chance.choice(FILES)][:600], 8).splitlines()
    if head := [(n, line.split(",")) for n, line in enumerate(lines, 1) if line.strip(", \t")]:
        yield find_header, head


def test_each_input_gives_a_value_or_a_clear_error(tmp_path, request):
    seconds, seed = map(request.config.getoption, ("--fuzz-seconds", "--chaos-seed"))
    chance, began, outcomes = random.Random(seed), time.monotonic(), []

    def draft_and_read(text):
        (saved := tmp_path / f"a{path.suffix}").write_text(text, encoding="utf-8")
        beside = [path.with_name("scada.csv")] * (
            path.stem == "weather" and "meter" not in str(path)
        )
        config = tmp_path / "winnow.toml"
        config.write_text(draft_settings([*beside, saved], tmp_path, "Europe/Berlin"), "utf-8")
        read_by(config)

    for files in count(1):
        outcomes += [value_or_clear_error(*pair) for _ in range(5) for pair in cells(chance)]
        path = chance.choice(FILES)
        lines = TEXTS[path].splitlines(keepends=True)[: chance.choice([2, 3, 12, 99, 99])]
        outcomes.append(value_or_clear_error(draft_and_read, mangled(chance, "".join(lines), 5)))
        if files >= 150 and time.monotonic() >= began + seconds:
            break
    print(
        f"{len(outcomes):,} inputs, of which {files:,} whole files; {sum(outcomes):,} had a value"
    )
    assert len(outcomes) / 5 < sum(outcomes) < len(outcomes)
