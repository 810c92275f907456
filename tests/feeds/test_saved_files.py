import pytest

from winnow.schemas.errors import UserError

MAPPING = {"series": "town", "columns": {"start": "Time", "power_mw": "Load MW"}}
A, B = "2021-06-01 00:00", "2021-06-01 00:15"
ROWS = f"{A},1234.5\n{B},987\n"
CLEAN = f"Time,Load MW\n{ROWS}"
EXPECTED = [("2021-06-01T00:00", 1234.5), ("2021-06-01T00:15", 987)]
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "decimal commas": f"sep=;\nTime;Load MW\n{A};1.234,5\n{B};987\n",
    "thousands": f'Time,Load MW\n{A},"1,234.5"\n{B},987\n',
    "thin spaces": f"Time;Load MW\n{A};1\u202f234,5\n{B};987\n",
    "title": f"Load report\nSite,North\nExported,2021-07-01\n\n{CLEAN}",
    "title with years": f"Load in,2019,2020,2021\n\n{CLEAN}",
    "units row": f"Time,Load MW\n(UTC),MW\n{ROWS}",
    "empty rows": f"Time,Load MW\n\n{A},1234.5\n,\n{B},987\n\n,\n",
    "footer": f"{CLEAN}Total,2221.5\n\n2 rows exported\n",
    "header twice": f"Time,Load MW\n{A},1234.5\nTime,Load MW\n{B},987\n",
    "header case": f" TIME ,load_mw\n{ROWS}",
    "note on two lines": f'Time,Load MW,Note\n{A},1234.5,"a\nb"\n{B},987,\n',
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_saved_another_way_reads_like_the_clean_one(points, name):
    assert points(SAVED[name], "load", **MAPPING) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "time", "load"),
    [
        ("gbk", "时间", "负荷"),
        ("cp932", "日時", "需要"),
        ("cp1252", "Début", "Énergie"),
        ("utf-8", "Leë", "Gîdä"),
    ],
)
def test_a_header_in_a_local_encoding(points, encoding, time, load):
    content, columns = f"{time},{load}\n{ROWS}".encode(encoding), {"start": time, "power_mw": load}
    assert points(content, "load", series="town", columns=columns) == EXPECTED


def test_a_stated_encoding_is_used(points):
    content, columns = f"Время,МВт\n{ROWS}".encode("cp1251"), {"start": "Время", "power_mw": "МВт"}
    assert points(content, "load", series="town", columns=columns, encoding="cp1251") == EXPECTED


def test_a_number_with_two_readings_is_not_guessed_at(points):
    text = f"Time;Load MW\n{A};1.234\n"
    with pytest.raises(UserError, match=r"line 2: .*1\.234 .*decimal"):
        points(text, "load", **MAPPING)
    assert points(text, "load", **MAPPING, decimal=",")[0][1] == 1234
    assert points(f"{text}{B};0.5\n", "load", **MAPPING)[0][1] == 1.234


def test_a_month_that_a_spreadsheet_has_rounded_is_not_guessed_at(read):
    text = "start,energy_mwh\n2004.9,1\n2004.1,2\n2004.11,3\n"
    _, (letter,) = read(text, "consumption", series="region")
    assert "January or October" in letter.reason


@pytest.mark.parametrize("bad", [f'"{A},5', "spoilt,5", A])
@pytest.mark.parametrize("line", [2, 3])
def test_a_spoilt_line_costs_only_itself(read, bad, line):
    lines = CLEAN.splitlines()
    lines.insert(line - 1, bad)
    messages, letters = read("\n".join(lines), "load", **MAPPING)
    assert len(messages) == 2
    assert [letter.where for letter in letters] == [f"data.csv, line {line}"]
