"""What every table of the settings has in common."""

from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

Probability = Annotated[float, Field(gt=0, lt=1)]


def did_you_mean(word: str, known: Any) -> str:
    """A sentence that offers the nearest known word, or nothing."""
    near = get_close_matches(word, list(known), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""


class Table(BaseModel):
    """A table of settings, which refuses a name that it does not know."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for name in given if isinstance(given, dict) else ():
            if name not in known:
                hint = did_you_mean(name, known) or f" The settings here are {', '.join(known)}."
                raise ValueError(f"has no setting {name!r}.{hint}")
        return given
