"""The settings of a series' bids and offers."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from winnow.schemas.table import Probability, Table


def _number_or_name(quantity: object) -> object:
    if isinstance(quantity, int | float) and not quantity > 0:
        raise ValueError("should be above 0, or a series' name")
    return quantity


class Bid(Table):
    """The bid advice that goes with each forecast."""

    side: Literal["buy", "sell"]
    """Whether you buy or sell."""
    fill_probability: Probability = 0.8
    """The share of the time that the advised `price` should fill."""
    quantity: Annotated[float | str | None, BeforeValidator(_number_or_name)] = None
    """The quantity of each bid, or the name of a series whose forecast gives each bid's MWh.
    Without it, profits are for a quantity of 1."""
    tick: float | None = Field(None, ge=1e-6)
    """The market's price step. Bids are rounded to it, in the direction that fills more often."""
    floor: float | None = None
    """The lowest price that you will bid. The market's own floor goes in `limits`."""
    cap: float | None = None
    """The highest price that you will bid. The market's own cap goes in `limits`."""
    pricing: Literal["uniform", "pay_as_bid"] = "uniform"
    """Whether a filled bid trades at the clearing price, or at the price that was bid."""
    worth: float | None = None
    """Your break-even price: what the power is worth to a buyer, or costs a seller. The advised
    `price` never goes beyond it. Setting it adds expected profits and the `best` bid."""

    @field_validator("pricing", mode="before")
    @classmethod
    def _with_hyphens_too(cls, name: object) -> object:
        return name.replace("-", "_") if isinstance(name, str) else name

    @model_validator(mode="after")
    def _limits_fit(self) -> "Bid":
        if self.floor is not None and self.cap is not None and self.floor >= self.cap:
            raise ValueError("has a floor that is not below its cap")
        name, limit = ("floor", self.floor) if self.side == "buy" else ("cap", self.cap)
        margin = 0 if self.worth is None or limit is None else self.worth - limit
        if margin < 0 if self.side == "buy" else margin > 0:
            raise ValueError(f"has a worth beyond its {name}, so every bid would trade at a loss")
        for limit in filter(None, (self.floor, self.cap)):
            if self.tick and abs(limit / self.tick - round(limit / self.tick)) > 1e-6:
                raise ValueError(f"has a limit of {limit:g}, which is not a multiple of its tick")
        return self

    @property
    def fixed_quantity(self) -> float | None:
        """The quantity, unless a series gives it."""
        return None if isinstance(self.quantity, str) else self.quantity


class Imbalance(Table):
    """The two prices of an imbalance under dual pricing. Each names a price series."""

    short: str
    """The series of the price that you pay for power that you are short of."""
    long: str
    """The series of the price that you get for surplus power."""


class Offer(Table):
    """How much to sell or buy a day ahead, given how the rest is settled."""

    price: str
    """The name of the day-ahead market's price series."""
    imbalance: Imbalance
    """The name of the price series at which imbalances are settled. Under dual pricing, name two:
    `{ short = "up", long = "down" }`."""
    impact: float = Field(0, ge=0)
    """How far each MWh of your own imbalance moves the imbalance price against you."""

    @field_validator("imbalance", mode="before")
    @classmethod
    def _one_for_both(cls, given: object) -> object:
        return {"short": given, "long": given} if isinstance(given, str) else given

    @property
    def prices(self) -> tuple[str, str, str]:
        """The names of the day-ahead, the short and the long price."""
        return self.price, self.imbalance.short, self.imbalance.long
