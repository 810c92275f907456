"""Write forecasts.json: what the store's own models forecast. Run it with release 0.1.0's code."""

import json
import lzma
from pathlib import Path
from tempfile import TemporaryDirectory

from winnow.steps.tasks import Phase, Step, tasks_of

from winnow.config import load_settings
from winnow.schemas.outputs import Forecast
from winnow.steps.forecast import forecast
from winnow.store.cursors import Cursor
from winnow.store.store import Store

HERE, found = Path(__file__).parent, {}
with TemporaryDirectory() as folder:
    Path(folder, "a.db").write_bytes(lzma.decompress((HERE / "store.db.xz").read_bytes()))
    with Store(f"sqlite:///{folder}/a.db") as store:
        for task in tasks_of(load_settings(HERE / "winnow.toml")):
            if task.phase is Phase.FORECAST:
                last = next(store.messages.newest(Forecast, task.series.name, task.product.name, 1))
                due = int(last.issued_at.timestamp()) + 1
                step = Step(task, due, Cursor(task.key, due, 1, None, {}))
                message = forecast(store, step).messages[0]
                points = [[point.value, *point.quantiles.values()] for point in message.points]
                found[message.series] = {"at": due, "weights": message.weights, "points": points}
(HERE / "forecasts.json").write_text(json.dumps(found) + "\n")
