import os
import subprocess
import sys
from datetime import date

import numpy as np
import pytest

from winnow.timeline.calendars import Calendar


def days(*dates):
    return np.array(dates, "datetime64[D]").astype(int)


def test_holidays_and_make_up_workdays_are_known_in_every_year():
    china, these = Calendar("CN"), days("2012-01-23", "2024-02-04")
    assert china.is_holiday(these).tolist() == [True, False]
    assert china.is_make_up_workday(these).tolist() == [False, True]


@pytest.mark.parametrize(
    ("code", "friday", "off"),
    [
        (None, "2023-06-02", [False, True, True]),
        ("SA", "2023-06-02", [True, True, False]),
        ("AE", "2021-06-04", [True, True, False]),
        ("AE", "2023-06-02", [False, True, True]),  # It moved its weekend in 2022.
    ],
)
def test_the_weekend_is_the_countrys_own(code, friday, off):
    assert Calendar(code).is_day_off(days(friday) + np.arange(3)).tolist() == off


def test_the_settings_supply_the_days_that_the_library_lacks():
    sunday, thursday = date(2035, 2, 4), date(2035, 2, 15)
    bare, amended = Calendar("CN"), Calendar("CN", holidays=(thursday,), workdays=(sunday,))
    assert bare.is_day_off(days(sunday, thursday)).tolist() == [True, False]
    assert amended.is_day_off(days(sunday, thursday)).tolist() == [False, True]
    assert [one.lacks_make_up_days(2035) for one in (bare, amended)] == [True, False]
    assert not bare.lacks_make_up_days(2024)
    assert not Calendar("DE").lacks_make_up_days(2035)


@pytest.mark.parametrize("locale", ["zh_TW", "th", "C"])
def test_the_spring_festival_is_found_in_any_locale(locale):
    program = (
        "from winnow.kinds.consumption.features import Calendar, _calendar_of;"
        "print(_calendar_of(12 * (2024 - 1970) + 1, Calendar('TW'))[2])"
    )
    environment = os.environ | {"LANGUAGE": locale, "LANG": locale}
    said = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert float(said) == pytest.approx(22 / 29)  # A week before to two after, all in February.
