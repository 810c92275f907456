"""A piece of state, its key, and all the pieces that one call may read."""

from typing import Annotated, ClassVar, NamedTuple, TypeVar, cast

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict

Array = Annotated[np.ndarray, AfterValidator(lambda array: np.ascontiguousarray(array))]
"""Laid out as it is once stored, since the layout decides the order of a sum, and its last bit."""


class Value(BaseModel):
    """Plain data and arrays, so that storing it runs no code. Once stored, it is not changed.

    What users have stored must always open. So a new field needs a default, and any other change
    needs a migration.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    stored_as: ClassVar[str]


V = TypeVar("V", bound=Value)


class Key(NamedTuple):
    """Which value of its type is meant."""

    type: type[Value]
    owner: str
    """A series' name, or a pool's key."""
    product: str = ""
    model: str = ""

    def serves(self, product: str | None) -> bool:
        """Whether work on this product, or with None on any, may need the value."""
        return product is None or self.product in ("", product)


class State(dict[Key, Value]):
    """Values by their keys."""

    def find(self, type_: type[V], owner: str, product: str = "", model: str = "") -> V | None:
        """The value under this key, if there is one."""
        return cast(V | None, self.get(Key(type_, owner, product, model)))

    def every(self, type_: type[V]) -> dict[str, V]:
        """Each owner's value of a type of which an owner has just one."""
        return {key.owner: cast(V, value) for key, value in self.items() if key.type is type_}
