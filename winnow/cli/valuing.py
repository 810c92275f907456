"""Commands for the value of data."""

from pathlib import Path
from typing import Annotated

import typer

from winnow.cli.options import Config, SeriesName, series_named, settings_in, writing
from winnow.schemas.errors import UserError

commands = typer.Typer()


@commands.command()
def value(
    config: Config,
    series: Annotated[list[str] | None, typer.Option(help="By default, all that can be.")] = None,
    permutations: Annotated[int, typer.Option(min=16, help="The most that are drawn.")] = 4096,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")] = Path(),
) -> None:
    """Put a money value on each day, input and source in the [[files]]."""
    from winnow.kinds.registry import kind_of
    from winnow.progress import progress_bar
    from winnow.replay import store_of_files
    from winnow.steps.processes import cores, use_one_thread
    from winnow.valuation import Budget
    from winnow.valuation.appraisal import appraise
    from winnow.views.appraisal import story, write_appraisals

    settings = settings_in(config)
    chosen = [series_named(settings, name) for name in series or ()]
    chosen = chosen or [one for one in settings.series.values() if kind_of(one).retention]
    if not chosen:
        raise UserError(f"{config} has no series of a kind whose days are valued, such as wind.")
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    use_one_thread()
    budget = Budget(permutations, threads=cores())
    everyone = []
    with progress_bar("Reading files") as show, store_of_files(settings, show=show) as store:
        for number, one in enumerate(chosen):
            show(f"Valuing {one.name}", number / len(chosen) or None)
            everyone.append(appraise(store.facts, one, budget, seed))
    for found in everyone:
        print(found.series.name, *story(found, everyone), sep="\n  ", end="\n\n")
    with writing(out):
        write_appraisals(everyone, out)
    print(f"Charts: {(out / 'value.html').resolve()}")


@commands.command()
def unprune(
    config: Config,
    series: SeriesName,
    every: Annotated[bool, typer.Option("--all", help="Every pruned day.")] = False,
    release: Annotated[bool, typer.Option("--release", help="Let them be pruned again.")] = False,
) -> None:
    """Undo the last prune in the live store. Its days are then kept, as if pinned."""
    from winnow.forecaster.state import Key
    from winnow.forecaster.state.retained import Unpruned, retained_of, undone_days
    from winnow.store.store import Store

    settings = settings_in(config)
    chosen = series_named(settings, series)
    with Store.existing(settings.store.url) as store:
        state = store.state.load([series])
        retained, before = retained_of(state, chosen), undone_days(state, chosen)
        days = set() if release else before | (retained.pruned if every else retained.last_prune)
        store.state.put(Key(Unpruned, series), Unpruned(days=days))
    change = "may be pruned again" if release else "are back, from the next training on"
    print(f"{len(days ^ before)} days of {series} {change}.")
