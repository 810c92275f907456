"""Winnow beside pyDVL on one ridge game: 470 simulated days by 21 features.

python benchmarks/valuation.py

Both use the same truncation and all the cores. pyDVL needs an older numpy, so it gets an
environment of its own, which is kept in the user's cache folder.
"""

import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from winnow.models.losses import Tariff
from winnow.steps.processes import cores, use_one_thread
from winnow.valuation.game import RidgeGame, Truncation, Validation
from winnow.valuation.shapley import Budget, shapley

DAYS, FEATURES, VALIDATION_ROWS, PRIOR_DAYS = 470, 21, 2048, 30
TARIFF, TRUNCATION = Tariff(over=316.03, under=287.30), Truncation(tolerance=0.001, burn_in=0.4)
PEER_PERMUTATIONS = 48


def simulated_rows(days: int, spoiled: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Hours of a simulated farm, some of whose days are curtailed. The last column is 1."""
    random = np.random.default_rng(seed)
    speed = abs(random.normal(7, 2.5, (days, 1)) + random.normal(0, 0.6, (days, 24)).cumsum(axis=1))
    true = speed + random.normal(0, 0.7, (days, 1)) + random.normal(0, 0.7, (days, 24))
    power = np.where(random.random((days, 1)) < spoiled, 0.4, 1) / (1 + np.exp(0.7 * (8.5 - true)))
    speed, angle = speed.ravel(), random.uniform(0, 2 * np.pi, days).repeat(24)
    hour = np.arange(24 * days) * np.pi / 12
    waves = [f(k * t) for t in (angle, hour) for k in (1, 2, 3) for f in (np.sin, np.cos)]
    bends = np.maximum(speed[:, None] - np.arange(0, 16, 2), 0) / 3
    return np.c_[bends, np.array(waves).T * speed[:, None] / 6, np.ones(len(speed))], power.ravel()


def ridge_game(days: int) -> tuple[RidgeGame, np.ndarray, np.ndarray]:
    x, y = simulated_rows(days, 0.2, seed=0)
    assert x.shape[1] == FEATURES
    table = np.c_[x, y].reshape(days, 24, -1)
    grams = table.transpose(0, 2, 1) @ table
    unseen = [rows[:VALIDATION_ROWS] for rows in simulated_rows(90, 0, seed=1)]
    validation = Validation(*unseen, np.ones(VALIDATION_ROWS), TARIFF)
    return (
        RidgeGame(grams, PRIOR_DAYS * grams.mean(axis=0) + np.eye(FEATURES + 1), validation),
        x,
        y,
    )


def timed(game: RidgeGame, permutations: int, seed: int):
    began = time.perf_counter()
    found = shapley(game, Budget(permutations, 0, TRUNCATION, cores()), seed)
    return found, time.perf_counter() - began


def peer_python() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    folder = cache / "winnow/pydvl-0.10.0"
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "pydvl==0.10.0"], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def run_peer(game: RidgeGame, x: np.ndarray, y: np.ndarray, order: np.ndarray) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(
            f"{folder}/game.npz", x=x, y=y, prior=game.prior, order=order,
            unseen_x=game.validation.x, unseen_y=game.validation.y,
            rates=[TARIFF.over, TARIFF.under], truncation=TRUNCATION,
        )  # fmt: skip
        script = Path(__file__).with_name("valuation_peer.py")
        os.environ["PYTHONWARNINGS"] = "ignore"  # pyDVL warns of its own use of a library.
        subprocess.run(
            [peer_python(), script, folder, str(PEER_PERMUTATIONS), str(cores())], check=True
        )
        return dict(np.load(f"{folder}/result.npz"))


def main() -> None:
    use_one_thread()
    game, x, y = ridge_game(DAYS)
    timed(game, 16, 0)  # Compiles the kernel, once for each installation.
    (one, seconds), (other, more) = timed(game, 2048, 1), timed(game, 2048, 2)
    each, alike = (seconds + more) / 4096, spearmanr(one.values, other.values).statistic
    print(f"winnow: {1000 * each:.3f} ms a permutation on {cores()} cores")
    print(f"two seeds: Spearman {alike:.3f}, in {seconds + more:.1f} s for both")
    growth = timed(ridge_game(10 * DAYS)[0], 1024, 1)[1] / 1024 / each
    print(f"ten times the days: {growth:.1f} times as long a permutation")

    order = np.random.default_rng(0).permutation(DAYS)
    peer = run_peer(game, x, y, order)
    peer_each = peer["seconds"] / peer["permutations"]
    print(f"pyDVL: {1000 * peer_each:.0f} ms a permutation, over {peer['permutations']:.0f}")
    marginals = game.marginals(order[None], TRUNCATION)[0]
    gap = abs(marginals - peer["marginals"]).max() / abs(marginals).max()
    print(f"one shared permutation: marginals differ by at most {gap:.1e} of the largest")
    spread = game.marginals(
        np.argsort(np.random.default_rng(1).random((512, DAYS))), TRUNCATION
    ).std(0)
    distance = np.sqrt(
        np.mean(((peer["values"] - one.values) / spread) ** 2) * peer["permutations"]
    )
    correlation = np.corrcoef(peer["values"], one.values)[0, 1]
    print(f"values: correlation {correlation:.3f}; {distance:.2f} of pyDVL's standard errors apart")
    if gap > 1e-3 or distance > 1.3 or correlation < 0.8:
        sys.exit("The values do not agree.")
    print(f"speedup {peer_each / each:.0f}")


if __name__ == "__main__":
    main()
