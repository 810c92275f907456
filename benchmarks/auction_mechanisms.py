"""What each mechanism of the adaptive learner adds, on Singapore's auctions and on the simulator.

python benchmarks/auction_mechanisms.py DATA    # DATA holds singapore-auctions/

The learner is refitted before each round. A figure is its MAE over that of the last price.

No public record has both sides' bids, so those are scored on the simulator alone: as each forecast
gives them, against the forecast price plus each bid's recent distance from the price.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from public import singapore

from winnow.config.kinds import SettingsByKind
from winnow.demo.auction import messages, simulate
from winnow.forecaster.state import State
from winnow.forecaster.training_rows import series_samples
from winnow.kinds.auction.adaptive import AdaptiveLearner
from winnow.kinds.auction.kind import KIND
from winnow.kinds.auction.rounds import NextRound
from winnow.kinds.auction.settings import Learner
from winnow.kinds.auction.sides import at_distance, side_bids
from winnow.models.model import MEDIAN
from winnow.models.samples import Samples
from winnow.models.trained import fit_and_predict
from winnow.replay import store_of_files
from winnow.schemas.durations import EVER
from winnow.steps.processes import process_pool

VARIANTS = {
    "everything": {},
    **{
        f"forgetting: {shape}": {"forgetting": shape} for shape in ("none", "linear", "exponential")
    },
    **{
        f"no {name}": {name: False} for name in ("inertia", "scaling", "regularisation", "feedback")
    },
}


def samples_of(markets: dict[str, pd.DataFrame], related: bool) -> Iterator[Samples]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "market.jsonl"
        path.write_text("\n".join(json.dumps(messages(*market)) for market in markets.items()))
        series = {name: {"kind": "auction", "timezone": "UTC"} for name in markets}
        for name in markets if related else ():
            series[name]["sisters"] = [other for other in markets if other != name]
        settings = SettingsByKind(series=series, files=[{"path": path, "topic": "market"}])
        with store_of_files(settings) as store:
            for name, one in settings.series.items():
                last = int(markets[name].index.max().timestamp())
                yield series_samples(store.facts, State(), one, NextRound(), last)[0]


def relative_mae(samples: Samples, switches: dict, first: int) -> float:
    series = samples.series.model_copy(update={"learner": Learner(**switches)})
    samples, rounds = replace(samples, series=series), np.arange(len(samples))
    ours = [
        fit_and_predict(AdaptiveLearner, samples.take(rounds < n), samples.take(rounds == n), 0)
        for n in rounds[first:]
    ]
    tested = samples.take(rounds[first:])
    errors = (
        abs(np.array([np.vstack(ours)[:, MEDIAN], tested["last"]]) - tested.target) @ tested.scale
    )
    return errors[0] / errors[1]


def bid_errors(samples: Samples, switches: dict, first: int) -> pd.DataFrame:
    """The MAE of each of the four bids: learnt, at its distance, and as in the last round."""
    series = samples.series.model_copy(update={"learner": Learner(**switches)})
    whole, rounds, errors = samples.histories[0], np.arange(len(samples)), []
    for n in rounds[first:]:
        row, history = samples.take([n]), replace(samples.history(n), series=series)
        since = history.as_of - KIND.schedule.lookback
        history = replace(history, facts=history.facts.take(history.facts.time >= since))
        price = fit_and_predict(AdaptiveLearner, samples.take(rounds < n), row, 0)[:, MEDIAN]
        price = price * row.scale
        for side, learnt in side_bids(KIND, history, row, price).items():
            made = [learnt, at_distance(history, row, price, side), history.field(side).value[-1:]]
            errors.append([side, *abs(np.hstack(made) - whole.field(side).at(row.start, EVER))])
    columns = ["bid", "learnt", "at its distance", "last round's"]
    return pd.DataFrame(errors, columns=columns).groupby("bid").mean()


if __name__ == "__main__":
    closes = pd.date_range("2019-01-25", periods=60, freq=pd.DateOffset(months=1), tz="UTC")
    simulated = list(
        samples_of({f"seed{seed}": simulate(closes, seed) for seed in range(8)}, False)
    )
    real = list(samples_of(singapore.rounds(Path(sys.argv[1])), True))
    since = pd.Timestamp("2018-01-01").timestamp()
    columns = {
        "Singapore from 2018": [(one, int((one.start < since).sum())) for one in real],
        "simulated, rounds 11 to 60": [(one, 9) for one in simulated],
    }
    with process_pool() as pool:
        jobs = {
            column: {
                name: [pool.submit(relative_mae, one, switches, first) for one, first in markets]
                for name, switches in VARIANTS.items()
            }
            for column, markets in columns.items()
        }
        print(pd.DataFrame(jobs).map(lambda done: np.mean([job.result() for job in done])).round(3))
        bids = {
            name: [pool.submit(bid_errors, one, VARIANTS[name], 9) for one in simulated]
            for name in ("everything", "forgetting: none", *(n for n in VARIANTS if n[:3] == "no "))
        }
        for name, markets in bids.items():
            errors = sum(job.result() for job in markets) / len(markets)
            errors.loc["all four"] = errors.mean()
            print(f"\nSimulated bids, MAE, {name}\n{errors.round(2)}")
