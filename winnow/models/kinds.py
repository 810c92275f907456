"""The registry of kinds."""

from winnow.models.auction.kind import Auction
from winnow.models.consumption.kind import Consumption
from winnow.models.investment.kind import Investment
from winnow.models.kind import Kind
from winnow.models.load.kind import Load
from winnow.models.price.kind import Price
from winnow.models.wind.kind import Wind

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (Wind(), Load(), Price(), Auction(), Consumption(), Investment())
}
