"""Which models compete for a series: its kind's, and the user's own."""

from collections.abc import Iterable

from winnow.kinds.kind import Kind
from winnow.kinds.registry import kind_of
from winnow.models import registry
from winnow.models.model import Model
from winnow.schemas.series import Series

DEFAULT = "default"
"""In a series' `models`, it stands for all that would compete without that setting."""
PRETRAINED_MODEL = "pretrained"
"""It is mixed in after the candidates have been blended, and so is none of them."""


def built_in(kind: Kind) -> tuple[type[Model], ...]:
    """The models that come with a kind, the naive one first. A portfolio has none."""
    if kind.options.takes("members"):
        return ()
    return kind.naive, *kind.models, *kind.rivals


def own_models(series: Series) -> list[type[Model]]:
    """Those that a series names, other than its kind's. Raises ValueError for a wrong name."""
    kind = kind_of(series)
    known = [DEFAULT, *(model.name for model in built_in(kind))]
    known += [PRETRAINED_MODEL] * bool(kind.pretraining)
    return [registry.find(name, known) for name in series.models or () if name not in known]


def has_foreign_models(series: Series) -> bool:
    """Whether a model that is not winnow's own competes for a series."""
    kind = kind_of(series)
    competing = (candidates(series, product.name) for product in kind.schedule.products(series))
    return bool(set().union(*competing) - set(built_in(kind)))


def able_models(series: Series, product: str) -> list[type[Model]]:
    """All that a series could have for a product, whether or not they compete."""
    kind = kind_of(series)
    every = dict.fromkeys(
        [*built_in(kind), *registry.installed_for(kind.name), *own_models(series)]
    )
    return [model for model in every if model.products is None or product in model.products]


def candidates(series: Series, product: str) -> tuple[type[Model], ...]:
    """The naive model, and then those that compete for this product, always in one order."""
    if series.members:
        return ()
    kind, names = kind_of(series), series.models or (DEFAULT,)
    usual = {*kind.usual_models(product), *registry.installed_for(kind.name)}
    chosen = {*own_models(series), *(m for m in built_in(kind) if m.name in names)}
    able = able_models(series, product)[1:]
    # Models that cannot make this product leave it to the usual ones.
    if DEFAULT in names or (chosen.isdisjoint(able) and names != (kind.naive.name,)):
        chosen |= usual
    return kind.naive, *(model for model in able if model in chosen)


def naive_competes(series: Series) -> bool:
    """Whether the naive forecast may have weight where a chosen model has a forecast."""
    return not {DEFAULT, kind_of(series).naive.name}.isdisjoint(series.models or (DEFAULT,))


def names_of(models: Iterable[type[Model]]) -> list[str]:
    """The names under which they are stored, and appear in a forecast's `weights`."""
    return [model.name for model in models]
