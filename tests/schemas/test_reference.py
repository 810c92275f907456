import json
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from tests import sites
from tests.processes import ROOT
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import OUTPUTS


def validator(topic):
    schema = json.loads((ROOT / f"docs/schemas/{topic}.json").read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_published_schemas_and_tables_have_not_drifted():
    subprocess.run([sys.executable, ROOT / "scripts/make_reference.py", "--check"], check=True)
    published = {path.stem for path in (ROOT / "docs/schemas").iterdir()}
    assert published == {*INPUT_TOPICS, *OUTPUTS}


def test_what_a_replay_takes_and_sends_fits_them(tmp_path):
    times = sites.hours("2021-01-01", 70)
    feeds = sites.together(
        sites.wind_farm(times), sites.spot_market(times), sites.imbalance_market(times)
    )
    for topic, messages in feeds.items():
        validator(topic).validate(messages[0])
        validator(topic).validate(messages[:50])
    feeds["generation"] += [{}, feeds["generation"][0] | {"power_mw": -9999}]
    series = {
        "farm": sites.FARM
        | {"retention": {}, "grid": {}, "offer": {"price": "spot", "imbalance": "late"}},
        "late": sites.IMBALANCE,
        "spot": sites.MARKET | {"models": ["ridge"], "bid": {"side": "buy", "worth": 60}},
    }
    sent = sites.replayed(tmp_path, series, feeds, "2021-03-08", "2021-03-11")
    for topic in OUTPUTS:
        assert sent[topic]
        for message in sent[topic]:
            validator(topic).validate(message)
        assert not validator(topic).is_valid(message | {"id": 7})


@pytest.mark.parametrize("change", [{"power_mw": "high"}, {"power_mw": None}, {"series": ""}])
def test_a_bad_reading_does_not(change):
    reading = {"series": "farm", "start": "2021-01-01 00:00", "power_mw": 1}
    assert validator("generation").is_valid(reading)
    assert not validator("generation").is_valid(reading | change)
