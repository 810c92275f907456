"""Write six simulated years of a monthly auction beside this file."""

import json
from pathlib import Path

import pandas as pd

from winnow.demo.auction import messages, simulate

closes = pd.date_range(
    "2019-01-25 15:00", periods=72, freq=pd.DateOffset(months=1), tz="Asia/Shanghai"
)
lines = [json.dumps(message) + "\n" for message in messages("monthly", simulate(closes))]
Path(__file__).with_name("market.jsonl").write_text("".join(lines))
